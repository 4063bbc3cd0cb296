"""Tables that list the winner first. Read as home and away, they would give every result away."""

import re
from typing import Final

import polars as pl

from stream.files import columns
from stream.files.draft import Draft
from stream.files.frames import SIDES

_UNBEATEN_RUN: Final = 25


def put_winner_at_home(draft: Draft) -> None:
    """For winner and loser columns, while cells are still text. `hide_winner` then mixes the sides."""
    draft.winner_first = True
    for name in draft.rows.columns:
        if parts := re.fullmatch(r"(winner|loser)(_.+)?", name):
            new = ("home" if parts[1] == "winner" else "away") + (parts[2] or "")
            if parts[2] not in (None, "_score") and new in columns.FIELDS:
                draft.drop(name)  # A winner's rating may well be the one after the match
            else:
                draft.rows = draft.rows.drop(new, strict=False).rename({name: new})
                draft.headings[new] = draft.headings.get(name, name)
    if not draft.headings.get("home", "").lower().endswith("tie"):
        draft.set(winner=pl.lit("home"))


def hide_winner(draft: Draft) -> None:
    """If the winner is listed first, makes the ground neutral and puts the sides in order of name."""
    if not (draft.winner_first or _first_always_wins(draft)):
        return
    if draft.rows.select(pl.all_horizontal(pl.col("winner", "home_score").is_null()).all()).item():
        draft.set(winner=pl.lit("home"))
    swap = pl.col("home") > pl.col("away")
    changes = {"winner": pl.when(swap).then(pl.col("winner").replace(SIDES, SIDES[::-1])).otherwise("winner")}
    for name in draft.rows.columns:
        if re.fullmatch(r"(home|away)(_.+)?|odds_(home|away)", name):
            other = re.sub("home|away", lambda side: "away" if side[0] == "home" else "home", name, count=1)
            if draft.has(other):
                changes[name] = pl.when(swap).then(other).otherwise(name)
            else:
                draft.drop(name)
    draft.set(**changes, neutral=pl.lit(True))


def _first_always_wins(draft: Draft) -> bool:
    margin = pl.col("home_score") - pl.col("away_score")
    first_wins = pl.coalesce(
        pl.when(pl.col("winner").is_in(SIDES)).then(pl.col("winner") == "home"),
        pl.when(margin != 0).then(margin > 0),
    )
    decided = draft.rows.select(
        first_wins.filter(pl.col("neutral").ne_missing(True)).drop_nulls()
    ).to_series()
    if len(decided) < _UNBEATEN_RUN or not decided.all():
        return False
    heading = draft.headings.get("home", "home")
    finding = f"in {draft.name}, the side in {heading!r} never loses"
    if "home" in heading.lower():
        draft.source.warn(f"{finding}; if that column is really the winner's, give --set neutral=true")
        return False
    draft.source.warn(f"{finding}, so it is read as the winner, not as the home side")
    return True
