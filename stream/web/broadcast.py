"""The Server-Sent Events stream.

Clients have no queues. Each holds a cursor into the shared change log, so a slow one costs only its
socket's buffer, and clients at the same cursor share the same bytes.
"""

import asyncio
import heapq
import time
from contextlib import suppress
from http import HTTPStatus
from operator import attrgetter
from typing import Final

from aiohttp import web

from stream.web.changes import frame
from stream.web.model import ReadModel
from stream.web.refusal import Refusal
from stream.web.resources import Snapshot

MAX_CLIENTS: Final = 5_000
SNAPSHOT_LEAGUES: Final = 20
STATUS_SECONDS: Final = 2.0
STALL_SECONDS: Final = 15.0

_WRITE_BYTES: Final = 65_536
_CHANGES_A_READ: Final = 200
# A socket write costs the same for one change as for ten, so changes gather for longer as clients come.
_PAUSE_A_CLIENT: Final = 40e-6
_SHORTEST_PAUSE: Final = 0.01
_HEADERS: Final = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}


class Broadcast:
    def __init__(self, model: ReadModel) -> None:
        self.clients: set[asyncio.Transport] = set()
        self._model = model
        self._log = model.changes
        self._tick = asyncio.Event()
        self._released = 0
        self._beats = 0
        self._reads: dict[tuple[int, str | None], tuple[bytes, int]] = {}

    async def run(self) -> None:
        """Wakes the clients when there are changes, or when a status event is due."""
        beat_at = 0.0
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(beat_at - time.monotonic()):
                    await self._log.grown.wait()
            self._log.grown.clear()
            if time.monotonic() >= beat_at:
                beat_at = time.monotonic() + STATUS_SECONDS
                self._beats += 1
            self._released = self._log.end
            self._reads.clear()
            self._tick.set()
            self._tick = asyncio.Event()
            await asyncio.sleep(max(_SHORTEST_PAUSE, _PAUSE_A_CLIENT * len(self.clients)))

    async def serve(self, request: web.Request, league: str | None) -> web.StreamResponse:
        if len(self.clients) >= MAX_CLIENTS:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"the stream is full, at {MAX_CLIENTS:,} clients")
        response = web.StreamResponse(headers=_HEADERS)
        if (transport := request.transport) is None:
            return response
        self.clients.add(transport)
        try:
            await response.prepare(request)
            await _send(response, b"retry: 1000\n\n")
            await self._follow(response, self._log.cursor(request.headers.get("Last-Event-ID", "")), league)
        except (TimeoutError, ConnectionError):
            transport.abort()
        finally:
            self.clients.discard(transport)
        return response

    def close(self) -> None:
        for transport in list(self.clients):
            transport.abort()

    async def _follow(self, response: web.StreamResponse, cursor: int, league: str | None) -> None:
        beats = -1
        while True:
            if self._model.loaded and cursor < max(self._released, self._log.start):
                data, cursor = self._read(cursor, league)
                await _send(response, data)
            elif beats == self._beats:
                await self._tick.wait()
                continue
            if beats != self._beats:
                beats = self._beats
                await _send(response, frame("status", self._model.status(league)))

    def _read(self, cursor: int, league: str | None) -> tuple[bytes, int]:
        """What a client at `cursor` is sent next, and where that leaves it."""
        key = (cursor if cursor >= self._log.start else -1, league)
        if key not in self._reads or self._reads[key][1] < self._log.start:
            if cursor < self._log.start:
                self._reads[key] = self._snapshot(league), self._log.end
            else:
                until = min(self._released, cursor + _CHANGES_A_READ)
                self._reads[key] = self._log.read(cursor, until, league), until
        return self._reads[key]

    def _snapshot(self, league: str | None) -> bytes:
        if league is None:
            boards = heapq.nlargest(SNAPSHOT_LEAGUES, self._model.boards.values(), attrgetter("updated_at"))
            snapshot = Snapshot([board.overview(curves=False) for board in boards])
        else:
            snapshot = Snapshot([self._model.board(league).overview()])
        return frame("snapshot", snapshot, self._log.event_id(self._log.end))


async def _send(response: web.StreamResponse, data: bytes) -> None:
    # A write waits while the socket's buffer is full, so slices bound what a stalled client holds.
    for start in range(0, len(data), _WRITE_BYTES):
        async with asyncio.timeout(STALL_SECONDS):
            await response.write(data[start : start + _WRITE_BYTES])
