"""The worker: one process of the consumer group, running the partitions that it is given."""

import asyncio
import gc
import logging
import signal
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Final

from aiokafka import TopicPartition

from stream.league.processor import warm_up
from stream.models.config import Config
from stream.service import framing, live_model
from stream.service.checkpoints import StoreUnavailable
from stream.service.connections import Kafka, RedisClient, redis_connection
from stream.service.deployment import Deployment, open_deployment
from stream.service.health import Monitor
from stream.service.intake import Intake
from stream.service.partition import Partition
from stream.service.progress import Batch
from stream.service.tasks import first_to_finish
from stream.service.topics import Topics, TopicSettings
from stream.service.transactions import SharedWriter
from stream.service.webhooks import add_webhook_agents

logger = logging.getLogger(__name__)

_CHORE_SECONDS: Final = 1.0
_COLLECTION_SECONDS: Final = 5.0
_TURNS_TO_FULL_COLLECTION: Final = 120
_REUSED_BYTES: Final = 30 << 20
"""Once it has freed a block this large, glibc reuses smaller ones instead of mapping new pages."""


@dataclass(frozen=True)
class WorkerSettings:
    kafka: str
    redis: str
    topics: Topics
    config: Config | None
    """None to run whichever model is live."""
    create: TopicSettings | None
    metrics: str | None


class Worker:
    def __init__(self, deployment: Deployment, redis: RedisClient, monitor: Monitor) -> None:
        self._deployment = deployment
        self._redis = redis
        self._monitor = monitor
        self._config = live_model.live_config(deployment)
        self._writer = SharedWriter(deployment.kafka, deployment.topics.group)
        self._partitions: dict[int, Partition] = {}  # Kept through a rebalance, which often gives them back
        self._running: dict[int, asyncio.Task[None]] = {}
        self._rearranging = asyncio.Lock()
        self._failed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._stopping = False
        self.intake = Intake(deployment.kafka, deployment.topics, self)

    async def run(self, stop: asyncio.Event) -> None:
        await asyncio.to_thread(warm_up, self._config)  # Health checks are answered meanwhile
        await asyncio.to_thread(framing.warm_up)
        bytes(_REUSED_BYTES)
        await first_to_finish(self._serve(stop), self.intake.run())

    async def _serve(self, stop: asyncio.Event) -> None:
        try:
            await first_to_finish(
                stop.wait(),
                asyncio.shield(self._failed),
                self._follow_model(),
                self._announce_model(),
                self._report_offsets(),
                _collect_garbage(),
            )
        finally:
            self._stopping = True
            await self.revoked()

    async def assigned(self, partitions: set[int]) -> None:
        async with self._rearranging:
            await self._stop_all()
            self._drop(self._partitions.keys() - partitions)
            self._start(partitions)
            self._monitor.joined = True
        logger.info("joined the group", extra={"partitions": sorted(partitions)})

    async def revoked(self) -> None:
        async with self._rearranging:
            self._monitor.joined = False
            await self._stop_all()

    def deliver(self, partition: int, batch: Batch | None) -> None:
        if partition in self._running:
            self._partitions[partition].deliver(batch)

    def _start(self, partitions: set[int]) -> None:
        for number in () if self._stopping else partitions:
            if number not in self._partitions:
                shard, log = live_model.open_shard(
                    self._deployment, self._redis, self._config, number, self._writer
                )
                self._partitions[number] = Partition(number, shard, log, self._monitor.assign(number))
            task = asyncio.create_task(self._partitions[number].run(partial(self.intake.follow, number)))
            task.add_done_callback(self._note_failure)
            self._running[number] = task

    def _drop(self, partitions: set[int]) -> None:
        for number in partitions:
            del self._partitions[number]
            self._monitor.revoke(number)

    def _note_failure(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()) and not self._failed.done():
            self._failed.set_exception(error)

    async def _stop_all(self) -> None:
        await asyncio.gather(*(self._partitions[number].stop(task) for number, task in self._running.items()))
        self._running.clear()
        await self._writer.close()  # Whoever gets one of the partitions will fence it

    async def _follow_model(self) -> None:
        deployment = self._deployment
        control = TopicPartition(deployment.topics.control, 0)
        async with deployment.kafka.consuming() as consumer:
            consumer.assign([control])
            consumer.seek(control, deployment.next_offset)
            async for record in consumer:
                # A shard takes its generation from the deployment, so both must change at once.
                async with self._rearranging:
                    generations = len(deployment.models)
                    deployment.absorb([record])
                    if len(deployment.models) > generations:
                        await self._switch(live_model.live_config(deployment))

    async def _switch(self, config: Config) -> None:
        logger.info("switching to a new model", extra={"model": config.fingerprint})
        await asyncio.to_thread(warm_up, config)
        partitions = set(self._running)
        await self._stop_all()
        self._config = config
        self._drop(set(self._partitions))
        self._start(partitions)

    async def _announce_model(self) -> None:
        while True:
            with suppress(StoreUnavailable):
                await live_model.announce(self._redis, self._deployment, self._config)
            await asyncio.sleep(_CHORE_SECONDS)

    async def _report_offsets(self) -> None:
        while True:
            await asyncio.sleep(_CHORE_SECONDS)
            partitions = self._partitions.items()
            if offsets := {
                number: held.published for number, held in partitions if held.published is not None
            }:
                await self.intake.report(offsets)


async def _collect_garbage() -> None:
    """By the clock. By the count of objects, it would search every batch and yet miss a few large buffers."""
    gc.freeze()
    gc.set_threshold(100_000, 50, 100)
    for turn in count(1):
        await asyncio.sleep(_COLLECTION_SECONDS)
        gc.collect(1 if turn % _TURNS_TO_FULL_COLLECTION else 2)


async def run_worker(settings: WorkerSettings) -> None:
    """Runs until SIGINT or SIGTERM."""
    kafka, topics, stop = Kafka(settings.kafka), settings.topics, asyncio.Event()
    role = "live" if topics.shadow is None else f"shadow-{topics.shadow}"
    await kafka.check()
    async with (
        redis_connection(settings.redis) as redis,
        Monitor(kafka, topics.matches, settings.metrics, role) as monitor,
    ):
        deployment = await open_deployment(kafka, topics, settings.create)
        await live_model.agree_on_model(deployment, settings.config)
        worker = Worker(deployment, redis, monitor)
        if settings.config and topics.shadow is None:
            add_webhook_agents(worker.intake.app, kafka, topics.alerts, settings.config.webhooks, monitor)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await worker.run(stop)
    logger.info("stopped")
