"""A bare transactional aiokafka loop that rates nothing, and moves as many bytes as the worker does."""

import asyncio

import uvloop
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks.peers.plain_elo import FORECASTS, KAFKA, MATCHES, PREFIX, RATINGS, decode, rate


async def send(
    producer: AIOKafkaProducer, topic: str, partition: int, key: bytes, values: list[bytes]
) -> None:
    batch = producer.create_batch()
    for value in values:
        if batch.append(timestamp=None, key=key, value=value) is None:
            await producer.send_batch(batch, topic, partition=partition)
            batch = producer.create_batch()
            batch.append(timestamp=None, key=key, value=value)
    if values:
        await producer.send_batch(batch, topic, partition=partition)


async def relay() -> None:
    sample = (
        b'{"league":"league-0","match_id":"m-000000000","time":"2025-01-01T00:00:00Z","home":"a","away":"b"}'
    )
    (_, key, forecast), (_, _, rating), _ = rate(decode(sample), 100_000, {}.get, {}.__setitem__)
    settings = {"group_id": PREFIX, "isolation_level": "read_committed", "auto_offset_reset": "earliest"}
    async with (
        AIOKafkaConsumer(MATCHES, bootstrap_servers=KAFKA, enable_auto_commit=False, **settings) as consumer,
        AIOKafkaProducer(
            bootstrap_servers=KAFKA, transactional_id=PREFIX, max_batch_size=1_000_000
        ) as producer,
    ):
        while True:
            if not (fetched := await consumer.getmany(timeout_ms=1000)):
                continue
            async with producer.transaction():
                sends = []
                for source, records in fetched.items():
                    # The event itself, padded to a forecast's length, so that a reader can tell which it was.
                    forecasts = [record.value.ljust(len(forecast)) for record in records]
                    results = sum(b'"live"' not in record.value for record in records)
                    sends.append(send(producer, FORECASTS, source.partition, key, forecasts))
                    sends.append(send(producer, RATINGS, source.partition, key, [rating] * 2 * results))
                await asyncio.gather(*sends)
                offsets = {source: records[-1].offset + 1 for source, records in fetched.items()}
                await producer.send_offsets_to_transaction(offsets, PREFIX)


if __name__ == "__main__":
    uvloop.run(relay())
