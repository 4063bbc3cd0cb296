"""The read model on real Kafka."""

import asyncio

import pytest
from aiokafka.admin import NewPartitions, NewTopic

from stream.events.outputs import Rating, encode
from stream.service.connections import Kafka
from stream.service.topics import Topics
from stream.web import topics as following
from stream.web.model import ReadModel


def rating(team):
    return encode(Rating(1, 0, "epl", team, 1500.0, None, 1, "2025-01-01T00:00:00Z"))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


@pytest.fixture
async def model(kafka, prefix, monkeypatch):
    monkeypatch.setattr(following, "_CHECK_SECONDS", 0.1)
    model = ReadModel()
    follower = asyncio.create_task(following.TopicFollower(model, Kafka(kafka), Topics(prefix)).run())
    yield model
    follower.cancel()
    await asyncio.gather(follower, return_exceptions=True)


async def test_it_waits_for_topics_shows_only_committed_records_and_follows_changes_of_topic(
    model, kafka, prefix
):
    def teams():
        return {standing.team for standing in model.board("epl").standings}

    topics, client = Topics(prefix), Kafka(kafka)
    await until(lambda: "Waiting for a worker" in (model.problem or ""))
    async with client.administering() as admin:
        await admin.create_topics(
            [NewTopic(name, 3, 1) for name in (topics.forecasts, topics.ratings, topics.alerts)]
        )
        async with client.producing(transactional_id=prefix) as producer:
            await producer.begin_transaction()
            await producer.send_and_wait(topics.ratings, rating("aborted"))
            await producer.abort_transaction()
            async with producer.transaction():
                for value in (b"not JSON", b'{"type": "from a later release"}', rating("committed")):
                    await producer.send(topics.ratings, value)
        await until(lambda: "committed" in teams() and model.status().connection == "connected")
        board = model.board("epl")
        await asyncio.sleep(0.5)
        assert teams() == {"committed"}
        assert model.board("epl") is board, "topics that did not change were read again"

        await admin.create_partitions({topics.ratings: NewPartitions(4)})
        await until(lambda: model.board("epl") is not board)
        async with client.producing() as producer:
            await producer.send_and_wait(topics.ratings, rating("in a new partition"), partition=3)
        await until(lambda: teams() == {"committed", "in a new partition"})

        await admin.delete_topics([topics.ratings])
        await until(lambda: model.problem)
        await admin.create_topics([NewTopic(topics.ratings, 4, 1)])
        await until(lambda: model.status().connection == "connected" and not teams())
