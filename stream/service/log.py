"""One partition's side of Kafka: reading its log again, and committing its outputs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from typing import Final

import msgspec
from aiokafka import AIOKafkaProducer, TopicPartition
from msgspec.structs import replace

from stream.events.errors import BadEvent
from stream.events.inputs import Record
from stream.events.outputs import Rejected, encode
from stream.league.stored import Stored
from stream.service import batches, formats, transfer
from stream.service.connections import Kafka
from stream.service.deployment import Deployment, open_deployment
from stream.service.framing import Lines
from stream.service.progress import Batch, Progress
from stream.service.replica import Interrupted, LogLost
from stream.service.topics import Topics

COMMIT_SECONDS: Final = 10
"""And another second for every 10,000 outputs. A transaction can stick after a broker restarts."""

# Every error that matters reaches `commit`, and a fenced producer is no cause for a traceback.
logging.getLogger("aiokafka.producer.sender").setLevel(logging.CRITICAL)


class KafkaLog:
    def __init__(self, deployment: Deployment, partition: int) -> None:
        self._deployment = deployment
        self._kafka = deployment.kafka
        self._partition = partition
        self._input = TopicPartition(deployment.topics.matches, partition)
        self._progress_key = b"%d" % partition
        self._producer: AIOKafkaProducer = None
        self._open = AsyncExitStack()
        self.name = f"partition {partition} of {self._input.topic}"

    async def fence(self) -> None:
        await self.close()
        owner = f"{self._deployment.topics.group}.{self._partition}"
        async with asyncio.timeout(2 * COMMIT_SECONDS):
            self._producer = await self._open.enter_async_context(
                batches.producing(self._kafka, transactional_id=owner)
            )

    async def close(self) -> None:
        await self._open.aclose()

    async def bounds(self) -> tuple[int, int]:
        return await batches.bounds(self._kafka, self._input)

    def read(self, start: int, end: int) -> AsyncIterator[Batch]:
        return batches.read(self._kafka, self._input, start, end)

    async def published(self) -> Progress | None:
        topic = self._deployment.target("progress", self._partition)
        first, end = await batches.bounds(self._kafka, topic)
        span = 16
        while end > first:
            start = max(first, end - span)
            for record in reversed(await batches.read_records(self._kafka, topic, start, end)):
                if record.key == self._progress_key:
                    if progress := formats.decode(record.value, Progress, topic.topic):
                        return progress
                    raise LogLost(f"offset {record.offset} of {topic.topic} was not written by skillstream")
            end, span = start, min(16 * span, 1 << 17)
        return None

    async def imported(self, record: Record) -> tuple[str, list[Stored]]:
        state = await transfer.download(self._deployment, record.value)
        if reason := self._deployment.misrouting(state.league, self._partition):
            raise BadEvent(reason)
        return state.league, state.entries

    async def commit(self, outputs: bytes, progress: Progress) -> None:
        try:
            await self._commit(Lines(outputs), progress)
        except AssertionError as error:  # How aiokafka says that the producer has failed in the background
            raise Interrupted(f"the transaction failed: {error}") from error

    async def _commit(self, lines: Lines, progress: Progress) -> None:
        async with asyncio.timeout(COMMIT_SECONDS + len(lines) / 10_000):
            await self._producer.begin_transaction()
            # aiokafka would commit even if a batch had failed, so each must be confirmed first.
            await asyncio.gather(
                *(self._send_keyed(kind, lines) for kind in ("forecast", "rating", "alert")),
                self._send("rejected", [self._fit(text) for text in lines.texts("rejected")]),
                self._send("progress", [(self._progress_key, encode(progress))]),
            )
            await self._producer.commit_transaction()

    async def _send_keyed(self, kind: str, lines: Lines) -> None:
        target, limit = self._outlet(f"{kind}s")
        await batches.send_framed(self._producer, target, lines.records(kind, limit))

    async def _send(self, topic: str, pairs: Sequence[batches.Pair]) -> None:
        target, limit = self._outlet(topic)
        await batches.send_all(self._producer, target, pairs, limit)

    def _outlet(self, topic: str) -> tuple[TopicPartition, int]:
        return self._deployment.target(topic, self._partition), self._deployment.facts[topic].batch_bytes

    def _fit(self, value: bytes) -> batches.Pair:
        """Compressed input can be far larger than any record that the broker would take back."""
        rejected = msgspec.json.decode(value, type=Rejected)
        key = rejected.key_bytes
        if batches.size_of(key, value) <= self._deployment.facts["rejected"].batch_bytes:
            return key, value
        reason = (
            f"{rejected.reason[:1000]} (too large to copy here; see offset {rejected.offset} of {self.name})"
        )
        rejected = replace(rejected, reason=reason, original=None, original_base64=None)
        if key and len(key) > 4096:
            key, rejected = None, replace(rejected, league=None, key=None, key_base64=None)
        return key, encode(rejected)


async def all_published(deployment: Deployment) -> dict[int, Progress]:
    """The progress of each partition that a worker has ever served."""
    partitions = range(deployment.facts["matches"].partitions)
    found = await asyncio.gather(*(KafkaLog(deployment, partition).published() for partition in partitions))
    return {partition: progress for partition, progress in enumerate(found) if progress}


async def published_offsets(kafka: Kafka, topics: Topics) -> dict[int, int]:
    published = await all_published(await open_deployment(kafka, topics))
    return {partition: progress.offset for partition, progress in published.items()}
