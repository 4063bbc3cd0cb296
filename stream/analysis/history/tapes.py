"""Turns matches, in any form that a caller has them, into the pieces of one league's tape."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Final, TypeAlias

import numpy as np

from stream.events.errors import SkillstreamError
from stream.events.inputs import Match
from stream.league.roster import Roster
from stream.models import columns, tape
from stream.models.columns import MatchColumns
from stream.numerics import layout
from stream.numerics.layout import Floats

if TYPE_CHECKING:
    import polars as pl

Matches: TypeAlias = "pl.DataFrame | MatchColumns | Sequence[Match]"
Listed: TypeAlias = MatchColumns | Sequence[Match]

_ROWS_AT_ONCE: Final = 4096


def listed(matches: Matches) -> Listed:
    return matches if isinstance(matches, MatchColumns | Sequence) else columns.from_frame(matches)


def in_order(matches: Matches) -> Listed:
    """In the order in which the filter rates them. Columns are in that order already."""
    if isinstance(matches, Sequence):
        return sorted(matches, key=lambda match: (match.time, match.match_id))
    if isinstance(matches, MatchColumns):
        return matches
    return listed(matches.sort("time", "match_id"))


def only_league(matches: Listed) -> str | None:
    """None if there are no matches."""
    if isinstance(matches, MatchColumns):
        leagues = set(matches.league_names) if len(matches) else set()
    else:
        leagues = {match.league for match in matches}
    if len(leagues) > 1:
        raise SkillstreamError(f"a history is of one league, and these matches are of {len(leagues):,}")
    return next(iter(leagues), None)


def earliest(matches: Listed) -> float:
    if isinstance(matches, MatchColumns):
        return float(matches.fields[layout.TIME].min(initial=math.inf))
    return min((match.time for match in matches), default=math.inf)


def results(roster: Roster, matches: Listed) -> Iterator[Floats]:
    """Enrols every team first, so the engine's states do not move while the pieces are read."""
    if isinstance(matches, MatchColumns):
        return (piece for _, piece in _of_columns(roster, matches, enrol=True))
    rows = [roster.row(match, True) for match in matches if match.rated]
    return (piece for _, piece in _of_rows(rows))


def fixtures(roster: Roster, matches: Listed) -> Iterator[tuple[slice, Floats]]:
    """Rows that only ask for a forecast, each piece with its range of the matches."""
    if isinstance(matches, MatchColumns):
        hidden = {**matches.fields, layout.OUTCOME: np.full(len(matches), math.nan)}
        return _of_columns(roster, dataclasses.replace(matches, fields=hidden), enrol=False)
    return _of_rows([roster.row(match, False, enrol=False) for match in matches])


def _of_columns(roster: Roster, matches: MatchColumns, enrol: bool) -> Iterator[tuple[slice, Floats]]:
    engine = roster.engine
    slots = tape.found_slots(engine.models, matches, lambda _, kind, name: roster.find(kind, name, enrol))
    return tape.pieces(engine.spec, matches, slots, _ROWS_AT_ONCE)


def _of_rows(rows: list[bytes]) -> Iterator[tuple[slice, Floats]]:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        span = slice(start, start + _ROWS_AT_ONCE)
        yield span, np.frombuffer(b"".join(rows[span]))
