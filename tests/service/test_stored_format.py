"""What this release stores must open in every later one. Never regenerate a released sample: add another.

`stored-format-1` was written by a worker from a simulated feed, of which `rest.jsonl` is the remainder.
"""

import base64
import json
from pathlib import Path

import pytest

from stream.events.inputs import LogRecord
from stream.events.outputs import encode
from stream.league.processor import Processor
from stream.service import formats, transfer
from stream.service.connections import Kafka, redis_connection
from stream.service.deployment import Deployment
from stream.service.live_model import live_config
from stream.service.progress import Progress
from stream.service.reader import StateReader
from stream.service.topics import Topics
from tests.support.driver import NOW

SAMPLE = Path(__file__).parent / "stored-format-1"
TOPICS = Topics("sample")


def sample(name):
    return json.loads((SAMPLE / name).read_text())


def assert_table(ratings, when):
    found = {rating.team: [rating.rating, rating.sd, rating.matches] for rating in ratings}
    assert found == {team: pytest.approx(row, abs=0.011) for team, row in sample("tables.json")[when].items()}


def assert_goes_on(processor):
    assert_table(processor.table("x"), "stored")
    lines = (SAMPLE / "rest.jsonl").read_bytes().splitlines()
    processor.process(LogRecord(0, NOW * 1000, None, line) for line in lines)
    assert_table(processor.table("x"), "after the rest")


@pytest.fixture
def deployment():
    deployment = Deployment(Kafka("127.0.0.1"), TOPICS, {})
    deployment.absorb(LogRecord(0, 0, None, encode(record)) for record in sample("kafka.json")["control"])
    return deployment


async def test_redis(private_redis):
    client = private_redis.client()
    for key, value in sample("redis.json").items():
        if key.endswith(":journal"):
            client.rpush(key, *map(base64.b64decode, value))
        elif key.endswith(":index"):
            client.zadd(key, dict.fromkeys(value, 0))
        elif key.endswith(":leagues"):
            client.hset(key, mapping=value)
        else:
            client.set(key, value)
    async with redis_connection(private_redis.url) as redis:
        reader = StateReader(redis, TOPICS)
        assert_goes_on(await reader.processor("x"))
        await redis.delete(*await redis.keys("*:journal"))  # So that only the teams' keys can answer
        assert_table((await reader.view("x")).table(), "stored")


def test_kafka(deployment):
    progress = formats.decode(encode(sample("kafka.json")["progress"]), Progress, "the sample")
    assert (progress.deployment, progress.offset) == (deployment.identity, progress.last.offset + 1)
    assert live_config(deployment).fingerprint == progress.model


def test_an_exported_league(deployment):
    processor = Processor(live_config(deployment))
    processor.replace_league(transfer.unpack((SAMPLE / "x.state").read_bytes()).entries)
    assert_goes_on(processor)
