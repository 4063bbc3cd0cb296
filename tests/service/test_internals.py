"""These fail when an upgrade of Faust or aiokafka moves something private that the service relies on."""

import gc
import inspect
import shutil
import subprocess
import sys
import weakref

import pytest
from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import FetchResult, PartitionRecords
from aiokafka.producer import sender
from aiokafka.structs import ConsumerRecord

from stream.service import batches, intake
from stream.service.connections import Kafka
from stream.service.sender import event_sender
from stream.service.topics import Topics, TopicSettings
from tests.support.servers import require

OUR_OWN = {"follow", "report", "check"}


@pytest.mark.parametrize("ours", [intake._Thread, intake._Consumer, intake._App, intake._AsItIs])
def test_each_override_still_overrides_something(ours):
    for name, method in vars(ours).items():
        if inspect.isfunction(method) and name not in OUR_OWN:
            theirs = getattr(ours.__base__, name)
            assert inspect.iscoroutinefunction(theirs) == inspect.iscoroutinefunction(method), name


def test_the_pause_between_transactions_is_still_a_module_constant():
    assert "return BACKOFF_OVERRIDE" in inspect.getsource(sender.AddPartitionsToTxnHandler)


def test_a_fetch_that_is_never_read_is_freed_without_a_collection():
    partition, fetched = TopicPartition("topic", 0), batches._Fetched()
    reply = PartitionRecords(partition, batches._Rereadable(b""), [], 0, None, None, True, 1)
    fetched[partition] = FetchResult(partition, assignment=None, partition_records=reply, backoff=0)
    watched = weakref.ref(reply)
    gc.disable()
    try:
        del reply, fetched[partition]
        assert watched() is None
    finally:
        gc.enable()


async def test_records_go_out_and_come_back_unwrapped(kafka, prefix):
    client, pairs = Kafka(kafka), [(b"a", b"1"), (None, b"2"), (b"c", None)]
    async with event_sender(client, Topics(prefix), TopicSettings(1)) as events:
        await events.send(pairs)
    records = await batches.read_records(client, TopicPartition(Topics(prefix).matches, 0), 0, 3)
    assert [(record.key, record.value) for record in records] == pairs
    assert not isinstance(records[0], ConsumerRecord)


async def test_paced_fetches_leave_time_between_answers(kafka, prefix):
    client, topics = Kafka(kafka), Topics(prefix)
    partition = TopicPartition(topics.matches, 0)
    async with event_sender(client, topics, TopicSettings(1)) as events, client.consuming() as consumer:
        batches.pace_fetches(consumer, 3600)
        consumer.assign([partition])
        consumer.seek(partition, 0)
        await events.send([(None, b"first")])
        assert (await consumer.getone()).value == b"first"
        await events.send([(None, b"second")])
        assert await consumer.getmany(timeout_ms=500) == {}


@pytest.mark.parametrize("codec", ["none", "lz4"])
async def test_a_header_name_that_is_not_utf_8_hides_no_record(kafka, prefix, codec):
    kcat, topics, values = require(shutil.which("kcat"), "kcat"), Topics(prefix), [b"a" * 200, b"b" * 200]
    async with event_sender(Kafka(kafka), topics, TopicSettings(1)) as events:
        await events.send([(None, b"first")])
        command = [kcat, "-P", "-b", kafka, "-t", topics.matches, "-z", codec, "-H", b"caf\xe9=1"]
        subprocess.run(command, input=b"\n".join(values), check=True)
        await events.send([(None, b"last")])
    records = await batches.read_records(Kafka(kafka), TopicPartition(topics.matches, 0), 0, 4)
    assert [record.value for record in records] == [b"first", *values, b"last"]


def test_only_the_worker_pays_for_importing_faust():
    modules = "stream.service.reader, stream.service.sender, stream.service.rebuilding"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'faust' not in sys.modules"], check=True
    )
