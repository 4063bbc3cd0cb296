"""Holds a large upload back to the workers' speed, so that live events never queue behind much of it."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Final

from aiokafka import AIOKafkaConsumer

from stream.service import formats
from stream.service.deployment import Deployment
from stream.service.progress import Progress

BACKLOG: Final = 2_000
"""How many offsets a worker may have left when more is sent."""
PATIENCE_SECONDS: Final = 1.0
"""A partition that stands still for so long has no worker, and is not waited for until it moves."""


class Pacer:
    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._consumer = consumer
        self._sent: dict[int, int] = {}
        self._published: dict[int, int] = {}
        self._moved: dict[int, float] = {}

    def sent(self, partition: int, start: int, end: int) -> None:
        if self._published.setdefault(partition, start) >= self._sent.get(partition, 0):
            self._moved[partition] = time.monotonic()  # It had nothing to do until now
        self._sent[partition] = end

    async def wait(self) -> None:
        await self._listen(0)
        while any(map(self._is_catching_up, self._sent)):
            await self._listen(50)

    def _is_catching_up(self, partition: int) -> bool:
        behind = self._sent[partition] - self._published[partition] > BACKLOG
        return behind and time.monotonic() - self._moved[partition] < PATIENCE_SECONDS

    async def _listen(self, milliseconds: int) -> None:
        for source, records in (await self._consumer.getmany(timeout_ms=milliseconds)).items():
            for record in records:
                if progress := formats.decode(record.value, Progress, source.topic):
                    self._published[int(record.key)] = progress.offset
                    self._moved[int(record.key)] = time.monotonic()


@asynccontextmanager
async def pacing(deployment: Deployment) -> AsyncIterator[Pacer]:
    settings = {"isolation_level": "read_uncommitted", "auto_offset_reset": "latest"}
    async with deployment.kafka.consuming(**settings) as consumer:
        consumer.assign({deployment.target("progress", source) for source in range(deployment.partitions)})
        yield Pacer(consumer)
