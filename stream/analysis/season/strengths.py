"""Draws how much better or worse than its forecast each team really is, over the times still to come."""

from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from stream.league.view import LeagueView
from stream.models import doubt
from stream.models.rows import season_code
from stream.models.spec import Elo
from stream.numerics import layout
from stream.numerics.layout import Floats
from stream.numerics.season.covariance import skill_covariance

_NUMBERS_AT_ONCE: Final = 200_000  # Few enough that a block of seasons stays in the processor's cache
_SUREST: Final = 1e-12
_probit: Final = np.vectorize(NormalDist().inv_cdf, otypes=[float])


class Strengths:
    """In units of one match's luck. `games[team, time]` counts the matches it plays before each time."""

    def __init__(
        self, view: LeagueView, teams: Sequence[str], times: Floats, games: Floats, season: str | None
    ) -> None:
        slots = [view.roster.find("team", team, enrol=False) for team in teams]
        states = view.engine.states
        covariances = np.empty((len(teams), len(times), len(times)))
        if isinstance(view.model, Elo):
            covariances[:] = doubt.elo_drift(view.model) * np.minimum(games[:, :, None], games[:, None, :])
            for slot, covariance in zip(slots, covariances, strict=True):
                covariance += doubt.elo_variance(view.model, states[slot + layout.MATCHES])
        else:
            cast = np.zeros(1, layout.PARTICIPANT)
            for slot, covariance in zip(slots, covariances, strict=True):
                last = states[slot + layout.LAST_SEASON]
                new_season = bool(season and last and last != season_code(season))
                fill = skill_covariance.sized(len(times))
                fill(view.engine.models, cast, states[slot:], times, new_season, covariance)
            covariances *= doubt.per_variance(view.model)
        sizes, directions = np.linalg.eigh(covariances)
        self._factors = (directions * np.sqrt(sizes.clip(0))[:, None, :]).astype(np.float32)
        self.variances: Floats = np.diagonal(covariances, axis1=1, axis2=2).clip(0)

    def draw(self, random: np.random.Generator, seasons: int) -> NDArray[Any]:
        """By team, time and season."""
        drawn: NDArray[Any] = self._factors @ normals(random, self._factors.shape[:2], seasons)
        return drawn


def normals(random: np.random.Generator, shape: tuple[int, ...], seasons: int) -> NDArray[Any]:
    """The later seasons mirror the earlier ones, which halves the drawing and evens out its luck."""
    drawn = random.standard_normal((*shape, (seasons + 1) // 2), np.float32)
    return np.concatenate([drawn, -drawn[..., : seasons // 2]], axis=-1)


def limits(chances: Floats, variance: float | Floats) -> Floats:
    """What luck plus a gap in strength of this variance stays below with each of these chances.

    So however the strengths are drawn, each match alone has exactly the chances that its forecast gives.
    """
    bounds: Floats = _probit(chances.clip(_SUREST, 1 - _SUREST)) * np.sqrt(1 + variance)
    return bounds


def seeded(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(seed))  # Quicker than the default


def blocks(seasons: int, numbers_each: int) -> Iterator[int]:
    size = max(_NUMBERS_AT_ONCE // numbers_each, 16)
    return (min(size, seasons - start) for start in range(0, seasons, size))
