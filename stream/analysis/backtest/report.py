"""Sums up forecasts by model, league and season, and compares them with each other and with the odds."""

from collections.abc import Mapping
from itertools import combinations
from typing import Final

import numpy as np
import polars as pl
from msgspec import Struct

from stream.analysis.scoring import AWAY, DRAW, HOME, Bin, Difference, Marks, Scores, difference
from stream.events.times import format_time
from stream.numerics.layout import Floats, Integers

ODDS: Final = "closing odds"
RARE_DRAWS: Final = 0.02
_FEWEST_TO_TELL: Final = 50  # With fewer matches, a league's lack of draws may be chance.


class SeasonScores(Struct, frozen=True):
    league: str
    season: str
    """The calendar year, for matches with no season label."""
    scores: Scores


class ModelReport(Struct, frozen=True):
    name: str
    scores: Scores
    leagues: dict[str, Scores]
    seasons: list[SeasonScores]
    calibration: list[Bin]


class Comparison(Struct, frozen=True):
    """A negative difference means that `model` did better than `baseline`."""

    model: str
    baseline: str
    difference: Difference


class Report(Struct, frozen=True):
    first: str
    last: str
    forecasts: int
    draws_left_out: int
    """Leagues in which draws are rare are scored on who won, with the two chances rescaled."""
    models: list[ModelReport]
    """Empty if no match tested has a result."""
    odds: ModelReport | None
    """On the matches that have odds."""
    comparisons: list[Comparison]


def make_report(frame: pl.DataFrame, chances: Mapping[str, Floats]) -> Report:
    """`chances` has each model's forecast for each row of the checked `frame`."""
    results = _results(frame)
    scored = results.filter(~pl.col("two_way") | (pl.col("outcome") != DRAW))
    models, comparisons, odds = [], [], None
    if len(scored):
        losses, rows, sample = {}, scored["row"].to_numpy(), _Sample(scored)
        for name, forecasts in chances.items():
            report, losses[name] = sample.report(name, forecasts[rows])
            models.append(report)
        comparisons = [
            Comparison(name, other, difference(losses[name], losses[other]))
            for name, other in combinations(losses, 2)
        ]
        implied = _implied_chances(scored)
        priced = ~np.isnan(implied[:, HOME])
        if priced.any():
            odds, odds_losses = _Sample(scored.filter(priced)).report(ODDS, implied[priced])
            comparisons += [
                Comparison(name, ODDS, difference(losses[name][priced], odds_losses)) for name in losses
            ]
    first, last = format_time(frame["time"][0]), format_time(frame["time"][-1])
    return Report(first, last, len(frame), len(results) - len(scored), models, odds, comparisons)


def _results(frame: pl.DataFrame) -> pl.DataFrame:
    """The finished matches that someone won or that were drawn. As in rating, a shoot-out is a draw."""
    winner = pl.col("winner").replace_strict(
        {"home": HOME, "draw": DRAW, "away": AWAY}, return_dtype=pl.Int64
    )
    outcome = pl.when(pl.col("finish") == "shootout").then(DRAW).otherwise(winner)
    rare = ((pl.col("outcome") == DRAW).mean() <= RARE_DRAWS) & (pl.len() >= _FEWEST_TO_TELL)
    return (
        frame.lazy()
        .select("league", "season", "time", "status", "odds_home", "odds_draw", "odds_away", outcome=outcome)
        .with_row_index("row")
        .filter(pl.col("status") == "finished", pl.col("outcome").is_not_null())
        .with_columns(two_way=rare.over("league"))
        .collect()
    )


def _implied_chances(scored: pl.DataFrame) -> Floats:
    """The odds with the bookmaker's margin taken out in proportion; NaN where any is missing."""
    draw = pl.when("two_way").then(0.0).otherwise(1 / pl.col("odds_draw"))
    inverses = scored.select(home=1 / pl.col("odds_home"), draw=draw, away=1 / pl.col("odds_away")).to_numpy()
    chances: Floats = inverses / inverses.sum(axis=1, keepdims=True)
    return chances


class _Sample:
    """Some scored matches, numbered by league and by season."""

    def __init__(self, scored: pl.DataFrame) -> None:
        self._outcomes = scored["outcome"].to_numpy()
        self._two_way = scored["two_way"].to_numpy()
        year = pl.from_epoch(pl.col("time").cast(pl.Int64)).dt.year()
        keys = scored.select("league", "season", year=pl.when(pl.col("season").is_null()).then(year))
        seasons = keys.unique(maintain_order=True).sort("league", maintain_order=True).with_row_index()
        numbered = keys.join(seasons, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")
        self._season_numbers: Integers = numbered["index"].cast(pl.Int64).to_numpy()
        self._seasons = seasons.select("league", pl.coalesce("season", pl.col("year").cast(pl.String))).rows()
        self._league_numbers: Integers = (
            seasons["league"].rle_id().cast(pl.Int64).to_numpy()[self._season_numbers]
        )
        self._leagues = seasons["league"].unique(maintain_order=True).to_list()

    def report(self, name: str, chances: Floats) -> tuple[ModelReport, Floats]:
        """Also returns each match's log loss."""
        chances = np.array(chances, order="F")
        chances[:, DRAW] *= ~self._two_way
        marks = Marks(chances / chances.sum(axis=1, keepdims=True), self._outcomes)
        seasons = zip(self._seasons, marks.by_group(self._season_numbers), strict=True)
        report = ModelReport(
            name,
            marks.by_group(np.zeros_like(self._outcomes))[0],
            dict(zip(self._leagues, marks.by_group(self._league_numbers), strict=True)),
            [SeasonScores(league, season, scores) for (league, season), scores in seasons],
            marks.calibration(),
        )
        return report, marks.log_losses
