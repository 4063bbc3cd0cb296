"""Kafka transactions, which several partitions can share."""

import asyncio
import logging
import uuid
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from typing import Final, Self, TypeAlias

from aiokafka import AIOKafkaProducer
from aiokafka.errors import IllegalOperation

from stream.service import batches
from stream.service.connections import Kafka
from stream.service.replica import Interrupted

Work: TypeAlias = Callable[[AIOKafkaProducer], Iterable[batches.Parcel]]
"""Gives the batches to publish, in order."""

_OPENING_SECONDS: Final = 20

# Every error that matters reaches `commit`, and a fenced producer is no cause for a traceback.
logging.getLogger("aiokafka.producer.sender").setLevel(logging.CRITICAL)


class Writer:
    """The holder of one transactional id. Work that comes during a transaction shares the next."""

    def __init__(self, name: str, producer: AIOKafkaProducer, closing: AsyncExitStack) -> None:
        self.name = name
        self.failed = False
        """Until it has, all the work that it was given is committed or still awaited."""
        self._producer = producer
        self._closing = closing
        self._waiting: list[Work] = []
        self._latest: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, kafka: Kafka, group: str, name: str) -> Self:
        """Ends any transaction of the name's earlier holder, and makes its later ones fail."""
        closing = AsyncExitStack()
        async with asyncio.timeout(_OPENING_SECONDS):
            producing = batches.producing(kafka, transactional_id=f"{group}.{name}")
            return cls(name, await closing.enter_async_context(producing), closing)

    async def close(self) -> None:
        self.failed = True
        if self._latest:
            self._latest.cancel()
        await self._closing.aclose()

    async def commit(self, work: Work, seconds: float) -> None:
        """After an error, nobody knows whether it was published, and the writer takes no more."""
        if self.failed:
            raise Interrupted("an earlier transaction failed")
        if self._latest is None or not self._waiting:
            self._latest = asyncio.create_task(self._transact(self._latest))
        self._waiting.append(work)
        try:
            async with asyncio.timeout(seconds):
                await self._latest
        except BaseException:
            self.failed = True
            raise

    async def _transact(self, previous: asyncio.Task[None] | None) -> None:
        if previous:
            await previous
        producer, taken, self._waiting = self._producer, self._waiting, []
        try:
            await producer.begin_transaction()
            # aiokafka would commit even if a batch had failed, so each must be confirmed first.
            await batches.send(producer, (parcel for work in taken for parcel in work(producer)))
            await producer.commit_transaction()
        except (AssertionError, IllegalOperation) as error:  # The producer has failed in the background
            raise Interrupted(f"the transaction failed: {error}") from error


class SharedWriter:
    """A worker's writer for all its partitions. No name is opened twice, so a fenced one stays fenced."""

    def __init__(self, kafka: Kafka, group: str) -> None:
        self._kafka = kafka
        self._group = group
        self._writer: Writer | None = None
        self._opening = asyncio.Lock()

    async def current(self) -> Writer:
        async with self._opening:
            if self._writer is None or self._writer.failed:
                await self.close()
                self._writer = await Writer.open(self._kafka, self._group, uuid.uuid4().hex)
            return self._writer

    async def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            await writer.close()
