"""Reading and writing Kafka records in bulk, through aiokafka's internals."""

import asyncio
import struct
import sys
import time
import weakref
from bisect import bisect_left
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, Final, Literal, TypeAlias

import aiokafka.codec
import aiokafka.consumer.fetcher
import aiokafka.producer.sender
import google_crc32c
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import CorruptRecordException, IllegalOperation, ProducerClosed
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.structs import RecordMetadata

from stream.events.inputs import Record
from stream.service.connections import Kafka
from stream.service.progress import Batch

RECORD_OVERHEAD: Final = 32
BATCH_OVERHEAD: Final = 1024
STALL_SECONDS: Final = 60
"""Long enough for the broker to abort a transaction that a dead worker left open."""

# Base offset, length, leader epoch, format version and checksum; then attributes, last offset, first and
# last timestamps, producer id, epoch, sequence and the number of records.
_HEADER: Final = struct.Struct(">qiibI")
_CHECKED_HEADER: Final = struct.Struct(">hiqqqhii")
_TRANSACTIONAL: Final = 0x10

# A transaction that follows another too closely is told to try again. The broker needs a millisecond
# or two to finish the first, and aiokafka would wait twenty.
aiokafka.producer.sender.BACKOFF_OVERRIDE = 0.002

Pair = tuple[bytes | None, bytes | None]
"""A record's key and value."""
Parcel: TypeAlias = tuple[TopicPartition, BatchBuilder]
Isolation: TypeAlias = Literal["read_committed", "read_uncommitted"]


class _AnyText(bytearray):
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _AnyText(found) if isinstance(index, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Rereadable:
    """Brokers accept a header whose name is not UTF-8, and the compiled parser can never get past one."""

    def __init__(self, data: bytes) -> None:
        self._data, parsed = data, MemoryRecords(data)
        self.has_next, self.next_batch = parsed.has_next, parsed.next_batch
        self.size_in_bytes = parsed.size_in_bytes

    def reread(self, base_offset: int) -> list[Record]:
        start, end, offset = 0, 0, None
        while offset != base_offset:
            offset, length, *_ = _HEADER.unpack_from(self._data, end)
            start, end = end, end + 12 + length
        batch = iter(_DefaultRecordBatchPy(self._data[start:end]))
        batch._buffer = _AnyText(batch._buffer)
        return list(batch)


aiokafka.consumer.fetcher.MemoryRecords = _Rereadable


class _Fetched(dict[TopicPartition, Any]):
    def __setitem__(self, partition: TopicPartition, result: Any) -> None:
        if reply := getattr(result, "_partition_records", None):
            # A cycle would keep a fetch that is never read, after a seek, until the next collection.
            reply._records_iterator = _unpack(weakref.proxy(reply))
        super().__setitem__(partition, result)


class _Packed(Sequence[Record]):
    """A fetch's records. They become objects when first read, so those that wait take little memory."""

    def __init__(self, source: _Rereadable, start: int) -> None:
        self._source, self._start = source, start
        self.batches: list[Any] = []

    @cached_property
    def _records(self) -> list[Record]:
        records: list[Record] = []
        for batch in self.batches:
            try:
                records += list(batch)
            except UnicodeDecodeError:
                records += self._source.reread(batch.base_offset)
        return records[bisect_left(records, self._start, key=attrgetter("offset")) :]

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: Any) -> Any:
        return self._records[index]

    def __iter__(self) -> Iterator[Record]:
        return iter(self._records)


def _unpack(reply: Any) -> Iterator[Sequence[Record]]:
    """Stands in for `PartitionRecords._unpack_records`, and gives all of a fetch's records as one item."""
    records = _Packed(reply._records, reply.next_fetch_offset)
    while reply._records.has_next():
        batch = reply._records.next_batch()
        if reply._check_crcs and not batch.validate_crc():
            raise CorruptRecordException(f"a batch of {reply._tp} has a wrong checksum")
        reply._consume_aborted_up_to(batch.base_offset)
        if batch.is_control_batch:  # The end of a transaction
            if batch.producer_id in reply._aborted_producers and reply._contains_abort_marker(batch):
                reply._aborted_producers.remove(batch.producer_id)
        elif not (batch.is_transactional and batch.producer_id in reply._aborted_producers):
            records.batches.append(batch)
        reply.next_fetch_offset = batch.next_offset
    yield records


def prepare_for_fetch(consumer: AIOKafkaConsumer) -> None:
    """Makes a started consumer skip its Python work for each record. Only `fetch` can read it afterwards."""
    consumer._fetcher._records = _Fetched(consumer._fetcher._records)


def pace_fetches(consumer: AIOKafkaConsumer, seconds: float) -> None:
    """Leaves so long between an answer and the next request. Waiting after it would let its records age."""
    request, due = consumer._fetcher._proc_fetch_request, 0.0

    async def paced(*arguments: Any) -> Any:
        nonlocal due
        try:
            await asyncio.sleep(due - time.monotonic())
        except asyncio.CancelledError:  # aiokafka counts on a request to end quietly
            return False
        # The first answer of a round sets the time, so that several brokers are asked together.
        if (found := await request(*arguments)) and due < time.monotonic():
            due = time.monotonic() + seconds
        return found

    consumer._fetcher._proc_fetch_request = paced


