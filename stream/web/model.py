"""The read model: everything that the API serves from memory."""

import time
from collections.abc import Callable, Iterable

from stream.events.outputs import Forecast, Output, Rating, Rejected
from stream.web.board import Board
from stream.web.changes import ChangeLog
from stream.web.resources import Connection, LeagueSummary, Status


class ReadModel:
    def __init__(self) -> None:
        self.boards: dict[str, Board] = {}
        self.changes = ChangeLog()
        self.loaded = False
        """False while earlier records are being read, when the boards would show the past as current."""
        self.problem: str | None = None
        """Why records are not arriving, if the source knows."""
        self.listener: Callable[[Output], object] | None = None
        """Hears each record that arrives after loading."""
        self._updated_at = 0.0

    def apply(self, outputs: Iterable[Output], written_at: float) -> None:
        for output in outputs:
            if self.listener and self.loaded:
                self.listener(output)
            if isinstance(output, Rejected):
                continue
            league = output.league
            board = self.boards.get(league) or self.boards.setdefault(league, Board(league))
            board.updated_at = max(board.updated_at, written_at)
            self._updated_at = max(self._updated_at, written_at)
            change: tuple[str, object]
            if isinstance(output, Forecast):
                board.add_forecast(output)
                change = "forecast", output
            elif isinstance(output, Rating):
                change = "rating", board.add_rating(output)
            else:
                board.alerts.put(output.alert_id, output)
                change = "alert", output
            if self.loaded:
                self.changes.append(league, *change)

    def start_loading(self) -> None:
        self.loaded = False
        self.boards = {}

    def finish_loading(self) -> None:
        self.loaded = True
        self.changes.invalidate()

    def board(self, league: str) -> Board:
        """A league's board, which is empty if nothing has been heard of it."""
        return self.boards.get(league) or Board(league)

    def summaries(self) -> list[LeagueSummary]:
        return [self.boards[league].summary() for league in sorted(self.boards)]

    def status(self, league: str | None = None) -> Status:
        updated_at = self._updated_at if league is None else self.board(league).updated_at
        age = round(max(0.0, time.time() - updated_at), 1) if updated_at else None
        connection: Connection = "disconnected" if self.problem else "connected" if self.loaded else "loading"
        return Status(connection, self.problem, age, len(self.boards))
