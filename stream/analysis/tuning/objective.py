"""What tuning minimises: the loss of forecasts, each made from earlier results only."""

import math
from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from stream.models import tape
from stream.models.columns import MatchColumns
from stream.models.spec import Filter, ModelSpec
from stream.numerics import layout
from stream.numerics.layout import Floats

SCORE_WEIGHT: Final = 0.25
"""Scores say more than outcomes about how skills move, and alone say anything about pace."""


class Losses(NamedTuple):
    """Negative log likelihoods in nats."""

    outcomes: Floats
    scores: Floats

    @property
    def total(self) -> float:
        return float(self.outcomes.sum() + SCORE_WEIGHT * self.scores.sum())


class Objective:
    def __init__(
        self, matches: MatchColumns, since: float, row_by_row: bool, on_run: Callable[[], None]
    ) -> None:
        """Matches before `since` are rated, but their forecasts do not count."""
        self.matches = matches
        self._row_by_row = row_by_row
        self._on_run = on_run
        fields = matches.fields
        counted = (fields[layout.TIME] >= since) & ~np.isnan(fields[layout.OUTCOME])
        self._rows = np.flatnonzero(counted)
        self._outcomes = (1 - fields[layout.OUTCOME][counted]).astype(np.intp)
        missing = np.full(len(matches), math.nan)
        home, away = fields.get(layout.HOME_SCORE, missing), fields.get(layout.AWAY_SCORE, missing)
        self._scored = np.flatnonzero(counted & ~np.isnan(home) & (fields.get(layout.RETIRED, 0) == 0))
        self.home_scores, self.away_scores = home[self._scored], away[self._scored]

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def has_draws(self) -> bool:
        return bool((self._outcomes == layout.P_DRAW).any())

    def __call__(self, spec: ModelSpec) -> Losses:
        gives_scores = isinstance(spec, Filter) and (spec.in_points or spec.likelihood == "poisson")
        fields = layout.BELIEF_SIZE if gives_scores else layout.P_AWAY + 1
        rated = tape.run(spec, self.matches, fields=fields, row_by_row=self._row_by_row, rounded=False)
        beliefs = rated.beliefs.T
        self._on_run()
        chances = beliefs[self._outcomes, self._rows]
        # Only a model without draws gives a chance of 0, and it is judged on the other matches.
        outcomes = -np.log(np.where(chances > 0, chances, 1.0))
        if not (gives_scores and isinstance(spec, Filter)):
            return Losses(outcomes, np.empty(0))
        return Losses(outcomes, self._score_losses(spec, beliefs[:, self._scored]))

    def _score_losses(self, spec: Filter, beliefs: Floats) -> Floats:
        """Up to a constant."""
        home, away = self.home_scores, self.away_scores
        if spec.likelihood == "poisson":
            rates, goals = beliefs[[layout.EXPECTED_HOME, layout.EXPECTED_AWAY]], np.array([home, away])
            losses: Floats = (rates - goals * np.log(rates)).sum(axis=0)
            return losses
        losses = _gaussian(home - away - beliefs[layout.GAP], beliefs[layout.GAP_VARIANCE] + spec.noise**2)
        if spec.total_noise:
            variances = beliefs[layout.PACE_VARIANCE] + spec.total_noise**2
            losses += _gaussian(home + away - beliefs[layout.PACE], variances)
        return losses


def _gaussian(errors: Floats, variances: Floats) -> Floats:
    return (errors * errors / variances + np.log(variances)) / 2
