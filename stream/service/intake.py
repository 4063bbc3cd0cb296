"""Has Faust deliver whole batches, from offsets of our choosing. All use of Faust's internals is here."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from typing import Any, Final, Protocol, TypeAlias

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage
from mode import CrashingSupervisor

from stream.service import batches
from stream.service.connections import Kafka
from stream.service.progress import Batch
from stream.service.topics import Topics

CONSUMER_SETTINGS: Final = {
    "auto_offset_reset": "none",
    "partition_assignment_strategy": [RoundRobinPartitionAssignor],
    # The least that brokers allow by default. It is how long a killed worker's leagues wait.
    "session_timeout_ms": 6_000,
    "heartbeat_interval_ms": 1_000,
    "rebalance_timeout_ms": 30_000,
    # A partition that is resumed has to wait for the fetch in flight.
    "fetch_max_wait_ms": 100,
    "metadata_max_age_ms": 5_000,
}
_PULSE_SECONDS: Final = 1.0
_FETCH_SECONDS: Final = 0.01
"""The least time between fetches, so that a steady feed's events share a round of Faust and a transaction."""
_FAUST_LOGGER: Final = logging.getLogger("faust")

_Fetched: TypeAlias = dict[TP, Batch | None]


class Receiver(Protocol):
    async def assigned(self, partitions: set[int]) -> None:
        """Nothing is fetched from a partition until `Intake.follow` asks for it."""

    async def revoked(self) -> None:
        """Every rebalance begins by taking all partitions away."""

    def deliver(self, partition: int, batch: Batch | None) -> None:
        """None means that the log no longer has the offset that was asked for."""


class _Thread(driver.AIOKafkaConsumerThread):  # type: ignore[misc]
    """The consumer has a thread of its own, so it stays in the group while state is being restored."""

    logger = _FAUST_LOGGER

    def __post_init__(self) -> None:
        super().__post_init__()
        self._positions: dict[TopicPartition, int] = {}
        self._pulsed = 0.0

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(**self.app.consumer_settings)

    async def on_start(self) -> None:
        await super().on_start()
        batches.prepare_for_fetch(self._consumer)
        batches.pace_fetches(self._consumer, _FETCH_SECONDS)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._positions.clear()
        for partition in self._consumer.assignment():
            self._consumer.seek(partition, 0)
            self._consumer.pause(partition)
        await super().on_partitions_assigned(assigned, generation_id)

    def follow(self, partition: TopicPartition, offset: int | None) -> None:
        self._positions.pop(partition, None)
        if partition not in self._consumer.assignment():
            return
        if offset is None:
            self._consumer.pause(partition)
        else:
            self._positions[partition] = offset
            self._consumer.seek(partition, offset)
            self._consumer.resume(partition)

    async def _fetch_records(self, consumer: AIOKafkaConsumer, *_: Any, **__: Any) -> _Fetched:
        try:
            fetched = await batches.fetch(consumer, _PULSE_SECONDS)
        except NoOffsetForPartitionError:
            return {}
        except OffsetOutOfRangeError as error:
            for partition in error.args[0]:
                self.follow(partition, None)
            return {TP(*partition): None for partition in error.args[0]}
        # Faust may drop a batch in a rebalance. An empty one now and then reveals the gap.
        if pulse := time.monotonic() - self._pulsed > _PULSE_SECONDS:
            self._pulsed = time.monotonic()
        found: _Fetched = {}
        for partition in self._positions.keys() & consumer.assignment():
            if pulse or partition in fetched:
                start, end = self._positions[partition], await consumer.position(partition)
                found[TP(*partition)] = Batch(start, end, fetched.get(partition, []))
                self._positions[partition] = end
        return found

    async def report(self, offsets: dict[TopicPartition, int]) -> None:
        with suppress(KafkaError):
            await self._consumer.commit(offsets)

    async def check(self) -> None:
        batches.raise_background_errors(self._consumer)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        return {}

    def verify_event_path(self, now: float, tp: TP) -> None:
        """It counts acknowledged events, of which there are none here."""

    def close(self) -> None:
        """Faust would close the consumer from the wrong thread, if a rebalance came while it stops."""


