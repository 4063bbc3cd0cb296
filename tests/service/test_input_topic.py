"""Whatever is done to the input topic, ratings are right or the worker stops and says why."""

import json
import random
from contextlib import suppress

import pytest
from confluent_kafka import KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from deploy.servers import wait_until
from stream.events.outputs import decode_output
from stream.service.deployment import partition_for
from stream.service.replica import IMPORT_KEY
from tests.support.driver import match
from tests.support.feeds import messy_leagues
from tests.support.service import differences


@pytest.fixture
def admin(kafka):
    return AdminClient({"bootstrap.servers": kafka})


def producer(service, **settings):
    usual = {
        "bootstrap.servers": service.kafka,
        "partitioner": "murmur2_random",
        "message.max.bytes": 50 << 20,
    }
    return Producer(usual | {name.replace("_", "."): value for name, value in settings.items()})


def produce(client, service, events, **placing):
    for event in events:
        client.produce(service.topics.matches, json.dumps(event), event["league"], **placing)
    assert client.flush(30) == 0


def rejections(service):
    return [
        (r.key, decode_output(r.value)) for rs in service.read(service.topics.rejected).values() for r in rs
    ]


def test_transactional_and_compressed_producers(service):
    service.send([])
    service.start_worker()
    events = messy_leagues(rounds=3)
    for number, codec in enumerate(("gzip", "snappy", "lz4", "zstd")):
        client = producer(service, transactional_id=service.topics.prefix, compression_type=codec)
        client.init_transactions()
        client.begin_transaction()
        produce(client, service, events[number::4])
        client.commit_transaction()
        client.begin_transaction()
        produce(client, service, [match("aborted", 1, "Ghosts", "Shades", (9, 0), league="north")])
        client.abort_transaction()
    wait_until(lambda: service.ends() == service.ends("read_uncommitted"), "the last abort's markers")
    service.settle()
    assert not differences(service.outputs(), service.replayed())
    assert ("north", "T0") in service.latest("ratings")
    assert ("north", "Ghosts") not in service.latest("ratings")


def test_bad_records_are_rejected_whole_and_stop_nothing(service):
    service.send([])
    service.start_worker()
    home = partition_for(b"x", service.partitions)
    good = json.dumps(match("m", 1, score=(1, 0))).encode()
    kept = [
        (b"x", None, home),
        (b"x", b"\xff\x00", home),
        (None, good, home),
        (b"y", good, home),
        (b"x", good, (home + 1) % service.partitions),
        (b"x", random.Random(0).randbytes(1_048_000), home),
        (IMPORT_KEY, b"{}", home),
        (IMPORT_KEY, b'{"type":"import","format":1,"league":"x","id":"a","start":0,"end":99}', home),
    ]
    plain, squeezing = producer(service), producer(service, compression_type="zstd")
    for key, value, partition in kept:
        plain.produce(service.topics.matches, value, key, partition)
        plain.flush()
    for key, value in ((b"x", b"a" * (20 << 20)), (b"k" * (5 << 20), good), (b"x", good)):
        squeezing.produce(service.topics.matches, value, key, home)
        squeezing.flush()
    service.settle()

    found = rejections(service)
    whole = {(key, rejected.original_bytes): rejected.reason for key, rejected in found}
    assert len(found) == len(kept) + 2
    assert all((key, value) in whole for key, value, _ in kept)
    assert "partitioner=murmur2_random" in whole[b"x", good]
    assert sum("too large to copy here" in rejected.reason for _, rejected in found) == 2
    assert {key: rating["matches"] for key, rating in service.latest("ratings").items()} == {
        ("x", "A"): 1,
        ("x", "B"): 1,
    }


def test_added_partitions_move_no_league(service, admin):
    events = messy_leagues(rounds=2)
    service.send(events[:200])
    service.environment["SKILLSTREAM_KAFKA_OPTIONS"] += ",metadata_max_age_ms=500"
    service.start_worker()
    service.settle()
    for done in admin.create_partitions(
        [NewPartitions(t, 7) for t in (service.topics.matches, service.topics.ratings)]
    ).values():
        done.result()
    wait_until(lambda: len(service.ends()) == 7, "the new partitions")
    service.send(events[200:])
    service.settle()
    assert not differences(service.outputs(), service.replayed())

    before = service.latest("ratings")
    produce(producer(service), service, [match("late", 99, "T0", "T1", (5, 0), league="north")], partition=5)
    service.settle()
    [(_, rejected)] = rejections(service)
    assert "over the first 3 partitions" in rejected.reason
    assert service.latest("ratings") == before


def test_a_recreated_topic_stops_the_worker(service, admin):
    service.send(messy_leagues(rounds=1))
    running = service.start_worker()
    service.checkpointed()
    name = service.topics.matches
    admin.delete_topics([name])[name].result()

    def recreated():
        with suppress(KafkaException):
            return admin.create_topics([NewTopic(name, service.partitions)])[name].result() is None

    wait_until(recreated, "the topic")
    service.send(messy_leagues(rounds=4, seed=9))
    assert "re-created" in running.failure()
    assert "re-created" in service.start_worker().failure()


def test_a_shortened_log_is_enough_only_while_redis_covers_the_rest(service, admin, private_redis):
    events = messy_leagues(rounds=3)
    service.send(events)
    expected = service.replayed()
    worker = service.start_worker()
    service.checkpointed()
    worker.stop()
    cuts = [TopicPartition(service.topics.matches, number, end) for number, end in service.ends().items()]
    for done in admin.delete_records(cuts).values():
        done.result()

    worker = service.start_worker()
    worker.wait_for("serving", service.partitions)
    private_redis.client().flushall()
    service.checkpointed()  # From memory
    worker.stop()
    assert not differences(service.outputs(), expected)

    private_redis.client().flushall()
    assert "the records between were deleted" in service.start_worker().failure()


def test_topics_are_made_safely_or_not_at_all(service, admin, tmp_path):
    assert f"missing Kafka topics: {service.topics.matches}" in service.run(
        "worker", "--no-create-topics", succeed=False
    )
    name = service.topics.matches
    admin.create_topics([NewTopic(name, 2, config={"cleanup.policy": "compact"})])[name].result()
    assert "set cleanup.policy=delete" in service.run("worker", succeed=False)
