"""How unsure a model is of its ratings, as variances in units of one match's luck."""

from typing import Final

from stream.models.parameters import rating_scale
from stream.models.spec import Elo, ModelSpec
from stream.numerics.elo import POINTS_PER_LOGIT

POINTS_PER_LUCK: Final = 1.702 * POINTS_PER_LOGIT
"""Elo points in one standard deviation of a match's luck."""
_NEWCOMER_SD: Final = 150.0  # Elo points
_MARGIN_MULTIPLIER: Final = 2.0  # A usual one, under `margin_of_victory`


def per_variance(spec: ModelSpec) -> float:
    """The doubt in one unit of the model's own variance."""
    return ((1.0 if isinstance(spec, Elo) else rating_scale(spec)) / POINTS_PER_LUCK) ** 2


def _step(spec: Elo) -> float:
    return spec.k / (1 - spec.momentum) * (_MARGIN_MULTIPLIER if spec.margin_of_victory else 1.0)


def elo_variance(spec: Elo, matches: float) -> float:
    """Elo keeps no variance, but it is the Kalman filter of one that has settled at its step size."""
    learning = 1 / (1 / _NEWCOMER_SD**2 + matches / (2 * POINTS_PER_LOGIT) ** 2)
    return max(min(_step(spec) * POINTS_PER_LOGIT, _NEWCOMER_SD**2), learning) / POINTS_PER_LUCK**2


def elo_drift(spec: Elo) -> float:
    """The variance that each match must then add to a team's skill."""
    return (min(_step(spec), _NEWCOMER_SD) / 2 / POINTS_PER_LUCK) ** 2