class _Consumer(driver.Consumer):  # type: ignore[misc]
    logger = _FAUST_LOGGER

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: TP, fetched: _Fetched) -> ConsumerMessage:
        # With every offset at 0, Faust takes none for a repeat.
        record = ConsumerRecord(tp.topic, tp.partition, 0, 0, 0, None, fetched, None, 0, 0, ())
        return super()._to_message(tp, record)

    def highwater(self, tp: TP) -> int:
        return 0


class _Transport(driver.Transport):  # type: ignore[misc]
    Consumer = _Consumer


class _WholeBatches:
    def iterate(self, fetched: _Fetched) -> Iterator[tuple[TP, _Fetched]]:
        """One message for all partitions, so that their batches arrive together and share a transaction."""
        if fetched:
            yield min(fetched), fetched


class _AsItIs(faust.Schema):  # type: ignore[misc]
    def loads_value(self, app: faust.App, message: ConsumerMessage, **_: Any) -> Any:
        return message.value


class _App(faust.App):  # type: ignore[misc]
    class BootStrategy(faust.App.BootStrategy):  # type: ignore[misc]
        enable_kafka_producer = False

    logger = _FAUST_LOGGER
    consumer_settings: dict[str, Any]

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """There are no tables, so the file system may be read-only."""

    async def _producer_flush(self, logger: Any) -> None:
        """Outputs go through `transactions` instead."""


class Intake:
    """A Faust app, with one agent that hands batches to a `Receiver`."""

    def __init__(self, kafka: Kafka, topics: Topics, receiver: Receiver) -> None:
        self._topic = topics.matches
        self.app = app = _App(
            topics.group,
            ConsumerScheduler=_WholeBatches,
            agent_supervisor=CrashingSupervisor,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        app.consumer_settings = kafka.consumer_settings(group_id=topics.group, **CONSUMER_SETTINGS)

        async def rate(stream: AsyncIterator[_Fetched]) -> None:
            async for fetched in stream:
                for tp, batch in fetched.items():
                    receiver.deliver(tp.partition, batch)

        async def assigned(_: faust.App, partitions: set[TP], **__: Any) -> None:
            await receiver.assigned({tp.partition for tp in partitions})

        async def revoked(_: faust.App, partitions: set[TP], **__: Any) -> None:
            await receiver.revoked()

        app.agent(app.topic(self._topic, schema=_AsItIs(), acks=False), name="rate")(rate)
        app.on_partitions_assigned.connect(assigned)
        app.on_partitions_revoked.connect(revoked)
        # Its timers warn whenever the loop is busy, which is what a backlog looks like.
        logging.getLogger("mode.timers").setLevel(logging.ERROR)

    def follow(self, partition: int, offset: int | None) -> None:
        """Fetches from `offset` on, or stops fetching."""
        thread = self.app.consumer._thread
        thread.thread_loop.call_soon_threadsafe(thread.follow, TopicPartition(self._topic, partition), offset)

    async def report(self, offsets: Mapping[int, int]) -> None:
        """Commits the group's offsets, for tools that show lag. Nothing here reads them."""
        thread = self.app.consumer._thread
        named = {TopicPartition(self._topic, partition): offset for partition, offset in offsets.items()}
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(thread.report(named), thread.thread_loop))

    async def run(self) -> None:
        """Runs until it is cancelled, or raises what stopped Faust."""
        starting = asyncio.create_task(self.app.start())  # Returns only once the group has been joined
        try:
            while self.app.crash_reason is None:
                await asyncio.sleep(_PULSE_SECONDS)
                if starting.done():
                    starting.result()
                thread = self.app.consumer._thread
                if thread._consumer is not None and thread._consumer._coordinator is not None:
                    await asyncio.wrap_future(
                        asyncio.run_coroutine_threadsafe(thread.check(), thread.thread_loop)
                    )
            raise self.app.crash_reason
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.app.stop(), 10)
            starting.cancel()
