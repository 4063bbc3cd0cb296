"""What the shard takes for granted of Kafka, on a real broker."""

import asyncio

import pytest
from aiokafka.errors import KafkaError

from stream.events.outputs import Rating, encode, encode_lines
from stream.service.connections import Kafka
from stream.service.deployment import open_deployment
from stream.service.log import KafkaLog
from stream.service.progress import Progress
from stream.service.topics import TopicSettings


def rating(offset):
    return Rating(1, offset, "x", "A", 1500.0, None, 1, None)


def progress(offset):
    return Progress(1, "deployment", "model", 0, 0, offset)


@pytest.fixture
async def logs(service):
    deployment = await open_deployment(Kafka(service.kafka), service.topics, TopicSettings(1))
    pair = KafkaLog(deployment, 0), KafkaLog(deployment, 0)
    yield pair
    for log in pair:
        await log.close()


async def test_an_earlier_owner_can_publish_nothing(service, logs):
    old, new = logs
    await old.fence()
    await old.commit(encode_lines([rating(1)]), progress(1))
    await new.fence()
    with pytest.raises(KafkaError):
        await old.commit(encode_lines([rating(2)]), progress(2))
    assert await new.published() == progress(1)
    await new.commit(encode_lines([rating(3)]), progress(3))
    assert service.outputs() == {("ratings", 0): [encode(rating(1)), encode(rating(3))]}


async def test_taking_over_aborts_an_open_transaction(service, logs):
    old, new = logs
    await old.fence()
    await old.commit(encode_lines([rating(1)]), progress(1))
    for offset in range(2, 14):  # More aborted records than `published` first looks at
        written = asyncio.Event()

        async def never_commit(written=written):
            written.set()
            await asyncio.Future()

        old._producer.commit_transaction = never_commit
        stuck = asyncio.create_task(old.commit(encode_lines([rating(offset)]), progress(offset)))
        await written.wait()
        stuck.cancel()
        await new.fence()
        old, new = new, old
    assert await old.published() == progress(1)
    assert service.outputs() == {("ratings", 0): [encode(rating(1))]}


async def test_one_refused_batch_fails_the_whole_transaction(service, logs):
    log, _ = logs
    await log.fence()
    enormous = Rating(1, 0, "x", "A" * 2_000_000, 1500.0, None, 1, None)
    with pytest.raises(KafkaError):
        await log.commit(encode_lines([rating(1), enormous]), progress(1))
    await log.fence()
    assert await log.published() is None
    assert service.outputs() == {}


@pytest.fixture
def compression(request, monkeypatch):
    if request.param:
        monkeypatch.setenv("SKILLSTREAM_KAFKA_OPTIONS", f"compression_type={request.param}")


@pytest.mark.parametrize("compression", [None, "gzip", "snappy", "lz4", "zstd"], indirect=True)
async def test_a_transaction_may_be_larger_than_a_batch(compression, service, logs):
    log, _ = logs
    await log.fence()
    ratings = [rating(offset) for offset in range(30_000)]
    await log.commit(encode_lines(ratings), progress(1))
    assert service.outputs() == {("ratings", 0): list(map(encode, ratings))}
