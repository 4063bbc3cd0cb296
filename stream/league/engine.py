"""Runs one model for all the leagues that use it, so that a batch is one compiled call."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Final, Literal, TypeAlias

import numpy as np
from msgspec import Struct

from stream.events import limits
from stream.events.inputs import Match
from stream.models.config import fingerprint
from stream.models.parameters import KINDS, pack
from stream.models.rows import RowEncoder
from stream.models.spec import Elo, ModelSpec
from stream.numerics import layout, rating
from stream.numerics.layout import Floats

Belief: TypeAlias = list[float]
"""A forecast, indexed by `layout.P_HOME` and the rest."""
Standing: TypeAlias = list[float]
"""Rating, sd (NaN for Elo), matches, and the time of the latest."""
Kind: TypeAlias = Literal["team", "pair", "league"]

UNKNOWN_SLOT: Final = 1
"""Stands in for a team or pair that has never played. It is never written."""
_ROWS_AT_ONCE: Final = 512  # Few enough that their rows and undo stay in the processor's cache
NO_STANDINGS: Final = np.empty((0, layout.STANDING_SIZE))
_NO_UNDO: Final = np.empty(0)


class Entry(Struct, gc=False):
    """The standing snapshot of a match."""

    match: Match
    row: bytes
    rated: bool
    followed: bool = False
    """A forecast was published before the match began, and is its `prematch`."""
    undo: bytes = b""
    """The state that the result overwrote."""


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
        self._halves = {kind: int(self.models[0].blocks[tag].half) for kind, tag in KINDS.items()}
        self.has_pairs = self._halves["pair"] > 0
        self._used = UNKNOWN_SLOT + 2 * max(self._halves.values())
        self.states = np.zeros(64 * self._used)
        self._base = np.zeros(0)
        self.blocks: dict[int, Block] = {}
        self._free: dict[str, list[int]] = {kind: [] for kind in KINDS}
        self.changed: set[int] | None = None
        """The slots written since this was last emptied; None while nobody asks."""

        self.queue: list[Entry] = []
        self.beliefs: Iterator[Belief] = iter(())
        self.standings: Iterator[tuple[float, float | None, int]] = iter(())
        """Rating, sd and matches."""

    def allocate(self, block: Block) -> int:
        if self._free[block.kind]:
            slot = self._free[block.kind].pop()
        else:
            slot = self._used
            self._used += 2 * self._halves[block.kind]
            if self._used > len(self.states):
                self.states = _grown(self.states, 2 * self._used)
        self.blocks[slot] = block
        return slot

    def release(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self.states[self.span(slot)] = self._base[self.span(slot)] = 0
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
        return slice(slot, slot + 2 * self._halves[self.blocks[slot].kind])

    def run_queue(self) -> None:
        """Runs the queued entries, and leaves what came of them in `beliefs` and `standings`, in order."""
        beliefs, standings = self.run(self.queue, with_standings=True)
        self.beliefs = iter(beliefs.tolist())
        sds = repeat(None) if isinstance(self.spec, Elo) else standings[:, 1].tolist()
        self.standings = zip(standings[:, 0].tolist(), sds, map(int, standings[:, 2].tolist()), strict=False)
        self.queue.clear()

    def run(self, entries: Sequence[Entry], *, with_standings: bool = False) -> tuple[Floats, Floats]:
        """Forecasts each entry and learns from the rated ones, which get their `undo`."""
        tape = _tape(entries)
        results = [entry for entry in entries if entry.rated]
        shared, team = self._halves["league"] + self._halves["pair"], self._halves["team"]
        members = self.encoder.member_count(len(entries), tape.nbytes)
        beliefs = np.empty((len(entries), layout.BELIEF_SIZE))
        standings = np.zeros((members, layout.STANDING_SIZE)) if with_standings else NO_STANDINGS
        undo = np.empty(len(results) * shared + members * team)
        rating.run.sized(len(entries))(
            self.models, self.cast, self.states, tape, beliefs, standings, undo, True
        )

        saved, start = undo.tobytes(), 0
        usual = 8 * (shared + 2 * team) if members == 2 * len(entries) else 0
        for entry in results:
            entry.undo = saved[start : (start := start + (usual or self.undo_size(entry.row)))]
        if self.changed is not None:
            self.changed.update(self._slots(tape))
        return beliefs, standings

    def undo_size(self, row: bytes) -> int:
        halves = self._halves
        return 8 * (
            halves["league"] + halves["pair"] + halves["team"] * self.encoder.member_count(1, len(row))
        )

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

    def rewind(self, results: Sequence[Entry]) -> set[int]:
        """Takes back a league's latest `results`, and returns the slots that changed."""
        slots: set[int] = set()
        for end in range(len(results), 0, -_ROWS_AT_ONCE):
            latest_first = results[max(end - _ROWS_AT_ONCE, 0) : end][::-1]
            tape, undo = _tape(latest_first), np.frombuffer(b"".join([entry.undo for entry in latest_first]))
            rating.rewind.sized(len(latest_first))(self.models, self.cast, self.states, tape, undo)
            slots.update(self._slots(tape))
        if self.changed is not None:
            self.changed |= slots
        return slots

    def retire(self, results: Sequence[Entry]) -> list[int]:
        """Folds a league's oldest `results` into `base`, and returns the slots that changed there."""
        self.run_without_undo(results, self.base)
        return self._slots(_tape(results))

    def run_without_undo(self, results: Sequence[Entry], states: Floats) -> None:
        beliefs = np.empty((_ROWS_AT_ONCE, layout.BELIEF_SIZE))
        for start in range(0, len(results), _ROWS_AT_ONCE):
            some = results[start : start + _ROWS_AT_ONCE]
            run = rating.run.sized(len(some))
            run(
                self.models,
                self.cast,
                states,
                _tape(some),
                beliefs[: len(some)],
                NO_STANDINGS,
                _NO_UNDO,
                False,
            )

    def reset(self, slots: Iterable[int]) -> None:
        """Puts blocks back to their base state."""
        base = self.base
        for span in map(self.span, slots):
            self.states[span] = base[span]

    def read_standings(self, slots: Sequence[int]) -> list[Standing]:
        standings = np.empty((len(slots), layout.STANDING_SIZE))
        read = rating.read_standings.sized(1 + len(slots) // 50)
        read(self.models, self.states, np.array(slots, np.int64), standings)
        listed: list[Standing] = standings.tolist()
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
