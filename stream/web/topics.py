"""Feeds the read model from the output topics, from their beginning, so that a restart loses nothing."""

import asyncio
import logging
from typing import Final

import msgspec
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError, NoError, UnknownTopicOrPartitionError, for_code

from stream.events.errors import SkillstreamError
from stream.events.outputs import decode_output
from stream.service.connections import Kafka, explain
from stream.service.topics import Topics
from stream.web.model import ReadModel

_CHECK_SECONDS: Final = 2.0
_ANSWER_SECONDS: Final = 5.0
_RECORDS_A_TURN: Final = 500  # of the event loop

logger = logging.getLogger(__name__)


class TopicFollower:
    def __init__(self, model: ReadModel, kafka: Kafka, topics: Topics) -> None:
        self._model = model
        self._kafka = kafka
        self._names = [topics.forecasts, topics.ratings, topics.alerts]
        self._consumer: AIOKafkaConsumer = None

    async def run(self) -> None:
        """Follows the topics for ever, and reads them afresh if they are re-created or gain partitions."""
        while True:
            try:
                async with (
                    self._kafka.administering() as admin,
                    self._kafka.consuming(retry_backoff_ms=500) as consumer,
                ):
                    await self._follow(admin, consumer)
            except (SkillstreamError, KafkaError, OSError) as error:
                self._report(str(error) if isinstance(error, SkillstreamError) else explain(error))
                await asyncio.sleep(_CHECK_SECONDS)

    async def catch_up(self) -> None:
        """Returns when the model holds all that the topics hold now. It must have loaded."""
        ends = await self._consumer.end_offsets(list(self._consumer.assignment()))
        while not await _reached(self._consumer, ends):
            await asyncio.sleep(0.05)

    async def _follow(self, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer) -> None:
        partitions = await self._partitions(admin)
        consumer.assign(partitions)
        self._consumer = consumer
        ends = await consumer.end_offsets(partitions)
        self._model.start_loading()
        self._report(None)
        watch = asyncio.create_task(self._until_replaced(admin, consumer, ends))
        try:
            while not watch.done():
                if not self._model.loaded and await _reached(consumer, ends):
                    self._model.finish_loading()
                await self._read(consumer)
            watch.result()
        finally:
            watch.cancel()

    async def _read(self, consumer: AIOKafkaConsumer) -> None:
        batches = await consumer.getmany(timeout_ms=200, max_records=_RECORDS_A_TURN)
        for records in batches.values():
            for record in records:
                try:
                    output = decode_output(record.value or b"")
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    logger.warning("Skipped %s at offset %d: %s", record.topic, record.offset, error)
                else:
                    self._model.apply([output], record.timestamp / 1000)
        await asyncio.sleep(0)  # getmany does not yield while it has records in hand

    async def _until_replaced(
        self, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer, ends: dict[TopicPartition, int]
    ) -> None:
        """The consumer retries a dead broker in silence, so ask it something now and then."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    if await self._partitions(admin) != sorted(ends):
                        return
                    latest = await consumer.end_offsets(list(ends))
            except (KafkaError, OSError):
                self._report("Kafka is not answering")
                continue
            if any(latest[partition] < end for partition, end in ends.items()):
                return
            ends = latest
            self._report(None)

    async def _partitions(self, admin: AIOKafkaAdminClient) -> list[TopicPartition]:
        partitions: list[TopicPartition] = []
        for topic in await admin.describe_topics(self._names):
            name, error = topic["topic"], for_code(topic["error_code"])
            if error is UnknownTopicOrPartitionError:
                raise SkillstreamError(f"Waiting for a worker to create the topic {name}")
            if error is not NoError:
                raise error(name)
            partitions += (TopicPartition(name, partition["partition"]) for partition in topic["partitions"])
        return sorted(partitions)

    def _report(self, problem: str | None) -> None:
        if problem != self._model.problem:
            logger.log(logging.WARNING if problem else logging.INFO, problem or "Reading the output topics")
        self._model.problem = problem


async def _reached(consumer: AIOKafkaConsumer, ends: dict[TopicPartition, int]) -> bool:
    return all([await consumer.position(partition) >= end for partition, end in ends.items()])
