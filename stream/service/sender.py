"""Sends events to the input topic, each to its league's partition."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, nullcontext
from itertools import islice, starmap
from typing import Final

from aiokafka import AIOKafkaProducer, TopicPartition

from stream.events.errors import SkillstreamError
from stream.service import batches
from stream.service.batches import Pair
from stream.service.connections import KAFKA_ERRORS, Kafka, explain
from stream.service.deployment import Deployment, open_deployment, partition_for
from stream.service.pacing import Pacer, pacing
from stream.service.topics import Topics, TopicSettings

_AT_ONCE: Final = 2_000
_PATIENCE_SECONDS: Final = 120
_DEFAULT_TOPICS: Final = TopicSettings()


class EventSender:
    def __init__(self, deployment: Deployment, producer: AIOKafkaProducer, pacer: Pacer | None) -> None:
        self.deployment = deployment
        self._producer = producer
        self._pacer = pacer
        self._limit = deployment.facts["matches"].batch_bytes

    async def send(self, pairs: Iterable[Pair], rate: int | None = None) -> int:
        """Takes (league, event) pairs. Returns their number once Kafka holds them all.

        `rate` is a limit in events a second.
        """
        sent = 0
        remaining = iter(pairs)
        at_once = _AT_ONCE if rate is None else min(rate // 20 + 1, _AT_ONCE)
        while some := list(islice(remaining, at_once)):
            due = time.monotonic() + (len(some) / rate if rate else 0)
            if self._pacer:
                await self._pacer.wait()
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._send(some)
            except KAFKA_ERRORS as error:
                raise SkillstreamError(
                    f"Kafka took {sent:,} events, then failed: {explain(error)}. Sending them again is safe"
                ) from error
            sent += len(some)
            await asyncio.sleep(due - time.monotonic())
        return sent

    async def _send(self, pairs: list[Pair]) -> None:
        partitions = self.deployment.partitions
        grouped: dict[int, list[Pair]] = defaultdict(list)
        for pair in pairs:
            grouped[partition_for(pair[0] or b"", partitions)].append(pair)
        await asyncio.gather(*starmap(self._send_to, grouped.items()))

    async def _send_to(self, partition: int, pairs: list[Pair]) -> None:
        target = TopicPartition(self.deployment.topics.matches, partition)
        end = await batches.send_all(self._producer, target, pairs, self._limit)
        if self._pacer:
            self._pacer.sent(partition, end - len(pairs), end)


@asynccontextmanager
async def event_sender(
    kafka: Kafka, topics: Topics, create: TopicSettings | None = _DEFAULT_TOPICS, *, pace: bool = False
) -> AsyncIterator[EventSender]:
    """With `pace`, it sends no faster than running workers can rate."""
    deployment = await open_deployment(kafka, topics, create)
    async with (
        batches.producing(kafka, enable_idempotence=True) as producer,
        pacing(deployment) if pace else nullcontext() as pacer,
    ):
        yield EventSender(deployment, producer, pacer)
