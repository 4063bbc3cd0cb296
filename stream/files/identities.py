"""Ids for matches that have none, and checks on those that are given."""

import hashlib
from collections.abc import Iterable
from typing import Final

import msgspec
import polars as pl

from stream.events.times import DAY
from stream.files.draft import FILE, HAS_PLAYER_IDS
from stream.files.frames import SIDES
from stream.files.grids import LINE
from stream.files.source import MOST_COMPLAINTS, FileError, Source, origin
from stream.files.spellings import alike

TABLE: Final = "#table"

_LONGEST_NAME: Final = 100
_DAY_NUMBER: Final = (pl.col("time") / DAY + 1e-9).floor().cast(pl.Int32).alias("#day")


def tell_namesakes_apart(rows: pl.DataFrame) -> pl.DataFrame:
    """Where a publisher gives both names and ids, two ids with one name become "Name (id)"."""
    if HAS_PLAYER_IDS not in rows.columns or "home_id" not in rows.columns:
        return rows
    known = rows.filter(HAS_PLAYER_IDS)
    pairs = pl.concat(known.select("league", name=side, id=f"{side}_id") for side in SIDES)
    shared = (
        pairs.drop_nulls("id").filter(pl.col("id").n_unique().over("league", "name") > 1)["name"].implode()
    )
    for side in SIDES:
        in_full = pl.when(pl.col(side).is_in(shared)).then(pl.format("{} ({})", side, f"{side}_id"))
        rows = rows.with_columns(pl.coalesce(in_full, side).alias(side))
    return rows


def join_spellings(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    """One "epl" among many "EPL" is a slip. So it is with teams, in a table typed without ids."""
    if slips := _slips(rows["league"], (), source):
        rows = rows.with_columns(pl.col("league").replace(slips))
    typed = pl.all_horizontal(pl.col("match_id", "home_players", "away_players").is_null())
    home, away = rows.select(pl.col(SIDES).filter(typed))
    if slips := _slips(pl.concat([home, away]), zip(home, away, strict=True), source):
        rows = rows.with_columns(
            pl.when(typed).then(pl.col(side).replace(slips)).otherwise(side) for side in SIDES
        )
    return rows


def _slips(names: pl.Series, meetings: Iterable[tuple[str, str]], source: Source) -> dict[str, str]:
    """Each rarer spelling and the commonest. Two that have played each other are not one."""
    counts = names.alias("name").value_counts().sort("count", "name", descending=[True, False])
    usual = {name: group[0] for group in alike(counts["name"]) for name in group}
    if not usual:
        return {}
    rivals = {usual[home] for home, away in meetings if home in usual and usual[home] == usual.get(away)}
    slips = {name: meant for name, meant in usual.items() if name != meant and meant not in rivals}
    for slip, meant in list(slips.items())[:MOST_COMPLAINTS]:
        source.warn(f"{slip!r} is read as {meant!r}")
    return slips


def drop_overlap(rows: pl.DataFrame, source: Source) -> pl.DataFrame:
    """With no ids, a match that several files list counts once, and its result replaces its fixture."""
    meeting = [pl.col("league"), _DAY_NUMBER, *map(pl.col, SIDES)]
    rows = rows.with_columns(pl.int_range(pl.len()).over(TABLE, *meeting).alias("#nth"))
    meeting.append(pl.col("#nth"))
    finished = pl.col("status") == "finished"
    repeated = ~pl.struct(*meeting, "home_score", "away_score", "winner").is_last_distinct()
    overtaken = ~finished & finished.any().over(meeting)
    kept = rows.filter(pl.col("match_id").is_not_null() | ~(repeated | overtaken)).drop("#nth")
    if kept.height < rows.height:
        source.warn(
            f"{rows.height - kept.height:,} matches are listed in more than one table; each counts once"
        )
    return kept


def derive_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Such as 2026-08-15.1.Leeds-v-Fulham, where 1 says that it is the first match of that day for both.

    So each team's matches of one day keep the file's order, while an id does not change when other teams'
    rows are added or moved: a longer edition of a file can be published over the last.
    """
    needs_id = rows["match_id"].is_null()
    if not needs_id.any():
        return rows
    lacking = rows.with_row_index("#row").filter(needs_id).sort("time", maintain_order=True)
    digits = pl.lit(_turns(lacking)).cast(pl.String)
    # 9, a10, b100: text order is then numeric order.
    turn = digits.str.len_bytes().replace_strict(range(1, 11), ["", *"abcdefghi"]) + digits
    home, away = (pl.lit(_shortened(lacking[side])) for side in SIDES)
    ids = lacking.select(pl.format("{}.{}.{}-v-{}", _DAY_NUMBER.cast(pl.Date), turn, home, away)).to_series()
    return rows.with_columns(rows["match_id"].clone().scatter(lacking["#row"], ids))


def _turns(rows: pl.DataFrame) -> pl.Series:
    """For rows in time order: one more than the latest turn, that day, of anyone who plays."""
    rows = rows.select("league", _DAY_NUMBER, *SIDES, "home_players", "away_players")
    appearances = pl.concat(rows.select("#day", team=side, players=f"{side}_players") for side in SIDES)
    busy_days = appearances.filter(
        pl.struct("#day", "team").is_duplicated() | pl.col("players").is_not_null()
    )
    busy = rows["#day"].is_in(busy_days["#day"].unique().implode())

    turns, today = [], None
    latest: dict[tuple[str, str], int] = {}
    for league, day, home, away, *players in rows.filter(busy).iter_rows():
        if day != today:
            today, latest = day, {}
        playing = [(league, home), (league, away)]
        playing += [(league, name) for side in players if side for name in msgspec.json.decode(side)]
        turn = 1 + max([latest.get(team, 0) for team in playing])
        for team in playing:
            latest[team] = turn
        turns.append(turn)
    return pl.repeat(1, rows.height, eager=True).scatter(busy.arg_true(), pl.Series(turns, dtype=pl.Int32))


def _shortened(names: pl.Series) -> pl.Series:
    long = names.filter(names.str.len_chars() > _LONGEST_NAME).unique()
    digests = {name: hashlib.sha256(name.encode()).hexdigest()[:16] for name in long}
    return names.replace(digests) if digests else names


def repeats_an_id(rows: pl.DataFrame) -> bool:
    return (
        rows["match_id"].n_unique() < rows.height and rows.select("league", "match_id").is_duplicated().any()
    )


def check_ids_are_not_reused(rows: pl.DataFrame) -> None:
    """A repeated id is a correction. Files that each count from 1 would otherwise overwrite each other."""

    def first(name: str) -> pl.Expr:
        return pl.col(name).first().over("league", "match_id")

    strangers = pl.all_horizontal(pl.col(side) != first(other) for side in SIDES for other in SIDES)
    clashes = rows.with_columns(first(FILE).alias("#first_file"), first(LINE).alias("#first_line")).filter(
        pl.col("revision").is_null(), strangers | (pl.col("season") != first("season"))
    )
    if clashes.height:
        row = clashes.row(0, named=True)
        raise FileError(
            f"{origin(row[FILE], row[LINE])}: match_id {row['match_id']!r} is that of another match "
            f"({origin(row['#first_file'], row['#first_line'])}); give --map match_id= to have ids derived"
        )
