"""What the well-known publishers' columns mean. Each function works on cells that are still text."""

from dataclasses import replace
from typing import Final

import polars as pl

from stream.files import columns
from stream.files.draft import HAS_PLAYER_IDS, Draft

_ODDS: Final = ("odds_home", "odds_draw", "odds_away")
# Closing odds before opening ones; Pinnacle's, then the market's average, then one bookmaker's.
_BOOKMAKERS: Final = ("psc", "avgc", "b365c", "ps", "p", "avg", "bbav", "b365", "wh", "iw")
_ROUNDS: Final = "Q1 Q2 Q3 Q4 ER R128 R64 RR R32 R16 QF SF BR F".split()  # noqa: SIM905
_KNOWN_BEFOREHAND: Final = ("id", "seed", "hand", "ht", "age", "rank", "rank_points")


def recognise(draft: Draft) -> None:
    if draft.headings.get("home_score", "").upper() == "FTHG" or draft.has("psch", "psca"):
        _football_data(draft)
    elif draft.has("winner", "loser", "score", "tourney_id"):
        _tennis_abstract(draft)
    elif draft.headings.get("home", "").lower() == "team1":
        _five_thirty_eight(draft)
    elif draft.has("tournament", "country", "neutral") and not draft.has("tier"):
        draft.set(tier=pl.col("tournament"))  # The international results, as the preset names it


def _keep_only(draft: Draft, *context: str) -> None:
    """Statistics of the match itself would give its result away."""
    kept = {*columns.FIELDS, *context, *map(columns.field_name, draft.source.columns)}
    draft.drop(*(name for name in draft.rows.columns if name not in kept and not name.startswith("#")))


def _football_data(draft: Draft) -> None:
    """football-data.co.uk"""
    source = draft.source
    zone = "Europe/London" if draft.has("date", "time") else None
    draft.source = replace(source, time_zone=source.time_zone or zone)
    if draft.headings.get("league", "").lower() == "div":
        draft.usual_order, draft.one_season = "dmy", True

    quotes = []
    for bookmaker in _BOOKMAKERS:
        if draft.has(*(names := [bookmaker + outcome for outcome in "hda"])):
            prices = pl.col(names).str.normalize("NFKC").str.replace(",", ".").cast(pl.Float64, strict=False)
            quotes.append((pl.all_horizontal(prices > 1), names))
    for index, field in enumerate(_ODDS):
        if quotes and not draft.has(field) and field not in source.columns:
            draft.set(**{field: pl.coalesce(pl.when(valid).then(names[index]) for valid, names in quotes)})
    _keep_only(draft, "referee", "country")


def _tennis_abstract(draft: Draft) -> None:
    """Jeff Sackmann's files. A score counts games, and a match tie-break is one game."""
    score = pl.col("score").fill_null("").str.to_lowercase()
    sets = score.str.replace_all(r"\([^)]*\)", "").str.extract_all(r"\[?\d+-\d+")
    one_set = pl.element()
    first, second = (one_set.str.extract(r"(\d+)-(\d+)", n).cast(pl.Int32, strict=False) for n in (1, 2))
    for name, own, other in (("winner_score", first, second), ("loser_score", second, first)):
        won = pl.when(one_set.str.starts_with("[")).then((own > other).cast(pl.Int32)).otherwise(own)
        draft.set(**{name: pl.when(sets.list.len() > 0).then(sets.list.eval(won).list.sum()).cast(pl.String)})

    if not draft.has("finish"):
        draft.set(
            finish=pl.when(score.str.contains(r"w/?o\b|walkover|^def"))
            .then(pl.lit("walkover"))
            .when(score.str.contains("ret|def|ab[dn]|aband|unfinished"))
            .then(pl.lit("retired"))
        )
    if draft.has("surface"):
        draft.set(surface=pl.col("surface").str.to_lowercase())
    if draft.has("tourney_level") and not draft.has("tier"):
        draft.set(tier=pl.col("tourney_level"))
    if draft.has("round"):
        # Every match has the tournament's first day, and some years list the final first.
        stage = pl.col("round").replace_strict(_ROUNDS, range(len(_ROUNDS)), default=len(_ROUNDS))
        draft.rows = draft.rows.sort(stage, maintain_order=True)
    draft.drop("score")
    if draft.has("winner_id", "loser_id"):
        draft.set(**{HAS_PLAYER_IDS: pl.lit(True)})
    players = [f"{side}_{fact}" for side in ("winner", "loser") for fact in _KNOWN_BEFOREHAND]
    _keep_only(draft, "tourney_name", "surface", "tier", "best_of", "round", *players)


def _five_thirty_eight(draft: Draft) -> None:
    if draft.has("elo_prob1") or draft.has("proj_score1"):
        _keep_only(draft, "playoff", "qb1", "qb2")
