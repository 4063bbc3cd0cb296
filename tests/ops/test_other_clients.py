"""kcat, confluent-kafka and Kafka's console tools, each on both sides of a real worker."""

import json
import shutil
import subprocess

import pytest
from confluent_kafka import Producer

from deploy import servers
from stream.analysis import simulated
from tests.support.servers import require
from tests.support.service import Service


@pytest.fixture(scope="module")
def service(kafka, redis_url, tmp_path_factory):
    with Service(kafka, redis_url, tmp_path_factory.mktemp("clients")) as service:
        service.start_worker().wait_for("joined the group")
        yield service


def keyed_lines(client):
    events = [event | {"league": f"{client}-{event['league']}"} for event in simulated.results(24, leagues=4)]
    return [f"{event['league']}\t{json.dumps(event)}\n" for event in events]


def run(command, lines=()):
    return subprocess.run(command, input="".join(lines), capture_output=True, text=True, check=True).stdout


def settled_ratings(service, client):
    service.settle()
    outputs = service.outputs()
    assert outputs == service.replayed()
    assert not any(kind == "rejected" for kind, _ in outputs)
    ratings = [
        value.decode() for (kind, _), values in outputs.items() if kind == "ratings" for value in values
    ]
    assert sum(f'"{client}-league' in rating for rating in ratings) == 48
    return sorted(ratings)


def test_kcat(service):
    kcat = [require(shutil.which("kcat"), "kcat"), "-q", "-b", service.kafka]
    produce = ["-P", "-t", service.topics.matches, "-K", "\t", "-X", "partitioner=murmur2_random"]
    run([*kcat, *produce, "-z", "snappy"], keyed_lines("kcat"))
    expected = settled_ratings(service, "kcat")
    consume = ["-C", "-e", "-t", service.topics.ratings, "-X", "check.crcs=true"]
    assert sorted(run([*kcat, *consume]).splitlines()) == expected


def test_confluent_kafka(service):
    settings = {"partitioner": "murmur2_random", "compression.type": "zstd", "enable.idempotence": True}
    producer = Producer({"bootstrap.servers": service.kafka, **settings})
    for line in keyed_lines("confluent"):
        key, value = line.split("\t")
        producer.produce(service.topics.matches, value, key)
    assert producer.flush(60) == 0
    assert settled_ratings(service, "confluent")  # Which reads with confluent-kafka too


def test_java_console_tools(service, java):
    def tool(name, topic, *options):
        main = f"org.apache.kafka.tools.{name}"
        return servers.java(main, "--bootstrap-server", service.kafka, "--topic", topic, *options)

    options = ("--reader-property", "parse.key=true", "--compression-codec", "lz4")
    run(tool("ConsoleProducer", service.topics.matches, *options), keyed_lines("java"))
    expected = settled_ratings(service, "java")
    options = ("--from-beginning", "--isolation-level=read_committed", f"--max-messages={len(expected)}")
    printed = run(tool("consumer.ConsoleConsumer", service.topics.ratings, *options))
    assert sorted(line for line in printed.splitlines() if line.startswith("{")) == expected
