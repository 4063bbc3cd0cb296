"""One partition's side of Kafka: reading its log again, and committing its outputs.

A partition publishes through a writer of its own, or through its worker's shared one, which each progress
record names. A new owner takes the first, and then fences the second. Its first commit goes through its
own writer, so the name that it records is sure to be seen by whoever takes over next.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from functools import partial
from itertools import chain, zip_longest
from typing import Final

import msgspec
from aiokafka import AIOKafkaProducer, TopicPartition
from msgspec import Struct
from msgspec.structs import asdict, replace

from stream.events.errors import BadEvent
from stream.events.inputs import Record
from stream.events.outputs import Rejected, encode
from stream.league.stored import Stored
from stream.service import batches, formats, transfer
from stream.service.connections import Kafka
from stream.service.deployment import Deployment, open_deployment
from stream.service.framing import Lines
from stream.service.progress import Batch, Progress
from stream.service.replica import LogLost
from stream.service.topics import Topics
from stream.service.transactions import SharedWriter, Writer

COMMIT_SECONDS: Final = 10
"""And another second for every 10,000 outputs. A transaction can stick after a broker restarts."""
MOST_SHARED_BYTES: Final = 250_000
"""A larger batch has a transaction to itself, so that other partitions do not wait for it."""
SHARING_SECONDS: Final = 3600
"""A partition then uses its own writer once, since brokers forget one that is idle for days."""


class _Signed(Struct):
    writer: str


class KafkaLog:
    def __init__(self, deployment: Deployment, partition: int, shared: SharedWriter | None = None) -> None:
        self._deployment = deployment
        self._kafka = deployment.kafka
        self._partition = partition
        self._input = TopicPartition(deployment.topics.matches, partition)
        self._progress = deployment.target("progress", partition)
        self._progress_key = b"%d" % partition
        self.name = f"partition {partition} of {self._input.topic}"
        self._workers = shared
        self._own: Writer | None = None
        self._shared: Writer | None = None
        self._shares_until = 0.0

    async def fence(self) -> None:
        await self.close()
        opened = partial(Writer.open, self._kafka, self._deployment.topics.group)
        self._own = await opened(str(self._partition))
        shared = await self._join()
        # An open transaction of another partition could hide the latest record from a committed read.
        latest = await self._latest("read_uncommitted")
        signed = latest and formats.decode(latest.value, _Signed, self._progress.topic)
        if signed and signed.writer not in (self._own.name, shared.name):
            await (await opened(signed.writer)).close()

    async def _join(self) -> Writer:
        assert self._own
        self._shared = await self._workers.current() if self._workers else self._own
        self._shares_until = 0.0
        return self._shared

    async def close(self) -> None:
        if self._own:
            await self._own.close()

    async def bounds(self) -> tuple[int, int]:
        return await batches.bounds(self._kafka, self._input)

    def read(self, start: int, end: int) -> AsyncIterator[Batch]:
        return batches.read(self._kafka, self._input, start, end)

    async def published(self) -> Progress | None:
        if (record := await self._latest("read_committed")) is None:
            return None
        if progress := formats.decode(record.value, Progress, self._progress.topic):
            return progress
        raise LogLost(f"offset {record.offset} of {self._progress.topic} was not written by skillstream")

    async def _latest(self, isolation: batches.Isolation) -> Record | None:
        first, end = await batches.bounds(self._kafka, self._progress)
        span = 16
        while end > first:
            start = max(first, end - span)
            records = await batches.read_records(self._kafka, self._progress, start, end, isolation)
            for record in reversed(records):
                if record.key == self._progress_key:
                    return record
            end, span = start, min(16 * span, 1 << 17)
        return None

    async def imported(self, record: Record) -> tuple[str, list[Stored]]:
        state = await transfer.download(self._deployment, record.value)
        if reason := self._deployment.misrouting(state.league, self._partition):
            raise BadEvent(reason)
        return state.league, state.entries

    async def commit(self, outputs: bytes, progress: Progress) -> None:
        assert self._own and self._shared
        shared = await self._join() if self._shared.failed else self._shared  # By another partition's doing
        lines, signed = Lines(outputs), encode(asdict(progress) | {"writer": shared.name})
        sharing = time.monotonic() < self._shares_until and len(outputs) <= MOST_SHARED_BYTES
        await (shared if sharing else self._own).commit(
            partial(self._parcels, lines, signed), COMMIT_SECONDS + len(lines) / 10_000
        )
        # Until it has published something, it may be a partition that fails every transaction.
        if outputs and not sharing:
            self._shares_until = time.monotonic() + SHARING_SECONDS

    def _parcels(self, lines: Lines, progress: bytes, producer: AIOKafkaProducer) -> Iterator[batches.Parcel]:
        """From each topic in turn, since a request carries one batch of each."""
        topics = [batches.built(producer, *self._outlet("progress"), [(self._progress_key, progress)])]
        for kind in lines.kinds:
            if kind == "rejected":
                pairs = [self._fit(text) for text in lines.texts(kind)]
                topics.append(batches.built(producer, *self._outlet(kind), pairs))
            else:
                target, limit = self._outlet(f"{kind}s")
                topics.append(batches.framed(producer, target, lines.records(kind, limit)))
        return filter(None, chain.from_iterable(zip_longest(*topics)))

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
