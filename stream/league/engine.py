"""Runs one model for all the leagues that use it, so that a batch is one compiled call."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, Literal, TypeAlias

import numpy as np
from msgspec import Struct

from stream.events import limits
from stream.league.entry import Entry
from stream.models.config import fingerprint
from stream.models.parameters import KINDS, pack
from stream.models.rows import RowEncoder
from stream.models.spec import ModelSpec
from stream.numerics import layout, rating, undo
from stream.numerics.layout import Floats

Belief: TypeAlias = Sequence[float]
"""A forecast, indexed by `layout.P_HOME` and the rest."""
Standing: TypeAlias = Sequence[float]
"""Rating, sd (NaN for Elo), matches, and the time of the latest."""
Kind: TypeAlias = Literal["team", "pair", "league"]

BELIEF: Final = struct.Struct(f"{layout.BELIEF_SIZE}d")
_STANDING: Final = struct.Struct(f"{layout.STANDING_SIZE - 1}d8x")  # Its time is the match's

UNKNOWN_SLOT: Final = 1
"""Stands in for a team or pair that has never played. It is never written."""
_ROWS_AT_ONCE: Final = 512  # Few enough that their rows stay in the processor's cache
NO_STANDINGS: Final = np.empty((0, layout.STANDING_SIZE))
_NOT_SAVED: Final = np.empty(0)


class Block(Struct, frozen=True, gc=False):
    league: str
    kind: Kind
    name: str


class Engine:
    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.fingerprint = fingerprint(spec)
        self.context_fields = frozenset(column.field for column in spec.columns)
        self.encoder = RowEncoder(spec)
        self.models = pack(spec)
        self.cast = np.zeros(2 * limits.MAX_SIDE_SIZE + 2, layout.PARTICIPANT)
        self._sizes = {kind: 2 * int(self.models[0].blocks[tag].half) + 1 for kind, tag in KINDS.items()}
        self.has_pairs = self._sizes["pair"] > 1
        self._used = UNKNOWN_SLOT + max(self._sizes.values())
        self.states = np.zeros(64 * self._used)
        self._base = np.zeros(0)
        self.blocks: dict[int, Block] = {}
        self._free: dict[str, list[int]] = {kind: [] for kind in KINDS}
        self.changed: set[int] | None = None
        """The slots written since this was last emptied; None while nobody asks."""

        self.queue: list[Entry] = []
        self.beliefs: Iterator[Belief] = iter(())
        self.standings: Iterator[Standing] = iter(())

    def allocate(self, block: Block) -> int:
        if self._free[block.kind]:
            slot = self._free[block.kind].pop()
        else:
            slot = self._used
            self._used += self._sizes[block.kind]
            if self._used > len(self.states):
                self.states = _grown(self.states, 2 * self._used)
        self.blocks[slot] = block
        return slot

    def release(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self.states[self._with_stretch(slot)] = self._base[self.span(slot)] = 0
            self._free[self.blocks.pop(slot).kind].append(slot)
            if self.changed is not None:
                self.changed.discard(slot)

    def take_changed(self, most: int | None) -> list[int]:
        if self.changed is None:
            self.changed = set(self.blocks)
        count = len(self.changed) if most is None else min(most, len(self.changed))
        return [self.changed.pop() for _ in range(count)]

    @property
    def base(self) -> Floats:
        """Every block as it was after the results that have left their journal."""
        if len(self._base) < self._used:
            self._base = _grown(self._base, len(self.states))
        return self._base

    def span(self, slot: int) -> slice:
        """A block's two halves."""
        return slice(slot, slot + self._sizes[self.blocks[slot].kind] - 1)

    def _with_stretch(self, slot: int) -> slice:
        return slice(slot, self.span(slot).stop + 1)

    def run_queue(self) -> None:
        """Runs the queued entries, and leaves what came of them in `beliefs` and `standings`, in order."""
        beliefs, standings = self.run(self.queue, with_standings=True)
        self.beliefs, self.standings = (
            BELIEF.iter_unpack(beliefs.data),
            _STANDING.iter_unpack(standings.data),
        )
        self.queue.clear()

    def run(self, entries: Sequence[Entry], *, with_standings: bool = False) -> tuple[Floats, Floats]:
        """Forecasts each entry and learns from the rated ones, which get their `undo`."""
        tape, rows = _tape(entries), len(entries)
        members = self.encoder.member_count(rows, tape.nbytes)
        beliefs = np.empty((rows, layout.BELIEF_SIZE))
        standings = np.empty((members, layout.STANDING_SIZE)) if with_standings else NO_STANDINGS
        saved = np.empty(self.room_to_save(rows, tape.nbytes))
        run = rating.run.sized(rows)
        if (used := run(self.models, self.cast, self.states, tape, beliefs, standings, saved, True)) > rows:
            blocks, start = saved[:used].tobytes(), 8 * rows
            for entry, end in zip(entries, (8 * saved[:rows]).astype(np.int64).tolist(), strict=True):
                if end != start:
                    entry.undo = blocks[start : (start := end)]
        if self.changed is not None:
            self.changed.update(self._slots(tape))
        return beliefs, standings

    def room_to_save(self, rows: int, size: int) -> int:
        """The most that `rating.run` can write to `saved`, for rows that take `size` bytes."""
        sizes = self._sizes
        shared = 1 + sizes["league"] + sizes["pair"] + 2 * undo.HEADING
        return rows * shared + self.encoder.member_count(rows, size) * (sizes["team"] + undo.HEADING)

    def rerun(self, entries: Sequence[Entry], wanted: Sequence[int] = ()) -> list[Belief]:
        """`run` a little at a time, returning only the beliefs at the `wanted` positions."""
        found: dict[int, Belief] = {}
        waiting = sorted(wanted, reverse=True)
        for start in range(0, len(entries), _ROWS_AT_ONCE):
            beliefs, _ = self.run(entries[start : start + _ROWS_AT_ONCE])
            while waiting and waiting[-1] < start + len(beliefs):
                position = waiting.pop()
                found[position] = beliefs[position - start].tolist()
        return [found[position] for position in wanted]

    def rewind(self, results: Sequence[Entry]) -> None:
        """Takes back a league's latest `results`, of which the first begins a stretch."""
        savers = [entry for entry in reversed(results) if entry.undo]
        saved = np.frombuffer(b"".join([entry.undo for entry in savers]))
        undo.restore.sized(len(savers) / 20)(self.states, saved)
        for entry in savers:
            entry.undo = b""

    def reset(self, slots: Iterable[int], results: Iterable[Entry]) -> None:
        """Takes back all of a league's `results`, by putting its blocks in their base state."""
        base = self.base
        for span in map(self._with_stretch, slots):
            self.states[span] = base[span]
        for entry in results:
            entry.undo = b""

    def retire(self, results: Sequence[Entry]) -> None:
        """Folds a league's oldest `results` into `base`."""
        self.run_for_good(self.base, _tape(results), len(results))

    def run_for_good(self, states: Floats, tape: Floats, rows: int) -> None:
        """Learns from results that will never be taken back."""
        beliefs = np.empty((rows, layout.BELIEF_SIZE))
        rating.run.sized(rows)(self.models, self.cast, states, tape, beliefs, NO_STANDINGS, _NOT_SAVED, False)

    def slots_of(self, results: Sequence[Entry]) -> list[int]:
        """The blocks that `results` change, some more than once."""
        return self._slots(_tape(results)) if results else []

    def teams_in(self, slots: Iterable[int]) -> set[str]:
        return {block.name for block in map(self.blocks.__getitem__, slots) if block.kind == "team"}

    def read_standings(self, slots: Sequence[int]) -> Sequence[Standing]:
        standings = np.empty((len(slots), layout.STANDING_SIZE))
        read = rating.read_standings.sized(1 + len(slots) // 10)
        read(self.models, self.states, np.array(slots, np.int64), standings)
        listed: list[list[float]] = standings.tolist()
        return listed

    def _slots(self, tape: Floats) -> list[int]:
        slots = np.empty(len(tape) // 2, np.int64)
        count = rating.list_slots.sized(1 + len(tape) // 500)(self.models, self.cast, tape, slots)
        listed: list[int] = slots[:count].tolist()
        return listed


def _tape(entries: Sequence[Entry]) -> Floats:
    return np.frombuffer(b"".join([entry.row for entry in entries]))


def _grown(states: Floats, size: int) -> Floats:
    grown = np.zeros(size)
    grown[: len(states)] = states
    return grown
