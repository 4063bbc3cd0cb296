"""From tables to checked, sorted rows: the steps, in order."""

import time
from collections.abc import Iterable
from typing import Final

import polars as pl

from stream.files import cells, checking, columns, draft, frames, grids, identities, layouts, publishers
from stream.files.binary import read_binary
from stream.files.draft import FILE, PROBLEM, Draft
from stream.files.grids import LINE, Grid
from stream.files.opening import OpenFile
from stream.files.source import Source
from stream.files.winner_first import hide_winner
from stream.league.lifecycle import standing
from stream.models.config import Config

_ORDER: Final = ("time", "match_id")


def read_grids(file: OpenFile, source: Source) -> list[Grid]:
    return [grids.read_delimited(file, source)] if file.format == "text" else read_binary(file, source)


def checked_rows(tables: Iterable[Grid], source: Source, config: Config) -> pl.DataFrame:
    """The rows of all the tables in (time, match_id) order, each with its FILE and LINE."""
    typed = [
        _typed(grid, source).with_columns(pl.lit(index).alias(identities.TABLE))
        for index, grid in enumerate(tables)
    ]
    rows = identities.tell_namesakes_apart(pl.concat(typed, how="diagonal"))
    rows = checking.check(_with_context(rows, source, config), source, config)
    rows = identities.join_spellings(rows, source)
    if len(typed) > 1:
        rows = identities.drop_overlap(rows, source)
    rows = identities.derive_ids(rows)
    if identities.repeats_an_id(rows):
        identities.check_ids_are_not_reused(rows)
    if not _is_sorted(rows):
        rows = rows.sort(_ORDER, maintain_order=True)
    return rows.select(*frames.SCHEMA, *frames.context_columns(rows), FILE, LINE)


def standing_rows(tables: Iterable[Grid], source: Source, config: Config) -> pl.DataFrame:
    """One row for each match."""
    rows = checked_rows(tables, source, config)
    if identities.repeats_an_id(rows):
        context = frames.context_columns(rows)
        return frames.from_matches(standing(frames.to_matches(rows, context)), context)
    return rows.drop(FILE, LINE)


def _typed(grid: Grid, source: Source) -> pl.DataFrame:
    table = draft.start(grid, source)
    publishers.recognise(table)
    table.set(
        **{
            columns.field_name(name): pl.lit(value or None, pl.String)
            for name, value in source.constants.items()
        }
    )
    layouts.arrange(table)
    has_results = any(map(table.has, ("home_score", "winner", "status"))) or table.winner_first
    cells.give_types(table)
    hide_winner(table)
    for name in ("league", "match_id"):
        _flag_gaps(table, name)
    if not has_results and (table.rows["time"] < time.time()).any():
        source.warn(
            f"{table.name} has no column for a score or winner, so its rows are fixtures; "
            "if it has, give --map home_score=COLUMN --map away_score=COLUMN"
        )
    return table.rows.with_columns(pl.lit(table.name).alias(FILE))


def _flag_gaps(table: Draft, name: str) -> None:
    """A default in only some rows would split a league, or count a match twice."""
    if 0 < table.rows[name].null_count() < table.rows.height:
        reason = pl.when(pl.col(name).is_null()).then(pl.lit(f"missing field {name}"))
        table.set(**{PROBLEM: pl.coalesce(PROBLEM, reason)})


def _with_context(rows: pl.DataFrame, source: Source, config: Config) -> pl.DataFrame:
    """Types the other columns, and spells those that a model names as the model does."""
    rows = rows.drop("home_players", "away_players", strict=False)
    by_plain_name = {columns.plain(name): name for name in frames.context_columns(rows)}
    for field in sorted(config.context_fields - {*rows.columns, *frames.SCHEMA}):
        name = by_plain_name.get(columns.plain(field))
        rows = rows.with_columns((pl.col(name) if name else pl.lit(None, pl.String)).alias(field))
    return rows.with_columns(
        cells.read_context(rows[name], source.decimal) for name in frames.context_columns(rows)
    )


def _is_sorted(rows: pl.DataFrame) -> bool:
    when, match_id = map(pl.col, _ORDER)
    in_order = (when > when.shift()) | ((when == when.shift()) & (match_id >= match_id.shift()))
    return bool(rows.select(in_order.all()).item())
