"""What the shard takes for granted of Kafka, on a real broker."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from aiokafka.errors import KafkaError, ProducerFenced

from stream.events.outputs import Rating, encode, encode_lines
from stream.service.connections import Kafka
from stream.service.deployment import open_deployment
from stream.service.log import KafkaLog
from stream.service.progress import Progress
from stream.service.replica import Interrupted
from stream.service.topics import TopicSettings
from stream.service.transactions import SharedWriter


def rating(offset):
    return Rating(1, offset, "x", "A", 1500.0, None, 1, None)


def progress(offset):
    return Progress(1, "deployment", "model", 0, 0, offset)


async def publish(log, offset):
    await log.commit(encode_lines([rating(offset)]), progress(offset))


async def held_open(writer, publishing):
    """Returns once all is written: the task, and an event that lets its transaction go on to commit."""
    written, go_on, commit = asyncio.Event(), asyncio.Event(), writer._producer.commit_transaction

    async def late_commit():
        written.set()
        await go_on.wait()
        await commit()

    writer._producer.commit_transaction = late_commit
    task = asyncio.ensure_future(publishing)
    await written.wait()
    return task, go_on


def offsets(service):
    """Of the ratings that were published, by partition."""
    return {
        partition: [json.loads(value)["offset"] for value in values]
        for (_, partition), values in service.outputs().items()
    }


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
        stuck, _ = await held_open(old._own, publish(old, offset))
        stuck.cancel()
        await new.fence()
        old, new = new, old
    assert await old.published() == progress(1)
    assert service.outputs() == {("ratings", 0): [encode(rating(1))]}


async def test_being_fenced_between_two_batches_is_reported_as_that(logs):
    old, new = logs
    await old.fence()
    await new.fence()
    producer, send_batch = old._own._producer, old._own._producer.send_batch

    async def slow_send(*arguments, **keywords):
        await asyncio.wait([receipt := await send_batch(*arguments, **keywords)])
        return receipt

    producer.send_batch = slow_send
    with pytest.raises(ProducerFenced):
        await publish(old, 1)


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
async def worker(service):
    """Makes a worker's writer and its logs, which have each published once, and so share from now on."""
    deployment = await open_deployment(Kafka(service.kafka), service.topics, TopicSettings(2))

    async def start(*partitions, offset):
        shared = SharedWriter(deployment.kafka, deployment.topics.group)
        logs = [KafkaLog(deployment, partition, shared) for partition in partitions]
        for each in (shared, *logs):
            closing.push_async_callback(each.close)
        await asyncio.gather(*(log.fence() for log in logs))
        if offset:
            await asyncio.gather(*(publish(log, offset) for log in logs))
        return await shared.current(), *logs

    async with AsyncExitStack() as closing:
        yield start


async def test_partitions_share_one_transaction(service, worker):
    writer, *logs = await worker(0, 1, offset=1)
    both, go_on = await held_open(writer, asyncio.gather(*(publish(log, 2) for log in logs)))
    writer._producer.begin_transaction = None  # A second transaction would fail
    assert offsets(service) == {0: [1], 1: [1]}
    go_on.set()
    await both
    assert [await log.published() for log in logs] == [progress(2)] * 2
    assert offsets(service) == {0: [1, 2], 1: [1, 2]}


async def test_taking_one_partition_aborts_the_transaction_that_it_shares(service, worker):
    writer, lost, kept = await worker(0, 1, offset=1)
    commits = asyncio.gather(publish(lost, 2), publish(kept, 2), return_exceptions=True)
    both, go_on = await held_open(writer, commits)
    await worker(0, offset=3)
    go_on.set()
    assert [isinstance(outcome, KafkaError) for outcome in await both] == [True, True]
    await kept.fence()
    assert await kept.published() == progress(1)
    await publish(kept, 4)
    assert offsets(service) == {0: [1, 3], 1: [1, 4]}


async def test_a_new_shared_writer_gives_no_lost_partition_back(service, worker):
    _, lost, kept = await worker(0, 1, offset=1)
    await worker(0, offset=2)
    with pytest.raises(KafkaError):
        await publish(kept, 3)
    with pytest.raises(KafkaError):
        await publish(lost, 3)
    assert offsets(service) == {0: [1, 2], 1: [1]}


@pytest.mark.parametrize("wrote", [False, True])
async def test_an_owner_that_never_commits_hides_no_earlier_one(service, worker, wrote):
    _, first = await worker(0, offset=1)
    _, second = await worker(0, offset=None)
    if wrote:
        stuck, _ = await held_open(second._own, publish(second, 2))
        stuck.cancel()
    await worker(0, offset=3)
    for earlier in (first, second):
        with pytest.raises((KafkaError, Interrupted)):
            await publish(earlier, 4)
    assert offsets(service) == {0: [1, 3]}


async def test_a_partition_that_fails_does_not_stop_the_others(service, worker):
    _, failing, other = await worker(0, 1, offset=1)
    stuck, _ = await held_open(failing._shared, publish(failing, 2))
    stuck.cancel()
    await asyncio.wait([stuck])
    for offset in (2, 3):  # Through its own writer, and then a new shared one
        await publish(other, offset)
    await failing.fence()
    assert await failing.published() == progress(1)
    await worker(1, offset=4)
    with pytest.raises(KafkaError):
        await publish(other, 5)
    assert offsets(service) == {0: [1], 1: [1, 2, 3, 4]}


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
