"""The latest changes, each encoded once as a Server-Sent Event, for every client to read from."""

import asyncio
import secrets
from typing import Final

from stream.events.outputs import encode

MAX_BYTES: Final = 16 * 2**20


def frame(event: str, data: object, event_id: str | None = None) -> bytes:
    head = f"id: {event_id}\nevent: {event}" if event_id else f"event: {event}"
    return b"%s\ndata: %s\n\n" % (head.encode(), encode(data))


class ChangeLog:
    """A reader's place in the log is a cursor: the number of changes made before it."""

    def __init__(self) -> None:
        self.start = 0
        self.end = 0
        self.grown = asyncio.Event()
        self._run = secrets.token_hex(4)  # so that an id from before a restart is not mistaken for ours
        self._frames: list[tuple[str, bytes]] = []
        self._bytes = 0

    def append(self, league: str, event: str, data: object) -> None:
        self.end += 1
        encoded = frame(event, data, self.event_id(self.end))
        self._frames.append((league, encoded))
        self._bytes += len(encoded)
        if self._bytes > MAX_BYTES:
            self._keep_last(len(self._frames) // 2)
        self.grown.set()

    def invalidate(self) -> None:
        """Puts every cursor out of reach, so that all readers start again from a snapshot."""
        self.end += 1
        self._keep_last(0)
        self.grown.set()

    def read(self, cursor: int, until: int, league: str | None) -> bytes:
        frames = self._frames[cursor - self.start : until - self.start]
        return b"".join(encoded for owner, encoded in frames if league is None or owner == league)

    def event_id(self, cursor: int) -> str:
        return f"{self._run}-{cursor}"

    def cursor(self, event_id: str) -> int:
        """Where a client left off, or a cursor out of reach if this log never gave out that id."""
        run, _, number = event_id.partition("-")
        ours = run == self._run and number.isdecimal() and len(number) < 20 and int(number) <= self.end
        return int(number) if ours else -1

    def _keep_last(self, count: int) -> None:
        self._frames = self._frames[len(self._frames) - count :]
        self._bytes = sum(len(encoded) for _, encoded in self._frames)
        self.start = self.end - count
