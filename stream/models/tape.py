"""Writes whole columns of matches to a tape, and runs a model over them."""

import math
from collections.abc import Callable, Iterator
from typing import Final, Literal, NamedTuple, TypeAlias

import numpy as np
from msgspec import json

from stream.events.limits import MAX_SIDE_SIZE
from stream.models.columns import MatchColumns
from stream.models.parameters import pack
from stream.models.spec import ModelSpec
from stream.numerics import layout, rating
from stream.numerics.layout import Floats, Integers, Records

FindSlot: TypeAlias = Callable[[str, Literal["team", "pair", "league"], str], int]
"""The slot of a league's block of some kind and name."""

ROWS_AT_ONCE: Final = 2048  # Few enough that a tape and its beliefs stay in the processor's cache
_NO_STANDINGS: Final = np.empty((0, layout.STANDING_SIZE))


class Slots(NamedTuple):
    """Where each block starts in the states, by its number in some `MatchColumns`."""

    leagues: Integers
    teams: Integers
    pairs: Integers | None
    """None if the model has no terms for pairs."""


def new_slots(models: Records, matches: MatchColumns) -> tuple[Slots, int]:
    """A block for each league, team and pair, and the size of the states that hold them."""
    sizes = 2 * models[0].blocks["half"]
    counts = {
        layout.LEAGUE: len(matches.league_names),
        layout.TEAM: len(matches.team_names),
        layout.PAIR: len(matches.pairs.teams) if sizes[layout.PAIR] else 0,
    }
    starts, used = [], 1  # Slot 0 would mean that a match has no pair.
    for kind, count in counts.items():
        starts.append(used + sizes[kind] * np.arange(count))
        used += int(sizes[kind]) * count
    return Slots(starts[0], starts[1], starts[2] if sizes[layout.PAIR] else None), used


def found_slots(models: Records, matches: MatchColumns, find: FindSlot) -> Slots:
    """The slots of blocks that already live elsewhere. `find` is asked once for each."""
    names = list(map(str, matches.team_names))
    leagues = [find(league, "league", "") for league in matches.league_names]
    teams = [find(matches.league_of(team), "team", name) for team, name in enumerate(names)]
    pairs = None
    if models[0].blocks[layout.PAIR].half:
        pairs = np.zeros(len(matches.pairs.teams), np.int64)
        for pair, (first, second) in enumerate(matches.pairs.teams.tolist()):
            in_order = sorted((names[first], names[second]))
            slot = find(matches.league_of(first), "pair", json.encode(in_order).decode())
            pairs[pair] = slot if in_order[0] == names[first] else -slot
    return Slots(np.array(leagues, np.int64), np.array(teams, np.int64), pairs)


def write(spec: ModelSpec, matches: MatchColumns, slots: Slots) -> Floats:
    """The whole tape."""
    return next((tape for _, tape in pieces(spec, matches, slots, max(len(matches), 1))), np.empty(0))


def row_starts(spec: ModelSpec, matches: MatchColumns) -> Integers:
    """Where each row starts in the whole tape, and then the tape's length."""
    rows = np.arange(len(matches) + 1)
    members = 2 * rows if matches.lineups is None else matches.lineups.starts
    return rows * (layout.CONTEXTS + len(spec.columns)) + 2 * members


def pieces(spec: ModelSpec, matches: MatchColumns, slots: Slots, size: int) -> Iterator[tuple[slice, Floats]]:
    """The tape, `size` rows at a time. Each piece overwrites the one before."""
    fixed = layout.CONTEXTS + len(spec.columns)
    fields = dict(matches.fields)
    fields |= {
        layout.CONTEXTS + index: matches.context_values(name) for index, name in enumerate(spec.columns)
    }
    if matches.leagues is not None:
        fields[layout.LEAGUE_SLOT] = slots.leagues[matches.leagues]
    if slots.pairs is not None:
        fields[layout.PAIR_SLOT] = (
            np.sign(matches.pairs.numbers) * np.r_[0, slots.pairs][abs(matches.pairs.numbers)]
        )

    table = np.full((min(size, len(matches)), fixed + 4), math.nan)
    table[:, [layout.RETIRED, layout.SEASON, layout.PAIR_SLOT]] = 0
    table[:, [layout.LEAGUE_SLOT, layout.MEMBERS, fixed + 1, fixed + 3]] = slots.leagues[0], 2, 1, -1
    for start in range(0, len(matches), size):
        span = slice(start, min(start + size, len(matches)))
        rows = table[: span.stop - start]
        for position, values in fields.items():
            rows[:, position] = values[span]
        if matches.lineups is None:
            rows[:, fixed], rows[:, fixed + 2] = (
                slots.teams[matches.home[span]],
                slots.teams[matches.away[span]],
            )
            yield span, _read_only(rows.reshape(-1))
            continue
        starts, teams, weights = matches.lineups
        members = slice(starts[start], starts[span.stop])
        rows[:, layout.MEMBERS] = counts = np.diff(starts[start : span.stop + 1])
        sides = np.column_stack((slots.teams[teams[members]], weights[members])).reshape(-1)
        row_ends = fixed * np.arange(1, len(rows) + 1)
        yield span, _read_only(np.insert(rows[:, :fixed].reshape(-1), np.repeat(row_ends, 2 * counts), sides))


def _read_only(tape: Floats) -> Floats:
    """As a tape that is made of bytes is, so that numba compiles once for both."""
    tape.flags.writeable = False
    return tape


class Rated(NamedTuple):
    beliefs: Floats
    """For each match, the first fields of the belief from before it."""
    standings: Floats
    """For each team, after all the matches."""


def run(
    spec: ModelSpec,
    matches: MatchColumns,
    *,
    fields: int = layout.P_AWAY + 1,
    row_by_row: bool = False,
    rounded: bool = True,
) -> Rated:
    """Rates `matches` from the prior, keeping so many `fields` of each belief: by default the three chances.

    With `row_by_row`, a forecast also sees the earlier rows of its own time.
    """
    models = pack(spec)
    models["row_by_row"] = row_by_row
    slots, size = new_slots(models, matches)
    states, kept = np.zeros(size), np.empty((fields, len(matches)))
    cast = np.zeros(4 if matches.lineups is None else 2 * MAX_SIDE_SIZE + 2, layout.PARTICIPANT)
    beliefs = np.empty((ROWS_AT_ONCE, layout.BELIEF_SIZE))
    run_piece = rating.run.sized(len(matches))
    for span, tape in pieces(spec, matches, slots, ROWS_AT_ONCE):
        written = beliefs[: span.stop - span.start]
        run_piece(models, cast, states, tape, written, _NO_STANDINGS, states[:0], rounded)
        kept[:, span] = written[:, :fields].T
    standings = np.empty((len(slots.teams), layout.STANDING_SIZE))
    rating.read_standings.sized(1 + len(standings) // 50)(models, states, slots.teams, standings)
    return Rated(kept.T, standings)
