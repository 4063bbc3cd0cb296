"""Many matches as columns of numbers, from a checked frame or from arrays. No model is involved yet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, NamedTuple

import numpy as np
from msgspec import json
from numpy.typing import ArrayLike, NDArray

from stream.events.errors import BadEvent
from stream.events.inputs import DEFAULT_LEAGUE, UNRATED_FINISHES
from stream.events.limits import MAX_CONTEXT_VALUE, MAX_SCORE, MAX_TEAMS
from stream.events.times import EARLIEST, LATEST
from stream.models.rows import OUTCOMES, context_value, season_code
from stream.models.spec import ContextColumn
from stream.numerics import layout
from stream.numerics.layout import Floats, Integers

if TYPE_CHECKING:
    import polars as pl

_COPIED: Final = {
    layout.TIME: "time",
    layout.HOME_RATING: "home_rating",
    layout.AWAY_RATING: "away_rating",
    layout.ODDS_HOME: "odds_home",
    layout.ODDS_DRAW: "odds_draw",
    layout.ODDS_AWAY: "odds_away",
}


class Lineups(NamedTuple):
    """Who played, where some sides have several players."""

    starts: Integers
    """Match i has the members from `starts[i]` to `starts[i + 1]`."""
    teams: Integers
    weights: Floats
    """Negative for the away side."""


class Pairs(NamedTuple):
    teams: Integers
    """The two teams of each pair that meets, the lower number first."""
    numbers: Integers
    """Each match's pair, counted from 1; negative when the away team is the first, and 0 for none."""


@dataclass(frozen=True)
class MatchColumns:
    """Matches in the order in which they are rated. Teams are numbered from 0 across all leagues."""

    fields: Mapping[int, NDArray[Any]]
    """By position in a tape's row. One that is left out is missing from every match."""
    home: Integers
    away: Integers
    """Both are -1 where a side is a list of players."""
    team_names: Sequence[str | int]
    league_names: Sequence[str] = (DEFAULT_LEAGUE,)
    team_leagues: Integers | None = None
    leagues: Integers | None = None
    """The league number of each team and of each match; None with one league."""
    lineups: Lineups | None = None
    context: Mapping[str, "pl.Series"] = field(default_factory=dict)
    _context_values: dict[ContextColumn, Floats] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.home)

    def league_of(self, team: int) -> str:
        return self.league_names[0 if self.team_leagues is None else self.team_leagues[team]]

    @cached_property
    def pairs(self) -> Pairs:
        teams, paired = len(self.team_names), self.home >= 0
        keys = (np.minimum(self.home, self.away) * teams + np.maximum(self.home, self.away))[paired]
        distinct, positions = np.unique(keys, return_inverse=True)
        numbers = np.zeros(len(self), np.int64)
        numbers[paired] = positions + 1
        return Pairs(np.column_stack(np.divmod(distinct, teams)), numbers * np.sign(self.away - self.home))

    def context_values(self, column: ContextColumn) -> Floats:
        if column not in self._context_values:
            self._context_values[column] = self._read_context(column)
        return self._context_values[column]

    def _read_context(self, column: ContextColumn) -> Floats:
        values = self.context.get(column.field)
        if values is None or values.null_count() == len(values):
            return np.zeros(len(self))
        if values.dtype.is_float() and not column.labels:
            numbers = values.fill_null(0.0).to_numpy()
            if (np.abs(numbers) <= MAX_CONTEXT_VALUE).all():
                return numbers
        distinct = values.unique().drop_nulls()
        meanings = [context_value(column, value) for value in distinct]
        return values.replace_strict(distinct, meanings, default=0.0).to_numpy()


def is_rated() -> "pl.Expr":
    import polars as pl

    return (pl.col("status") == "finished") & ~pl.col("finish").is_in(list(UNRATED_FINISHES))


def from_frame(frame: "pl.DataFrame") -> MatchColumns:
    """The rows of a checked frame, in its order. Those that are not rated only ask for a forecast."""
    import polars as pl

    rated = is_rated()
    scored = rated & pl.col("home_score").is_not_null() & pl.col("away_score").is_not_null()
    winner = pl.when(pl.col("finish") == "shootout").then(pl.lit("draw")).otherwise("winner")
    seasons = {season: season_code(season or None) for season in frame["season"].unique().drop_nulls()}
    expressions = {
        **{position: pl.col(name) for position, name in _COPIED.items()},
        layout.OUTCOME: pl.when(rated).then(winner.replace_strict(OUTCOMES, return_dtype=pl.Float64)),
        layout.HOME_SCORE: pl.when(scored).then("home_score"),
        layout.AWAY_SCORE: pl.when(scored).then("away_score"),
        layout.RETIRED: pl.col("finish") == "retired",
        layout.VENUE: ~pl.col("neutral"),
        layout.SEASON: pl.col("season").replace_strict(seasons, default=0.0, return_dtype=pl.Float64),
    }
    numbers = frame.select(value.alias(str(position)) for position, value in expressions.items())
    fields = {
        position: values.to_numpy()
        for position, values in zip(expressions, numbers, strict=True)
        if values.null_count() < len(values) or position in (layout.TIME, layout.OUTCOME)
    }

    members = _members(frame)
    # Numbering in sorted order makes a pair's first team the one whose name sorts first.
    teams = members.select("league", "team").unique().sort("league", "team").with_row_index("number")
    members = members.join(teams, on=["league", "team"], how="left", maintain_order="left")
    numbered = members["number"].cast(pl.Int64).to_numpy()
    leagues = pl.Enum(teams["league"].unique(maintain_order=True))
    lineups, home, away = None, numbered[: len(frame)], numbered[len(frame) :]
    if "row" in members.columns:
        starts = np.searchsorted(members["row"].to_numpy(), np.arange(len(frame) + 1))
        lineups = Lineups(starts, numbered, members["weight"].to_numpy())
        single = (frame["home_players"].is_null() & frame["away_players"].is_null()).to_numpy()
        home, away = (np.where(single, numbered[starts[:-1] + side], -1) for side in (0, 1))
    several = len(leagues.categories) > 1
    return MatchColumns(
        fields,
        home,
        away,
        teams["team"].to_list(),
        leagues.categories.to_list() or [DEFAULT_LEAGUE],
        teams["league"].cast(leagues).to_physical().cast(pl.Int64).to_numpy() if several else None,
        frame["league"].cast(leagues).to_physical().cast(pl.Int64).to_numpy() if several else None,
        lineups,
        frame.to_dict(),
    )


