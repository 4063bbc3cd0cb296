"""A look at a running service from outside: its connections, partitions and leagues."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from aiokafka import TopicPartition
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment
from msgspec import Struct

from stream.events.errors import SkillstreamError
from stream.service.connections import ConnectionFailed, Kafka, redis_address, redis_connection
from stream.service.deployment import open_deployment
from stream.service.log import all_published
from stream.service.reader import StateReader, Summary
from stream.service.topics import Topics


class PartitionStatus(Struct):
    """Offsets are those of the next input record."""

    partition: int
    worker: str | None
    end: int
    published: int | None
    lag: int
    checkpoint: int | None
    checkpoint_written: float | None
    """Epoch seconds."""


class LeagueStatus(Struct):
    league: str
    partition: int
    teams: int


class Status(Struct):
    time: float
    kafka: str
    security: str
    redis: str
    prefix: str
    model: str | None = None
    """The live configuration's fingerprint."""
    partitions: list[PartitionStatus] = []
    leagues: list[LeagueStatus] = []
    problems: list[str] = []


async def read_status(kafka: Kafka, redis_url: str, topics: Topics) -> Status:
    """A failed connection raises. Any other trouble is listed, beside what could still be read."""
    status = Status(
        time.time(), ",".join(kafka.servers), kafka.security, redis_address(redis_url), topics.own_prefix
    )
    await kafka.check()
    checkpoints: dict[int, Summary | None] = {}
    async with redis_connection(redis_url) as redis:
        with _noting_problems(status):
            checkpoints = await StateReader(redis, topics).checkpoints()
    status.leagues = sorted(
        (
            LeagueStatus(league, partition, teams)
            for partition, summary in checkpoints.items()
            for league, teams in (summary.leagues if summary else {}).items()
        ),
        key=lambda each: each.league,
    )
    with _noting_problems(status):
        await _read_partitions(status, kafka, topics, checkpoints)
    if unserved := [str(each.partition) for each in status.partitions if each.worker is None]:
        status.problems.append(f"no worker has partition {', '.join(unserved)}")
    return status


@contextmanager
def _noting_problems(status: Status) -> Iterator[None]:
    try:
        yield
    except ConnectionFailed:
        raise
    except SkillstreamError as error:
        status.problems.append(str(error))


async def _read_partitions(
    status: Status, kafka: Kafka, topics: Topics, checkpoints: dict[int, Summary | None]
) -> None:
    deployment = await open_deployment(kafka, topics)
    status.model = deployment.models[-1].fingerprint if deployment.models else None
    published, workers = await asyncio.gather(all_published(deployment), _workers(kafka, topics))
    inputs = [TopicPartition(topics.matches, n) for n in range(deployment.facts["matches"].partitions)]
    async with kafka.consuming() as consumer:
        firsts, ends = await consumer.beginning_offsets(inputs), await consumer.end_offsets(inputs)
    for number, partition in enumerate(inputs):
        offset = published[number].offset if number in published else None
        checkpoint = checkpoints.get(number)
        status.partitions.append(
            PartitionStatus(
                partition=number,
                worker=workers.get(number),
                end=ends[partition],
                published=offset,
                lag=max(ends[partition] - (offset or firsts[partition]), 0),
                checkpoint=checkpoint.offset if checkpoint else None,
                checkpoint_written=checkpoint.written if checkpoint else None,
            )
        )


async def _workers(kafka: Kafka, topics: Topics) -> dict[int, str]:
    """Each assigned partition's owner: its host, and the end of its id in the group."""
    async with kafka.administering() as admin:
        [response] = await admin.describe_consumer_groups([topics.group])
    [group] = response.to_object()["groups"]
    return {
        partition.partition: f"{member['client_host'].lstrip('/')}/{member['member_id'][-8:]}"
        for member in group["members"]
        if member["member_assignment"]
        for partition in ConsumerProtocolMemberAssignment.decode(member["member_assignment"]).partitions()
    }
