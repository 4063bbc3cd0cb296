"""Other ways to lay out a match, brought to ours: a time, two sides, two scores and a winner."""

from typing import Final

import polars as pl

from stream.files import columns
from stream.files.cells import WORDS
from stream.files.draft import Draft, unless_blank
from stream.files.frames import SIDES
from stream.files.source import FileError
from stream.files.winner_first import put_winner_at_home

_TWO_SCORES: Final = r"^(\d+(?:[.,]\d+)?)\s*[-–—−:x]\s*(\d+(?:[.,]\d+)?)(?:\s*\(\d+\s*[-–:]\s*\d+\))?$"
_WHOLE_DATE: Final = r"^-?\d{8}|\d+[-/.]\w+[-/.]\d+|\d{4}.*\d:\d\d"
_SPREADSHEET_DAY_ZERO: Final = r"^(1899-12-3[01]|1900-01-0[01])[ T]"
_MIDNIGHT: Final = r"[ T]00:00:00(\.0+)?$"
_UNKNOWN_CLOCK: Final = ["tba", "tbc", "tbd"]
_POINTS: Final = {"1": "home", "1.0": "home", "0.5": "draw", "0,5": "draw", "0": "away", "0.0": "away"}


def arrange(draft: Draft) -> None:
    """Works on cells that are still text."""
    _join_date_and_time(draft)
    if draft.has("home", "away"):
        draft.winner_first = columns.plain(draft.headings.get("home", "")).startswith("winn")
        _read_result(draft)
    else:
        put_winner_at_home(draft)
    if draft.has("score") and not draft.has("home_score"):
        _split_score(draft)
    draft.drop("date", "score", "result", "loser", "winner_score", "loser_score")

    for present, absent in (("home_score", "away_score"), ("away_score", "home_score")):
        if draft.has(present) and not draft.has(absent):
            raise FileError(f"{draft.name} has no column for {absent}; name it with --map {absent}=COLUMN")
    if not draft.has("neutral") and columns.plain(draft.headings.get("home", "")).startswith("player"):
        draft.set(neutral=pl.lit("true"))


def _join_date_and_time(draft: Draft) -> None:
    if not draft.has("date"):
        return
    if draft.has("time"):
        clock = unless_blank("time").str.replace(_SPREADSHEET_DAY_ZERO, "")
        if draft.rows.select(clock.str.contains(_WHOLE_DATE).any()).item():
            return
        # A spreadsheet's time of day is a fraction of one.
        fraction = pl.when(clock.str.contains(r"^0[.,]\d{3}")).then(
            clock.str.replace(",", ".").cast(pl.Float64, strict=False)
        )
        minutes = (fraction * 1440).round().cast(pl.Int64)
        clock = pl.coalesce(
            pl.format("{}:{}", minutes // 60, (minutes % 60).cast(pl.String).str.zfill(2)), clock
        )
        clock = pl.when(~clock.str.to_lowercase().is_in(_UNKNOWN_CLOCK)).then(clock)
        draft.set(date=pl.coalesce(pl.col("date").str.replace(_MIDNIGHT, "") + " " + clock, "date"))
    draft.set(time=pl.col("date"))
    draft.headings["time"] = draft.headings.get("date", "date")


def _read_result(draft: Draft) -> None:
    """A `result` column matters only where nothing else tells the result."""
    if draft.has("result") and not any(map(draft.has, ("home_score", "score", "winner"))):
        results = draft.rows.select(unless_blank("result")).to_series().drop_nulls()
        if results.str.contains(_TWO_SCORES).any():
            name, value = "score", pl.col("result").replace(["1/2-1/2", "½-½"], "0.5-0.5")
        elif results.is_in(list(_POINTS)).all():
            name, value = "winner", pl.col("result").replace(_POINTS)
        else:
            name, value = "winner", pl.col("result")
        draft.set(**{name: value})
        draft.headings[name] = draft.headings.get("result", "result")
    if draft.has("home_score") and draft.headings.get("winner", "").lower().endswith("id"):
        draft.drop("winner")  # The sides may be given by name
    if draft.has("winner"):
        _read_winners_names(draft)
        if draft.has("winner_score", "loser_score") and not draft.has("home_score"):
            for side, other in (SIDES, SIDES[::-1]):
                lost = pl.col("winner") == other
                draft.set(**{f"{side}_score": pl.when(lost).then("loser_score").otherwise("winner_score")})


def _read_winners_names(draft: Draft) -> None:
    """A is the team called A if names explain the whole column. Otherwise it is short for away."""
    if draft.rows["winner"].is_in([*SIDES, "draw"]).all():
        return
    winner = pl.col("winner")
    word = winner.str.to_lowercase().replace_strict(WORDS["winner"], default=None)
    named = pl.coalesce(pl.when(winner == pl.col(side)).then(pl.lit(side)) for side in SIDES)
    explained = named.is_not_null() | word.eq_missing("draw") | unless_blank("winner").is_null()
    by_name = draft.rows.select(explained.all()).item()
    draft.set(winner=pl.coalesce(*((named, word) if by_name else (word, named)), winner))


def _split_score(draft: Draft) -> None:
    score = unless_blank("score")
    score = pl.when(~score.str.to_lowercase().is_in(["v", "vs", "-:-"])).then(score)
    first, second = (score.str.extract(_TWO_SCORES, group) for group in (1, 2))
    if draft.winner_first:  # The score may still be written with the home side's first
        behind = first.cast(pl.Float64, strict=False) < second.cast(pl.Float64, strict=False)
        first, second = (pl.when(behind).then(a).otherwise(b) for a, b in ((second, first), (first, second)))
    draft.set(home_score=first, away_score=second)
    unread = score.is_not_null() & pl.col("home_score").is_null()
    if not (draft.winner_first or draft.has("winner")):
        draft.flag(unread, "score", "is not a score such as 2-1")
    elif draft.rows.select(unread.any()).item():
        draft.source.warn(f"{draft.name} has scores that are not like 2-1, so only its winners are used")
        draft.drop("home_score", "away_score")
