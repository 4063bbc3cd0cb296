"""Reading and writing Kafka records in bulk. All use of aiokafka's internals is here."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import count, repeat
from typing import Any, Final

import aiokafka.producer.sender
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError, ProducerClosed

from stream.events.inputs import Record
from stream.service.connections import Kafka
from stream.service.progress import Batch

RECORD_OVERHEAD: Final = 32
BATCH_OVERHEAD: Final = 1024
STALL_SECONDS: Final = 60
"""Long enough for the broker to abort a transaction that a dead worker left open."""

# A transaction that follows another too closely is told to try again. The broker needs a millisecond
# or two to finish the first, and aiokafka would wait twenty.
aiokafka.producer.sender.BACKOFF_OVERRIDE = 0.002

Texts = Sequence[bytes | None]


class _Fetched(dict[TopicPartition, Any]):
    def __setitem__(self, partition: TopicPartition, result: Any) -> None:
        if records := getattr(result, "_partition_records", None):
            records._consumer_record = _unwrapped
        super().__setitem__(partition, result)


def _unwrapped(_: TopicPartition, record: Record) -> Record:
    return record


def skip_record_wrappers(consumer: AIOKafkaConsumer) -> None:
    """Makes a started consumer return the parser's own records, at half the cost."""
    consumer._fetcher._records = _Fetched(consumer._fetcher._records)


def raise_background_errors(consumer: AIOKafkaConsumer) -> None:
    """A consumer's group membership stands still after an error until someone collects it."""
    consumer._coordinator.check_errors()


@asynccontextmanager
async def producing(kafka: Kafka, **settings: Any) -> AsyncIterator[AIOKafkaProducer]:
    """A producer for `send_all`, which cuts batches to size itself."""
    producer = await kafka.producer(max_batch_size=1 << 30, retry_backoff_ms=20, **settings)
    try:
        yield producer
    finally:
        # Whatever is unsent has been given up on, and `stop` would try to deliver it for ever.
        producer._message_accumulator.fail_all(ProducerClosed())
        with suppress(TimeoutError, KafkaError):
            await asyncio.wait_for(producer.stop(), 1)
        await producer.client.close()


def size_of(key: bytes | None, value: bytes | None) -> int:
    return len(key or b"") + len(value or b"") + RECORD_OVERHEAD


def _cut(keys: Texts, values: Texts, limit: int) -> Iterator[tuple[Texts, Texts]]:
    size = sum(map(len, filter(None, keys))) + sum(map(len, filter(None, values)))
    parts = min((size + RECORD_OVERHEAD * len(keys)) // limit + 1, len(keys))
    if parts == 1:
        yield keys, values
    elif parts:
        step = -(-len(keys) // parts)
        for start in range(0, len(keys), step):
            yield from _cut(keys[start : start + step], values[start : start + step], limit)


async def send_all(
    producer: AIOKafkaProducer, target: TopicPartition, keys: Texts, values: Texts, limit: int
) -> None:
    """Returns once the broker holds every record, in order, in batches of at most `limit` bytes."""
    now = int(time.time() * 1000)
    for some_keys, some_values in _cut(keys, values, limit):
        batch = producer.create_batch()
        # Straight into the compiled builder: the public `append` costs four times as much.
        deque(map(batch._builder.append, count(), repeat(now), some_keys, some_values, repeat([])), 0)
        batch._relative_offset = len(some_keys)
        batch.close()
        await (await producer.send_batch(batch, target.topic, partition=target.partition))


async def bounds(kafka: Kafka, partition: TopicPartition) -> tuple[int, int]:
    """A partition's first offset and its end, counting transactions that are still open."""
    async with kafka.consuming(isolation_level="read_uncommitted") as consumer:
        first = await consumer.beginning_offsets([partition])
        end = await consumer.end_offsets([partition])
    return first[partition], end[partition]


async def read(kafka: Kafka, partition: TopicPartition, start: int, end: int) -> AsyncIterator[Batch]:
    """The committed records from `start` up to `end`. It waits for open transactions in that range."""
    if start >= end:
        return
    async with kafka.consuming(auto_offset_reset="none", fetch_max_wait_ms=50) as consumer:
        skip_record_wrappers(consumer)
        consumer.assign([partition])
        consumer.seek(partition, start)
        while start < end:
            records: list[Record] = []
            async with asyncio.timeout(STALL_SECONDS):
                while (position := await consumer.position(partition)) == start:
                    records = (await consumer.getmany(timeout_ms=50)).get(partition, [])
            if position > end:
                records = [record for record in records if record.offset < end]
            yield Batch(start, min(position, end), records)
            start = position


async def read_records(kafka: Kafka, partition: TopicPartition, start: int, end: int) -> list[Record]:
    return [record async for batch in read(kafka, partition, start, end) for record in batch.records]
