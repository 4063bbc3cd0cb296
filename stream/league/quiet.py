"""Runs a league for a caller who wants answers rather than a stream of records."""

import math
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from stream.events.inputs import Match
from stream.league.engine import BELIEF, NO_STANDINGS, Belief, Engine
from stream.league.entry import Entry
from stream.league.processor import Processor
from stream.league.table import rating_record
from stream.numerics import rating
from stream.numerics.layout import BELIEF_SIZE

_MOST_WAITING: Final = 4096
_read_belief: Final = BELIEF.unpack


class QuietLeague:
    """Results in order only join the journal, and are computed when something is next asked."""

    def __init__(self, processor: Processor, name: str) -> None:
        self.name = name
        self.league = processor.admit(name)
        self._journal = self.league.journal
        self._roster = self.league.roster
        self._processor = processor
        self._engine = self.league.engine
        self._waiting: list[Entry] = []
        self._unpublished = 0
        self._calls: dict[tuple[int, int], _Call] = {}

    def latest(self) -> float:
        """The time of the latest result."""
        journal = self._journal
        return journal.end[0] if journal.entries else 0.0

    @property
    def is_empty(self) -> bool:
        return not (self.league.matches or self.league.aliases)

    def knows(self, home: str, away: str) -> bool:
        """Whether these are two teams' own ids, which have therefore been checked before."""
        teams = self._roster.teams
        return home in teams and away in teams and home != away and not self.league.aliases

    def add(self, match: Match) -> None:
        entry = self.league.append_quietly(match)
        if entry is None:
            self.settle()
            self._processor.apply(match, 0, math.inf)
            self._processor.take()
            return
        self._waiting.append(entry)
        self._unpublished += 1
        if len(self._waiting) >= _MOST_WAITING:
            self._run_waiting()

    def belief(self, match: Match) -> Belief:
        """A forecast from the results so far, which changes nothing."""
        row, waiting = self._roster.row(match, False, False), self._waiting
        if len(waiting) > 1:
            self._run_waiting()
        # Forecast, learn, forecast, learn is the usual rhythm, so one call serves a result and a forecast.
        if not waiting:
            return (self._calls.get((0, len(row))) or self._new_call(b"", row)).forecast(row, None)
        result = waiting.pop()
        call = self._calls.get((len(result.row), len(row))) or self._new_call(result.row, row)
        return call.forecast(result.row + row, result)

    def settle(self) -> None:
        """Brings the league's table up to date, as if every result had been published."""
        if not self._unpublished:
            return
        self._run_waiting()
        league = self.league
        teams = list(
            self._engine.teams_in(self._engine.slots_of(self._journal.entries[-self._unpublished :]))
        )
        standings = self._engine.read_standings([league.roster.teams[team] for team in teams])
        table = league.publisher.table
        table.update(
            [rating_record(league.name, *standing, 0) for standing in zip(teams, standings, strict=True)]
        )
        self._unpublished = 0

    def _run_waiting(self) -> None:
        self._engine.run(self._waiting)
        self._waiting.clear()

    def _new_call(self, result: bytes, row: bytes) -> "_Call":
        call = self._calls[len(result), len(row)] = _Call(self._engine, result, row)
        return call


class _Call:
    """`rating.run` on a tape of one shape, in arrays that are kept from call to call."""

    def __init__(self, engine: Engine, result: bytes, row: bytes) -> None:
        self._engine = engine
        self._bytes = memoryview(bytearray(len(result) + len(row)))
        self._tape = np.frombuffer(self._bytes.toreadonly())
        self._beliefs = np.empty((2 if result else 1, BELIEF_SIZE))
        self._last = self._beliefs[-1].data
        self._saved = np.empty(engine.room_to_save(2, len(self._bytes)) if result else 0)
        self._run: Callable[..., int] = self._choose

    def forecast(self, tape: bytes, result: Entry | None) -> Belief:
        engine = self._engine
        self._bytes[:] = tape
        end = self._run(
            engine.models,
            engine.cast,
            engine.states,
            self._tape,
            self._beliefs,
            NO_STANDINGS,
            self._saved,
            True,
        )
        if end > 2 and result:
            result.undo = self._saved[2:end].tobytes()
        return _read_belief(self._last)

    def _choose(self, *arguments: Any) -> int:
        run = rating.run.sized(len(self._beliefs))
        if run is not rating.run.interpreted:
            run = self._run = rating.run.bound(*arguments)
        return run(*arguments)
