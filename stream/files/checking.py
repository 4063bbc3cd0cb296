"""Finds the rows that are plainly good with polars, and leaves the verdict on the rest to the decoder."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, Final, get_args

import msgspec
import polars as pl
from msgspec import inspect

from stream.events import limits
from stream.events.decoding import EventDecoder
from stream.events.errors import BadEvent
from stream.events.inputs import DEFAULT_LEAGUE, Finish, Match, Status, Winner
from stream.events.times import DAY
from stream.events.wire import MatchEvent
from stream.files.draft import FILE, PROBLEM
from stream.files.frames import FIELDS, SCHEMA, SIDES, context_columns, from_matches
from stream.files.grids import LINE
from stream.files.source import Complaints, FileError, Source, origin
from stream.league.lifecycle import check_not_ahead
from stream.models.config import Config
from stream.models.rows import context_value

_ROW: Final = "#row"
_PROBLEMS_SHOWN: Final = 5


def check(rows: pl.DataFrame, source: Source, config: Config) -> pl.DataFrame:
    """The good rows, filled in as the decoder would. `match_id` may still be null."""
    rows = rows.with_row_index(_ROW)
    context = sorted(config.context_fields & set(context_columns(rows)))
    doubtful = rows.select(_doubts(rows, context, config)).to_series()
    good = _fill_in(rows.filter(~doubtful) if doubtful.any() else rows)
    if not doubtful.any():
        return good.drop(_ROW, PROBLEM)

    accepted: dict[int, Match] = {}
    problems = _judge(rows.filter(doubtful), context, config, accepted)
    if source.skip_bad_rows:
        with Complaints(source) as complaints:
            for problem in problems:
                complaints.add(*problem)
    elif first := list(islice(problems, _PROBLEMS_SHOWN + 1)):
        listed = [f"{origin(file, line)}: {reason}" for file, line, reason in first[:_PROBLEMS_SHOWN]]
        more = ["there are more"] if len(first) > _PROBLEMS_SHOWN else []
        raise FileError("; ".join([*listed, *more]) + " (--skip-bad-rows leaves such rows out)")

    decoded = from_matches(accepted.values()).drop("match_id")
    judged = rows[list(accepted)].with_columns(decoded.get_columns()) if accepted else good.clear()
    return pl.concat([good, judged.select(good.columns)]).sort(_ROW).drop(_ROW, PROBLEM)


def _doubts(rows: pl.DataFrame, context: list[str], config: Config) -> pl.Expr:
    """True for every row that the decoder might refuse, or read otherwise than `_fill_in` does."""
    no_score, no_winner = pl.col("home_score").is_null(), pl.col("winner").is_null()
    doubts = [
        pl.col(PROBLEM).is_not_null(),
        pl.any_horizontal(pl.col("time", *SIDES).is_null()),
        pl.col("time") > time.time() + config.future_days * DAY,
        pl.col("home") == pl.col("away"),
        *(pl.col(side).str.starts_with(bracket) for side in SIDES for bracket in "[{"),
        no_score != pl.col("away_score").is_null(),
        no_winner & ((no_score & (pl.col("status") == "finished")) | (pl.col("finish") == "retired")),
        *(
            ~pl.col(name).is_in(get_args(words))
            for name, words in (("status", Status), ("winner", Winner), ("finish", Finish))
        ),
    ]
    bounds = dict(_bounds()) | dict.fromkeys(context, (-limits.MAX_CONTEXT_VALUE, limits.MAX_CONTEXT_VALUE))
    for name in (*FIELDS, *context):
        if rows[name].dtype == pl.String:
            doubts.append(pl.col(name).str.len_bytes() > limits.MAX_ID_LENGTH)
        elif name in bounds:
            doubts.append(~pl.col(name).is_between(*bounds[name]))
    numeric = {
        column.field
        for model in (config.model, *config.leagues.values())
        for column in model.columns
        if not column.labels
    }
    doubts += [pl.col(name).is_not_null() for name in numeric & set(context) if rows[name].dtype == pl.String]
    return pl.any_horizontal(doubts).fill_null(False)


def _bounds() -> Iterator[tuple[str, tuple[Any, Any]]]:
    event = inspect.type_info(MatchEvent)
    assert isinstance(event, inspect.StructType)
    for field in event.fields:
        for kind in getattr(field.type, "types", ()):
            if isinstance(kind, inspect.IntType | inspect.FloatType) and kind.le is not None:
                yield field.name, (kind.ge, kind.le)


def _fill_in(rows: pl.DataFrame) -> pl.DataFrame:
    home, away = pl.col("home_score"), pl.col("away_score")
    status = pl.coalesce(
        "status",
        pl.when(pl.any_horizontal(pl.col("period", "clock").is_not_null())).then(pl.lit("live")),
        pl.when(home.is_null(), pl.col("winner").is_null()).then(pl.lit("scheduled")),
        pl.lit("finished"),
    )
    by_score = pl.when(home > away).then(pl.lit("home")).when(home < away).then(pl.lit("away"))
    return rows.with_columns(status).with_columns(
        pl.col("league").fill_null(DEFAULT_LEAGUE),
        pl.coalesce(
            "winner", pl.when(pl.col("status") == "finished").then(by_score.otherwise(pl.lit("draw")))
        ),
        pl.col("finish").fill_null("regular"),
        pl.col("neutral").fill_null(False),
        pl.col("home_red", "away_red").fill_null(0),
        *(pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items() if name not in FIELDS),
    )


def _judge(
    rows: pl.DataFrame, context: list[str], config: Config, accepted: dict[int, Match]
) -> Iterator[tuple[str, int, str]]:
    """Yields the file, line and reason of each bad row, and puts the others in `accepted`."""
    decoder, names = EventDecoder(context), (*FIELDS, *context)
    check_for_league, now = league_checker(config), time.time()
    for index, file, line, problem, *values in rows.select(_ROW, FILE, LINE, PROBLEM, *names).iter_rows():
        fields = {name: value for name, value in zip(names, values, strict=True) if value is not None}
        for side in fields.keys() & SIDES:
            if fields[side].startswith(("[", "{")):
                fields[side] = _players(fields[side])
        try:
            if problem:
                raise BadEvent(problem)
            match = decoder.convert({"match_id": "derived later"} | fields | {"type": None})
            assert isinstance(match, Match)
            check_for_league(match, now)
            accepted[index] = match
        except BadEvent as error:
            yield file, line, str(error)


def league_checker(config: Config) -> Callable[[Match, float], None]:
    """Given a match and the time now, it refuses what a league would of an event that decodes."""
    columns = cache(lambda league: config.model_for(league).columns)

    def check_for_league(match: Match, now: float) -> None:
        check_not_ahead(match, now, config.future_days)
        if match.context:
            for column in columns(match.league):
                context_value(column, match.context.get(column.field))

    return check_for_league


def _players(text: str) -> Any:
    """A list or object in JSON, or as pandas writes it. Anything else is a name, such as "[OG]Ana"."""
    for spelling in (text, text.replace("'", '"')):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(spelling)
    return text
