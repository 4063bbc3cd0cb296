"""Scores forecasts against outcomes.

`chances` has a row of home, draw and away probabilities for each match, and `outcomes` says which of the
three happened: 0, 1 or 2.
"""

from typing import Final

import numpy as np
from msgspec import Struct

from stream.numerics.layout import Floats, Integers

HOME, DRAW, AWAY = range(3)
BINS: Final = 10
_LEAST_CHANCE: Final = 1e-12
_NORMAL_95: Final = 1.96


class Scores(Struct, frozen=True):
    """Means over the matches. Lower is better, except for `accuracy`."""

    matches: int
    log_loss: float
    brier: float
    """Squared errors, summed over the three outcomes."""
    ranked_probability: float
    accuracy: float
    calibration_error: float
    """The mean distance between forecast and frequency in `calibration`'s bins."""


class Bin(Struct, frozen=True):
    """The forecasts, of any outcome, from `low` up to `high`."""

    low: float
    high: float
    forecasts: int
    mean_forecast: float
    frequency: float


class Difference(Struct, frozen=True):
    """One forecaster's log loss less another's, on the same matches, with a 95% interval."""

    matches: int
    log_loss: float
    low: float | None
    high: float | None


def log_losses(chances: Floats, outcomes: Integers) -> Floats:
    losses: Floats = -np.log(np.maximum(chances[np.arange(len(outcomes)), outcomes], _LEAST_CHANCE))
    return losses


def score(chances: Floats, outcomes: Integers) -> Scores:
    """For one match or more."""
    return Marks(chances, outcomes).by_group(np.zeros(len(outcomes), np.int64))[0]


def calibration(chances: Floats, outcomes: Integers) -> list[Bin]:
    """The bins that hold any forecast. A chance of exactly 0 is not one."""
    return Marks(chances, outcomes).calibration()


def difference(losses: Floats, other_losses: Floats) -> Difference:
    gaps = losses - other_losses
    mean = float(gaps.mean())
    if len(gaps) < 2:
        return Difference(len(gaps), mean, None, None)
    margin = _NORMAL_95 * float(gaps.std(ddof=1) / np.sqrt(len(gaps)))
    return Difference(len(gaps), mean, mean - margin, mean + margin)


class Marks:
    """Each match's own scores, ready to be averaged in any grouping."""

    def __init__(self, chances: Floats, outcomes: Integers) -> None:
        self._chances = chances = np.ascontiguousarray(chances.T)
        happened = outcomes == np.arange(3)[:, None]
        self._errors = chances - happened
        self._bins = np.minimum((chances * BINS).astype(np.int64), BINS - 1)
        self._offered = chances > 0
        squares, favourites = self._errors**2, chances == chances.max(axis=0)
        self.log_losses = log_losses(chances.T, outcomes)
        self._means = (
            self.log_losses,
            squares.sum(axis=0),
            (squares[HOME] + squares[AWAY]) / 2,
            (favourites & happened).any(axis=0)
            / favourites.sum(axis=0),  # Joint favourites share the credit.
        )
        self._offers = self._offered.sum(axis=0)

    def by_group(self, groups: Integers) -> list[Scores]:
        """`groups` numbers each match's group from 0, and skips no number."""
        counts = np.bincount(groups)
        means = [np.bincount(groups, values) / counts for values in self._means]
        errors = np.bincount((groups * BINS + self._bins).ravel(), self._errors.ravel(), len(counts) * BINS)
        means.append(np.abs(errors).reshape(-1, BINS).sum(axis=1) / np.bincount(groups, self._offers))
        return list(map(Scores, counts.tolist(), *(values.tolist() for values in means)))

    def calibration(self) -> list[Bin]:
        bins = self._bins[self._offered]
        counts = np.bincount(bins).tolist()
        forecasts = np.bincount(bins, self._chances[self._offered]).tolist()
        hits = np.bincount(bins, (self._chances - self._errors)[self._offered]).tolist()
        return [
            Bin(index / BINS, (index + 1) / BINS, count, forecasts[index] / count, hits[index] / count)
            for index, count in enumerate(counts)
            if count
        ]
