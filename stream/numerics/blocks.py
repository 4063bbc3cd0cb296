"""Finds the blocks that a match involves, and keeps the two halves of each."""

from stream.numerics.jit import inlined
from stream.numerics.layout import (
    BORN,
    CONTEXTS,
    LAST_SEASON,
    LEAGUE,
    LEAGUE_SLOT,
    MATCHES,
    MEMBERS,
    PAIR,
    PAIR_SLOT,
    SEASON,
    TEAM,
    TIME,
    UPDATED,
    Floats,
    Record,
    Records,
)


@inlined
def row_size(model: Record, row: Floats) -> int:
    size: int = CONTEXTS + model.context_count + 2 * int(row[MEMBERS])
    return size


@inlined
def enlist(model: Record, row: Floats, cast: Records) -> int:
    """Fills `cast` with the teams, then the pair if any, and last the league. Returns how many."""
    count = int(row[MEMBERS])
    members = CONTEXTS + model.context_count
    for index in range(count):
        _enlist(cast[index], TEAM, row[members + 2 * index], row[members + 2 * index + 1])
    pair = row[PAIR_SLOT]
    if pair != 0:
        _enlist(cast[count], PAIR, abs(pair), 1.0 if pair > 0 else -1.0)
        count += 1
    _enlist(cast[count], LEAGUE, row[LEAGUE_SLOT], 1.0)
    return count + 1


@inlined
def _enlist(participant: Record, kind: int, slot: float, weight: float) -> None:
    participant.kind = kind
    participant.slot = int(slot)
    participant.weight = weight


@inlined
def visible(model: Record, states: Floats, participant: Record, time: float) -> int:
    """Where the half starts that a forecast for `time` may see."""
    slot: int = participant.slot
    if states[slot + UPDATED] >= time and not model.row_by_row:
        slot += model.blocks[participant.kind].half
    return slot


@inlined
def season_changed(states: Floats, half: int, row: Floats) -> bool:
    last = states[half + LAST_SEASON]
    return bool(row[SEASON] != 0 and last != 0 and last != row[SEASON])


@inlined
def copy(source: Floats, start: int, target: Floats, target_start: int, size: int) -> None:
    for index in range(size):
        target[target_start + index] = source[start + index]


@inlined
def prepare(states: Floats, slot: int, half: int, time: float) -> None:
    """Readies a block for a result. Before its first at this time, its state becomes the earlier half."""
    if states[slot + MATCHES] == 0 or states[slot + UPDATED] != time:
        copy(states, slot, states, slot + half, half)


@inlined
def stamp(states: Floats, slot: int, row: Floats) -> None:
    if states[slot + MATCHES] == 0:
        states[slot + BORN] = row[TIME]
    states[slot + UPDATED] = row[TIME]
    states[slot + MATCHES] += 1
    if row[SEASON] != 0:
        states[slot + LAST_SEASON] = row[SEASON]
