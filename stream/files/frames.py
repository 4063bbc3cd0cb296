"""Checked matches as the rows of a polars frame, and the ways to and from it."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, Final

import msgspec
import polars as pl

from stream.events.inputs import Match, Side
from stream.events.wire import NATIVE

SIDES: Final = ("home", "away")
FIELDS: Final = pl.Schema(
    {
        "league": pl.String,
        "match_id": pl.String,
        "time": pl.Float64,
        "home": pl.String,
        "away": pl.String,
        "status": pl.String,
        "revision": pl.Int64,
        "home_score": pl.Float64,
        "away_score": pl.Float64,
        "winner": pl.String,
        "finish": pl.String,
        "neutral": pl.Boolean,
        "season": pl.String,
        "period": pl.Int64,
        "clock": pl.Float64,
        "home_red": pl.Int64,
        "away_red": pl.Int64,
        "home_rating": pl.Float64,
        "away_rating": pl.Float64,
        "odds_home": pl.Float64,
        "odds_draw": pl.Float64,
        "odds_away": pl.Float64,
    }
)
"""Those of `Match`, in its order."""
SCHEMA: Final = pl.Schema([*FIELDS.items(), ("home_players", pl.String), ("away_players", pl.String)])
"""Where a side has several players, its `_players` column holds `{id: weight}` as JSON. Context follows."""


def label(side: Side) -> str:
    return side if isinstance(side, str) else " + ".join(side)


def context_columns(frame: pl.DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in SCHEMA and not name.startswith("#")]


def from_matches(matches: Iterable[Match], context_fields: Iterable[str] = ()) -> pl.DataFrame:
    matches = list(matches)
    data = {name: list(map(attrgetter(name), matches)) for name in FIELDS}
    for name in SIDES:
        sides = data[name]
        data[name] = list(map(label, sides))
        data[f"{name}_players"] = [None if type(side) is str else _json(side) for side in sides]
    frame = pl.DataFrame(data, SCHEMA, strict=False)
    given = {name for match in matches if match.context for name in match.context}
    for name in sorted(set(context_fields) - set(SCHEMA)):
        if name not in given:
            frame = frame.with_columns(pl.lit(None, pl.Float64).alias(name))
            continue
        values = [match.context.get(name) if match.context else None for match in matches]
        kind = pl.String if any(type(value) is str for value in values) else pl.Float64
        frame = frame.with_columns(pl.Series(name, values, kind, strict=False))
    return frame


def to_matches(frame: pl.DataFrame, context_fields: Iterable[str] = ()) -> list[Match]:
    data = {name: frame[name].to_list() for name in FIELDS}
    for name in SIDES:
        for index, players in _players(frame, name):
            data[name][index] = players
    matches = list(map(Match, *data.values()))
    if names := sorted(name for name in {*context_fields} & {*context_columns(frame)} if frame[name].count()):
        for match, values in zip(matches, frame.select(names).iter_rows(), strict=True):
            known = {name: value for name, value in zip(names, values, strict=True) if value is not None}
            match.context = known or None
    return matches


def event_columns(frame: pl.DataFrame) -> list[pl.Expr]:
    """For `to_events`. Leaves out what holds only its default, and keeps whole numbers whole."""
    defaults = {"finish": "regular", "neutral": False, "home_red": 0, "away_red": 0}
    selected = []
    for name in (*FIELDS, *context_columns(frame)):
        column = frame[name]
        if name != NATIVE and column.ne_missing(defaults.get(name)).any():
            whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2.0**53)).all()
            selected.append(pl.col(name).cast(pl.Int64) if whole else pl.col(name))
    return [*selected, pl.lit(1).alias(NATIVE)]


def to_events(frame: pl.DataFrame, columns: list[pl.Expr]) -> list[bytes]:
    events = frame.select(columns).write_ndjson().encode().splitlines()
    for name in SIDES:
        for index, players in _players(frame, name):
            events[index] = msgspec.json.encode(msgspec.json.decode(events[index]) | {name: players})
    return events


def _players(frame: pl.DataFrame, side: str) -> Iterator[tuple[int, Any]]:
    column = frame[f"{side}_players"]
    return zip(column.is_not_null().arg_true(), map(msgspec.json.decode, column.drop_nulls()), strict=True)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
