"""One endpoint's place in the alerts topic, kept as the offsets of a consumer group of its own."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Final

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import IllegalStateError

from stream.service.connections import KAFKA_ERRORS, Kafka, explain
from stream.service.webhooks.endpoint import LONGEST_RETRY_AFTER_SECONDS

log = logging.getLogger(__name__)

NEW_ENDPOINT_LOOKBACK_SECONDS: Final = 600
"""A new endpoint misses nothing raised while it was starting, and is not flooded with old news."""


class AlertFeed:
    """Rides out Kafka's errors. After one, the alerts since the last commit come again."""

    def __init__(self, kafka: Kafka, topic: str, webhook: str) -> None:
        self._kafka = kafka
        self._topic = topic
        self._group = f"{topic}.webhook.{webhook}"
        self._earliest_ms = int(1000 * (time.time() - NEW_ENDPOINT_LOOKBACK_SECONDS))
        self._consumer: AIOKafkaConsumer = None
        self._placed: set[TopicPartition] = set()

    async def next(self) -> ConsumerRecord:
        while True:
            try:
                if record := await self._fetch():
                    return record
            except KAFKA_ERRORS as error:
                log.warning("cannot read alerts", extra={"group": self._group, "cause": explain(error)})
                await self.close()
                await asyncio.sleep(2)

    async def done(self, record: ConsumerRecord) -> None:
        with suppress(*KAFKA_ERRORS):  # The next commit covers it, or else the next owner repeats it
            await self._consumer.commit({TopicPartition(record.topic, record.partition): record.offset + 1})

    def again(self, record: ConsumerRecord) -> None:
        with suppress(IllegalStateError):  # Another worker has the partition now, and starts at this record
            self._consumer.seek(TopicPartition(record.topic, record.partition), record.offset)

    async def close(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer:
            with suppress(*KAFKA_ERRORS):
                await asyncio.wait_for(consumer.stop(), 5)

    async def _fetch(self) -> ConsumerRecord | None:
        self._consumer = self._consumer or await self._kafka.consumer(
            self._topic, group_id=self._group, max_poll_interval_ms=2000 * LONGEST_RETRY_AFTER_SECONDS
        )
        for partition in self._consumer.assignment() - self._placed:
            await self._place(partition)
        for partition, [record] in (await self._consumer.getmany(timeout_ms=1000, max_records=1)).items():
            if partition in self._placed:
                return record
            self.again(record)  # Assigned during this fetch
        return None

    async def _place(self, partition: TopicPartition) -> None:
        """Commits a new endpoint's starting point at once, so that no later outage can move it."""
        consumer = self._consumer
        if await consumer.committed(partition) is None:
            end = (await consumer.end_offsets([partition]))[partition]
            recent = (await consumer.offsets_for_times({partition: self._earliest_ms}))[partition]
            start = recent.offset if recent else end
            await consumer.commit({partition: start})
            consumer.seek(partition, start)
        self._placed.add(partition)
