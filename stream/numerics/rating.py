"""The loop that every forecast and rating comes from."""

import math
from typing import Final

from stream.numerics import blocks, elo, filtering, skills, tallies, undo
from stream.numerics.jit import EntryPoint, helper, inlined
from stream.numerics.layout import (
    ELO,
    EXPECTED_AWAY,
    MARGIN,
    MATCHES,
    MEMBERS,
    OUTCOME,
    P_AWAY,
    P_DRAW,
    P_HOME,
    TIME,
    UPDATED,
    Floats,
    Integers,
    Record,
    Records,
)

CHANCE_STEPS: Final = 1e6
POINT_STEPS: Final = 100.0
_SEEN_SLOTS: Final = 1021


@EntryPoint
def run(
    models: Records,
    cast: Records,
    states: Floats,
    tape: Floats,
    beliefs: Floats,
    standings: Floats,
    saved: Floats,
    round_beliefs: bool,
) -> int:
    """Forecasts each row of `tape` in turn, and learns from those that have an outcome.

    `models` holds the one model, and `cast` is scratch space. `beliefs` gets each row's forecast, and
    `standings` a line for each member of each result. `saved` gets a number for each row, which is where
    the blocks that it saved for `undo` end, and then those blocks. Returns where the last ends.
    Empty `standings` and `saved` are not written.
    """
    model = models[0]
    start, written, end = 0, 0, len(beliefs)
    for position in range(len(beliefs)):
        row, belief = tape[start:], beliefs[position]
        start += blocks.row_size(model, row)
        count = blocks.enlist(model, row, cast)
        for index in range(count):
            cast[index].seen = blocks.visible(model, states, cast[index], row[TIME])
        league = cast[count - 1].seen
        draws = tallies.draw_factor(model, states, league)
        if model.family == ELO:
            elo.forecast(model, states, row, cast, league, draws, belief)
        else:
            filtering.forecast(model, states, row, cast, count, draws, belief)
        log_odds = tallies.calibrate(model, states, league, row, belief)

        if not math.isnan(row[OUTCOME]):
            if len(saved):
                end = undo.save(model, states, cast, count, saved, end)
            for index in range(count):
                blocks.prepare(states, cast[index].slot, model.blocks[cast[index].kind].half, row[TIME])
            tallies.learn(model, states, cast[count - 1].slot, row, belief, log_odds, draws)
            if model.family == ELO:
                elo.update(model, states, row, cast, cast[count - 1].slot, draws)
            else:
                filtering.update(model, states, row, cast, count, draws)
            for index in range(count):
                blocks.stamp(states, cast[index].slot, row)
            if len(standings):
                for index in range(int(row[MEMBERS])):
                    _write_standing(model, states, cast[index].slot, standings[written])
                    written += 1
        if round_beliefs:
            round_belief(belief)
        if len(saved):
            saved[position] = end
    return end


@EntryPoint
def list_slots(models: Records, cast: Records, tape: Floats, slots: Integers) -> int:
    """Writes the slot of every block that the results on `tape` change, and returns how many.

    Most repeats are dropped. `slots` has room for half the length of `tape`.
    """
    model = models[0]
    start = written = 0
    while start < len(tape):
        row = tape[start:]
        start += blocks.row_size(model, row)
        if not math.isnan(row[OUTCOME]):
            for index in range(blocks.enlist(model, row, cast)):
                slots[written] = cast[index].slot
                written += 1
    return _drop_repeats(slots, written)


@inlined
def _drop_repeats(slots: Integers, count: int) -> int:
    """Uses the spare end of `slots` as a table of those seen."""
    size, kept = min(len(slots) - count, _SEEN_SLOTS), 0
    for index in range(size):
        slots[count + index] = 0
    for index in range(count):
        slot = slots[index]
        if slots[count + slot % size] != slot:
            slots[count + slot % size] = slots[kept] = slot
            kept += 1
    return kept


@EntryPoint
def read_standings(models: Records, states: Floats, slots: Integers, standings: Floats) -> None:
    for index in range(len(slots)):
        _write_standing(models[0], states, slots[index], standings[index])


@helper
def _write_standing(model: Record, states: Floats, slot: int, standing: Floats) -> None:
    if model.family == ELO:
        mean, standing[1] = elo.skill(model, states, slot), math.nan
    else:
        mean, sd = skills.skill(model, states, slot)
        standing[1] = rounded(model.rating_scale * sd, POINT_STEPS)
    standing[0] = rounded(model.initial_rating + model.rating_scale * mean, POINT_STEPS)
    standing[2], standing[3] = states[slot + MATCHES], states[slot + UPDATED]


@helper
def round_belief(belief: Floats) -> None:
    """Rounds chances so that they still sum to 1, and scores to hundredths."""
    home, away = rounded(belief[P_HOME], CHANCE_STEPS), rounded(belief[P_AWAY], CHANCE_STEPS)
    draw = rounded(1 - home - away, CHANCE_STEPS)
    if draw < 0 or belief[P_DRAW] == 0:
        draw, away = 0.0, rounded(1 - home, CHANCE_STEPS)
    belief[P_HOME], belief[P_DRAW], belief[P_AWAY] = home, draw, away
    for index in range(MARGIN, EXPECTED_AWAY + 1):
        belief[index] = rounded(belief[index], POINT_STEPS)


@inlined
def rounded(value: float, steps: float) -> float:
    return math.floor(value * steps + 0.5) / steps if abs(value) < 1e12 else value
