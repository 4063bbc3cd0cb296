"""Makes the forecasts that a backtest scores."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from stream.analysis.backtest.report import Report, make_report
from stream.analysis.leagues import by_model
from stream.events.errors import SkillstreamError
from stream.events.times import format_time
from stream.models import columns, tape
from stream.models.config import Config
from stream.numerics.layout import P_AWAY, Floats

Method: TypeAlias = Literal["filter", "row_by_row", "smoother"]
"""A forecast sees all results of earlier times; also earlier rows of its own; or those before `since`."""


@dataclass(frozen=True)
class Backtest:
    report: Report
    match_ids: pl.Series
    chances: Mapping[str, Floats]
    """Each model's home, draw and away chances for every match tested, rated or not."""

    def forecasts(self, model: str | None = None) -> pl.DataFrame:
        """Those of the first model, unless another is named."""
        home, draw, away = self.chances[model or next(iter(self.chances))].T
        return pl.DataFrame({"match_id": self.match_ids, "p_home": home, "p_draw": draw, "p_away": away})


def backtest(
    frame: pl.DataFrame,
    configs: Mapping[str, Config],
    *,
    since: float = -math.inf,
    method: Method = "filter",
    warn: Callable[[str], None] = warnings.warn,
) -> Backtest:
    """Scores each named configuration on the matches of a checked frame from `since` (epoch seconds) on."""
    times = frame["time"].to_numpy()
    if not len(times):
        raise SkillstreamError("there are no matches to test")
    first = int(np.searchsorted(times, since))
    if first == len(times):
        raise SkillstreamError(
            f"no match is as late as {format_time(since)}; the last is at {format_time(times[-1])}"
        )
    if method == "smoother" and first == 0:
        raise SkillstreamError("the smoother needs earlier matches to fit: test from a later date (--from)")
    chances = {
        name: _smoothed(frame, config, first, warn)
        if method == "smoother"
        else _filtered(frame, config, method == "row_by_row")[first:]
        for name, config in configs.items()
    }
    return Backtest(make_report(frame[first:], chances), frame["match_id"][first:], chances)


def _filtered(frame: pl.DataFrame, config: Config, row_by_row: bool) -> Floats:
    shares = by_model(frame, config)
    if len(shares) == 1:
        return tape.run(shares[0].model, columns.from_frame(frame), row_by_row=row_by_row).beliefs
    chances = np.empty((len(frame), 3))
    for model, _, rows in shares:
        matches = columns.from_frame(frame.filter(rows))
        chances[rows.to_numpy()] = tape.run(model, matches, row_by_row=row_by_row).beliefs
    return chances


def _smoothed(frame: pl.DataFrame, config: Config, first: int, warn: Callable[[str], None]) -> Floats:
    from stream.analysis.history import fit

    chances = np.empty((len(frame), 3))
    numbered = frame.with_row_index("#row")
    for (league,), matches in numbered.partition_by("league", as_dict=True).items():
        earlier, later = matches.filter(pl.col("#row") < first), matches.filter(pl.col("#row") >= first)
        if len(later):
            history = fit(config.model_for(league), earlier)
            if not history.convergence.converged:
                warn(f"{league}: {history.convergence.summary}")
            chances[later["#row"].to_numpy()] = history.forecast(later)[:, : P_AWAY + 1]
    return chances[first:]