def _members(frame: "pl.DataFrame") -> "pl.DataFrame":
    """Every home team and then every away team; or, if any side lists players, each match's in turn."""
    import polars as pl

    sides = []
    with_players = frame["home_players"].count() + frame["away_players"].count() > 0
    for side, sign in (("home", 1.0), ("away", -1.0)):
        members = frame.select("league", team=side)
        if with_players:
            listed = frame[f"{side}_players"]
            players = pl.DataFrame(
                [
                    (text, player, float(weight))
                    for text in listed.drop_nulls().unique()
                    for player, weight in json.decode(text).items()
                ],
                {"listed": pl.String, "player": pl.String, "weight": pl.Float64},
                orient="row",
            )
            members = (
                members.with_columns(listed=listed)
                .with_row_index("row")
                .join(players, on="listed", how="left", maintain_order="left_right")
                .select("row", "league", pl.coalesce("player", "team").alias("team"), "weight")
                .with_columns(pl.col("weight").fill_null(1.0) * sign)
            )
        sides.append(members)
    return pl.concat(sides).sort("row", maintain_order=True) if with_players else pl.concat(sides)


def from_arrays(
    time: ArrayLike,
    home: ArrayLike,
    away: ArrayLike,
    outcome: ArrayLike,
    *,
    scores: tuple[ArrayLike, ArrayLike] | None = None,
    neutral: ArrayLike = False,
) -> MatchColumns:
    """One league's matches in time order.

    `time` is in epoch seconds, and teams are numbered from 0. `outcome` is 1 for a home win, 0 for a
    draw, -1 for an away win, and NaN for a match that only needs a forecast. Missing scores are NaN.
    """
    times, outcomes = np.asarray(time, float), np.asarray(outcome, float)
    homes, aways = np.asarray(home), np.asarray(away)
    points = [np.asarray(side, float) for side in scores or ()]
    _require(
        times.ndim == 1 and all(array.shape == times.shape for array in (homes, aways, outcomes, *points)),
        "the arrays must be flat and of one length",
    )
    _require(np.shape(neutral) in ((), times.shape), "`neutral` must be one flag, or one for each match")
    fields = {layout.TIME: times, layout.OUTCOME: outcomes}
    fields[layout.VENUE] = np.broadcast_to(~np.asarray(neutral, bool), times.shape)
    if not len(times):
        return MatchColumns(fields, homes.astype(np.int64), aways.astype(np.int64), ())

    _require(homes.dtype.kind in "iu" and aways.dtype.kind in "iu", "teams must be given as whole numbers")
    teams = int(max(homes.max(), aways.max())) + 1
    _require(
        min(homes.min(), aways.min()) >= 0 and teams <= MAX_TEAMS,
        f"team numbers must be from 0 to {MAX_TEAMS - 1:,}",
    )
    _require((homes != aways).all(), "a team cannot play itself")
    _require((times[:-1] <= times[1:]).all(), "`time` must be in order, with none missing")
    _require(
        times[0] >= EARLIEST and times[-1] < LATEST, "`time` must be epoch seconds, in the years 1000 to 2999"
    )
    known = (outcomes == 1) | (outcomes == -1) | (outcomes == 0) | np.isnan(outcomes)
    _require(known.all(), "`outcome` must be 1 (home), 0 (draw), -1 (away) or NaN")
    if points:
        outside = any(((side < 0) | (side > MAX_SCORE)).any() for side in points)
        _require(not outside, f"scores must be from 0 to {MAX_SCORE:,}")
        missing = np.isnan(points[0] + points[1])
        fields[layout.HOME_SCORE], fields[layout.AWAY_SCORE] = np.where(missing, math.nan, points)
    return MatchColumns(
        fields, homes.astype(np.int64, copy=False), aways.astype(np.int64, copy=False), range(teams)
    )


def _require(condition: bool | np.bool, problem: str) -> None:
    if not condition:
        raise BadEvent(problem)
