"""Moves a chain's workspace from one site to the next, by the filter's kernels."""

import numpy as np

from stream.events.times import YEAR
from stream.numerics.jit import inlined
from stream.numerics.kernels import decay, prior_covariance, transition
from stream.numerics.layout import Floats, Record


@inlined
def set_priors(block: Record, work: Record, born: float, time: float) -> None:
    for index in range(block.component_count):
        component = block.components[index]
        for variable in range(component.order):
            row = np.uint64(component.offset + variable)  # Unsigned, so that no index is tested for its sign
            work.prior[row] = prior_covariance(component, variable, born, time)
            work.value_of[row] = component.offset


@inlined
def set_factors(block: Record, earlier: float, later: float, new_season: bool, factors: Floats) -> None:
    """How each state variable decays; 1 for those of the kernels that have several."""
    for index in range(block.component_count):
        component = block.components[index]
        factor = decay(component, earlier, later, new_season)
        for variable in range(component.order):
            factors[np.uint64(component.offset + variable)] = factor


@inlined
def carry(block: Record, work: Record, factors: Floats, seconds: float, back: bool) -> None:
    """Takes the vector to A v and the matrix to A M Aᵀ, with A transposed on the way back."""
    vector, matrix = work.vector, work.matrix
    order = len(vector)
    for row in range(order):
        vector[row] *= factors[row]
        for column in range(order):
            matrix[row, column] *= factors[row] * factors[column]
    if block.component_count == order:
        return
    for index in range(block.component_count):
        component = block.components[index]
        if component.order > 1:
            transition(component, seconds / YEAR, work.transition)
            if component.order == 2:
                _transform(work, component.offset, 2, back)
            else:
                _transform(work, component.offset, 3, back)


@inlined
def _transform(work: Record, offset: int, size: int, back: bool) -> None:
    """`size` is a constant at each call, so that the loops unroll."""
    a = work.transition.T if back else work.transition
    _multiply(a, size, work.vector, offset)
    for row in range(len(work.vector)):
        _multiply(a, size, work.matrix[row], offset)
    for column in range(len(work.vector)):
        _multiply(a, size, work.matrix[:, column], offset)


@inlined
def _multiply(a: Floats, size: int, vector: Floats, offset: int) -> None:
    first, second = vector[np.uint64(offset)], vector[np.uint64(offset + 1)]
    third = vector[np.uint64(offset + 2)] if size == 3 else 0.0
    for row in range(size):
        total = a[row, 0] * first + a[row, 1] * second
        vector[np.uint64(offset + row)] = total + a[row, 2] * third if size == 3 else total
