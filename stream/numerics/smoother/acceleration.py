"""Moves messages towards their fixed point: damped steps, and after every few of them a leap.

Steps alone take thousands of iterations to settle what matches hardly see, such as the level of a whole
era. A leap goes to the mix of recent iterates whose residual is least (periodic Pulay extrapolation).
"""

import math
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stream.numerics.jit import EntryPoint
from stream.numerics.layout import Floats
from stream.numerics.smoother.layout import MEAN, VARIANCE

CYCLE: Final = 4
"""Steps between leaps."""
WINDOW: Final = 2 * CYCLE

Memory: TypeAlias = NDArray[np.float32]
"""For each site, a ring of its latest `WINDOW` residuals."""
Leaps: TypeAlias = NDArray[np.float32]
"""For each site, its latest leap."""


@EntryPoint
def step(
    messages: Floats, proposed: Floats, memory: Memory, column: int, sizes: tuple[float, float, float]
) -> tuple[float, float]:
    """`sizes` is the share of the way that means and variances go, and a limit on a mean's residual.

    Returns the largest residual of a mean or standard deviation, and the sum of the means' squared.
    """
    mean_share, variance_share, limit = sizes
    largest = squares = 0.0
    for site in range(len(messages)):
        residual = proposed[site, MEAN] - messages[site, MEAN]
        variance, new_variance = messages[site, VARIANCE], proposed[site, VARIANCE]
        largest = max(largest, abs(residual), abs(math.sqrt(new_variance) - math.sqrt(variance)))
        squares += residual * residual
        memory[site, column] = residual = min(max(residual, -limit), limit)
        messages[site, MEAN] += mean_share * residual
        messages[site, VARIANCE] += variance_share * (new_variance - variance)
    return largest, squares


@EntryPoint
def add_products(memory: Memory, products: Floats) -> None:
    """Adds the inner products of the residuals to the lower triangle of `products`."""
    for site in range(len(memory)):
        for row in range(WINDOW):
            residual = np.float64(memory[site, row])
            for column in range(row + 1):
                products[row, column] += residual * memory[site, column]


def plan_leap(products: Floats, taken: int, mean_share: float) -> Floats:
    """The leap as a weight for each residual and then for the last leap, after `taken` steps."""
    columns = np.arange(max(taken - WINDOW, 0), taken) % WINDOW
    gram = (products + np.tril(products, -1).T)[np.ix_(columns, columns)]
    scales = 1 / np.sqrt(gram.diagonal() + 1e-100)
    mix = scales * np.linalg.solve(gram * np.outer(scales, scales) + 1e-10 * np.eye(len(gram)), scales)
    # To mix in an earlier iterate is to take back that much of every move since.
    taken_back = np.cumsum(mix / mix.sum())
    weights = np.zeros(WINDOW + 1)
    weights[columns[1:]] = -mean_share * taken_back[:-1]
    weights[WINDOW] = -taken_back[CYCLE - 1] if taken > CYCLE else 0.0
    return weights


@EntryPoint
def leap(messages: Floats, memory: Memory, leaps: Leaps, weights: Floats, limit: float) -> float:
    """Returns the longest leap."""
    longest = 0.0
    for site in range(len(messages)):
        length = weights[WINDOW] * leaps[site]
        for column in range(WINDOW):
            length += weights[column] * memory[site, column]
        leaps[site] = length = min(max(length, -limit), limit)
        messages[site, MEAN] += length
        longest = max(longest, abs(length))
    return longest
