"""A league's latest results in the order they count, which can be taken back and run again."""

from bisect import bisect_left, insort
from collections.abc import Sequence
from math import inf
from typing import Final

from stream.league.engine import Belief
from stream.league.entry import Entry, Place, entry_place
from stream.league.roster import Roster
from stream.numerics.layout import MATCHES
from stream.numerics.undo import STRETCH

_NOWHERE: Final = (-inf, "")
_FEW: Final = 8


def slack(size: int) -> int:
    """How far past its size a bounded collection may grow, so that trimming it is rare."""
    return min(size // 16, 4096)


class Journal:
    def __init__(self, roster: Roster, size: int) -> None:
        self._roster = roster
        self._engine = roster.engine
        self._size = size
        self.capacity = size + slack(size)
        self.entries: list[Entry] = []
        self.end: Place = _NOWHERE
        """The place of the latest entry."""
        self.horizon: Place | None = None
        """The place of the latest result that has left the journal."""

    def rewrite(
        self, since: Place, removed: Sequence[Entry], added: Sequence[Entry], forecasts: Sequence[Entry]
    ) -> list[Belief]:
        """Changes the results after `since`, which `rewind` took back, and runs them again.

        Returns a belief for each of `forecasts`, as of its own place. Any that is rated is among `added`.
        """
        start = bisect_left(self.entries, since, key=entry_place)
        tail = _edited(self.entries[start:], removed, added)
        self.entries[start:] = tail
        self._find_end()
        tail = _edited(tail, (), [entry for entry in forecasts if not entry.rated])
        positions = [bisect_left(tail, entry_place(entry), key=entry_place) for entry in forecasts]
        return self._engine.rerun(tail, positions)

    def rewind(self, since: Place) -> set[int]:
        """Puts the engine back to before the results from `since` on. Returns the slots that changed."""
        engine, entries = self._engine, self.entries
        kept = bisect_left(entries, since, key=entry_place)
        if kept == len(entries):
            return set()
        retired = int(engine.states[self._roster.slot + MATCHES]) - len(entries)
        start = kept - (retired + kept) % STRETCH
        if start < 0:
            engine.reset(self._roster.slots, entries)
        else:
            engine.rewind(entries[start:])
        engine.rerun(entries[max(start, 0) : kept])
        slots = set(engine.slots_of(entries[kept:]))
        if engine.changed is not None:
            engine.changed |= slots
        return slots

    def run_restored(self) -> None:
        """Rates entries that were added in any order, from the base state."""
        self.entries.sort(key=entry_place)
        self._find_end()
        self._engine.rerun(self.entries)

    def _find_end(self) -> None:
        self.end = entry_place(self.entries[-1]) if self.entries else _NOWHERE

    def trim(self) -> tuple[list[Entry], list[int]]:
        """Lets go of the oldest results. Returns them, and the slots whose base state changed."""
        oldest = self.entries[: -self._size]
        del self.entries[: -self._size]
        self.horizon = entry_place(oldest[-1])
        self._engine.retire(oldest)
        return oldest, self._engine.slots_of(oldest)


def _edited(entries: list[Entry], removed: Sequence[Entry], added: Sequence[Entry]) -> list[Entry]:
    if len(removed) + len(added) > _FEW:
        gone = set(map(id, removed))
        return sorted([entry for entry in entries if id(entry) not in gone] + list(added), key=entry_place)
    for entry in removed:
        del entries[bisect_left(entries, entry_place(entry), key=entry_place)]
    for entry in added:
        insort(entries, entry, key=entry_place)
    return entries