async def fetch(consumer: AIOKafkaConsumer, seconds: float) -> dict[TopicPartition, Sequence[Record]]:
    """A partition's list is empty if its position moved past nothing but markers and aborted records."""
    fetched = await consumer.getmany(timeout_ms=int(1000 * seconds), max_records=sys.maxsize)
    return {partition: records for partition, [records] in fetched.items()}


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
        with suppress(Exception):  # Whatever its requests in flight then raise
            await asyncio.wait_for(producer.stop(), 1)
        await producer.client.close()


def size_of(key: bytes | None, value: bytes | None) -> int:
    return len(key or b"") + len(value or b"") + RECORD_OVERHEAD


def _cut(pairs: Sequence[Pair], limit: int) -> Iterator[Sequence[Pair]]:
    size = sum(map(len, filter(None, chain.from_iterable(pairs)))) + RECORD_OVERHEAD * len(pairs)
    parts = min(size // limit + 1, len(pairs))
    if parts == 1:
        yield pairs
    elif parts:
        step = -(-len(pairs) // parts)
        for start in range(0, len(pairs), step):
            yield from _cut(pairs[start : start + step], limit)


def built(
    producer: AIOKafkaProducer, target: TopicPartition, limit: int, pairs: Sequence[Pair]
) -> Iterator[Parcel]:
    """Batches of at most `limit` bytes."""
    now = int(time.time() * 1000)
    for some in _cut(pairs, limit):
        batch = producer.create_batch()
        # Straight into the compiled builder: the public `append` costs several times as much.
        for number, (key, value) in enumerate(some):
            batch._builder.append(number, now, key, value, [])
        batch._relative_offset = len(some)
        batch.close()
        yield target, batch


async def send_all(
    producer: AIOKafkaProducer, target: TopicPartition, pairs: Sequence[Pair], limit: int
) -> int:
    """Sends each batch once the last is confirmed. Returns the offset after the last record."""
    end = 0
    for parcel in built(producer, target, limit, pairs):
        [receipt] = await send(producer, [parcel])
        end = receipt.offset + parcel[1].record_count()
    return end


class _FramedBatch(BatchBuilder):  # type: ignore[misc]
    """A transactional batch whose records are in Kafka's format already."""

    def __init__(self, number: int, data: bytes, compression: str | None) -> None:
        self._relative_offset, self._closed = number, True
        self._attributes, self._data = _TRANSACTIONAL, data
        if compression:
            self._attributes |= AIOKafkaProducer._COMPRESSORS[compression][1]
            self._data = getattr(aiokafka.codec, f"{compression}_encode")(data)

    def _set_producer_state(self, producer_id: int, epoch: int, sequence: int) -> None:
        now, number = int(time.time() * 1000), self._relative_offset
        checked = _CHECKED_HEADER.pack(
            self._attributes, number - 1, now, now, producer_id, epoch, sequence, number
        )
        checksum = google_crc32c.extend(google_crc32c.value(checked), self._data)
        length = 9 + len(checked) + len(self._data)  # Of all that follows the length itself
        self._buffer = b"".join((_HEADER.pack(0, length, -1, 2, checksum), checked, self._data))


def framed(
    producer: AIOKafkaProducer, target: TopicPartition, runs: Iterable[tuple[int, bytes]]
) -> Iterator[Parcel]:
    """`built` for the runs of records that `framing` makes."""
    return ((target, _FramedBatch(number, data, producer._compression_type)) for number, data in runs)


async def send(producer: AIOKafkaProducer, parcels: Iterable[Parcel]) -> list[RecordMetadata]:
    """Returns once all are confirmed."""
    receipts = []
    try:
        for target, batch in parcels:
            receipts.append(await producer.send_batch(batch, target.topic, partition=target.partition))
    except IllegalOperation:  # The transaction has failed meanwhile, and a receipt may say why
        await asyncio.gather(*receipts)
        raise
    return [await receipt for receipt in receipts]


async def bounds(kafka: Kafka, partition: TopicPartition) -> tuple[int, int]:
    """A partition's first offset and its end, counting transactions that are still open."""
    async with kafka.consuming(isolation_level="read_uncommitted") as consumer:
        first = await consumer.beginning_offsets([partition])
        end = await consumer.end_offsets([partition])
    return first[partition], end[partition]


async def read(
    kafka: Kafka, partition: TopicPartition, start: int, end: int, isolation: Isolation = "read_committed"
) -> AsyncIterator[Batch]:
    """The records from `start` up to `end`. A committed read waits for open transactions in that range."""
    if start >= end:
        return
    settings = {"auto_offset_reset": "none", "fetch_max_wait_ms": 50, "isolation_level": isolation}
    async with kafka.consuming(**settings) as consumer:
        prepare_for_fetch(consumer)
        consumer.assign([partition])
        consumer.seek(partition, start)
        while start < end:
            records: Sequence[Record] = []
            async with asyncio.timeout(STALL_SECONDS):
                while (position := await consumer.position(partition)) == start:
                    records = (await fetch(consumer, 1)).get(partition, [])
            if position > end:
                records = [record for record in records if record.offset < end]
            yield Batch(start, min(position, end), records)
            start = position


async def read_records(
    kafka: Kafka, partition: TopicPartition, start: int, end: int, isolation: Isolation = "read_committed"
) -> list[Record]:
    return [
        record async for batch in read(kafka, partition, start, end, isolation) for record in batch.records
    ]
