"""Keeps what results overwrite, so that they can be taken back.

A league's results fall into stretches of `STRETCH`, and a block is saved only before its first result in
each. So going back means going to the start of a stretch, and a league of few teams saves little.

A block that may be saved has one more number after its two halves: the stretch in which it last was.
"""

from typing import Final

from stream.numerics.blocks import copy
from stream.numerics.jit import EntryPoint, inlined
from stream.numerics.layout import MATCHES, Floats, Record, Records

STRETCH: Final = 128
HEADING: Final = 2
"""A saved block starts with its slot and its size. A negative size stands for that many zeros."""


@inlined
def save(model: Record, states: Floats, cast: Records, count: int, undo: Floats, end: int) -> int:
    """Adds at `end` those of a result's blocks that are not yet saved. Returns the new end."""
    stretch = 1 + int(states[cast[count - 1].slot + MATCHES]) // STRETCH
    for index in range(count):
        slot, size = cast[index].slot, 2 * model.blocks[cast[index].kind].half + 1
        if states[slot + size - 1] != stretch:
            has_played = states[slot + MATCHES] > 0
            undo[end], undo[end + 1] = slot, size if has_played else -size
            end += HEADING
            if has_played:
                copy(states, slot, undo, end, size)
                end += size
            states[slot + size - 1] = stretch
    return end


@EntryPoint
def restore(states: Floats, undo: Floats) -> None:
    """Writes back saved blocks, which come latest first."""
    start = 0
    while start < len(undo):
        slot, size = int(undo[start]), int(undo[start + 1])
        start += HEADING
        if size > 0:
            copy(undo, start, states, slot, size)
            start += size
        for index in range(-size):
            states[slot + index] = 0.0
