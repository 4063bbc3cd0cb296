"""The batches that wait for one partition."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Final

from stream.service.progress import Batch
from stream.service.replica import Interrupted

RECORDS_AT_ONCE: Final = 5_000
"""Enough to spread the cost of a transaction, and few enough that other partitions hardly wait."""
MAX_RECORDS: Final = 8 * RECORDS_AT_ONCE
MAX_FETCHES: Final = 128


class Inbox:
    """Holds an unbroken run of the log. When full, it stops fetches for its own partition only."""

    def __init__(self, offset: int, follow: Callable[[int | None], None]) -> None:
        self._follow = follow
        self._batches: deque[Batch] = deque()
        self._end = offset
        self._full = self._lost = self._closed = False
        self._changed = asyncio.Event()
        self.waiting = 0
        """Offsets, since counting a batch's records would unpack them."""
        follow(offset)

    def put(self, batch: Batch | None) -> None:
        if batch is None:
            self._lost = True
        elif batch.start > self._end:
            if not self._full:
                self._follow(self._end)
        elif batch.end > self._end:
            self._batches.append(batch)
            self._end = batch.end
            self.waiting += batch.end - batch.start
            if not self._full and self._fill() > 1:
                self._full = True
                self._follow(None)
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def wait(self) -> bool:
        """True once there is a batch to take, and False once closed."""
        while not (self._batches or self._lost or self._closed):
            self._changed.clear()
            await self._changed.wait()
        if self._lost:
            raise Interrupted("the log no longer has the next offset")
        return not self._closed

    def take(self) -> Batch:
        first = self._batches.popleft()
        records, end = list(first.records), first.end
        while self._batches and self._batches[0].start == end and len(records) < RECORDS_AT_ONCE:
            following = self._batches.popleft()
            records += following.records
            end = following.end
        if len(records) > RECORDS_AT_ONCE:
            rest = Batch(records[RECORDS_AT_ONCE].offset, end, records[RECORDS_AT_ONCE:])
            self._batches.appendleft(rest)
            records, end = records[:RECORDS_AT_ONCE], rest.start
        self.waiting -= end - first.start
        if self._full and self._fill() < 0.5:
            self._full = False
            self._follow(self._end)
        return Batch(first.start, end, records)

    def _fill(self) -> float:
        return max(self.waiting / MAX_RECORDS, len(self._batches) / MAX_FETCHES)
