"""Where the demo's events go: a state machine in this process, or real Kafka and Redis."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Final, NamedTuple

from stream.events.errors import SkillstreamError
from stream.events.inputs import LogRecord
from stream.league.processor import Processor, warm_up
from stream.models.config import Config
from stream.service.batches import Pair
from stream.service.connections import Kafka, redis_connection
from stream.service.live_model import agree_on_model
from stream.service.reader import StateReader
from stream.service.sender import event_sender
from stream.service.tasks import first_to_finish
from stream.service.topics import Topics
from stream.web.demo.script import Send
from stream.web.model import ReadModel
from stream.web.state import EmbeddedState, RedisState, StateSource
from stream.web.topics import TopicFollower

_POLL_SECONDS: Final = 0.25
_MODEL_VARIABLES: Final = ("SKILLSTREAM_PRESET", "SKILLSTREAM_CONFIG")


class Embedded:
    def __init__(self, config: Config, model: ReadModel) -> None:
        self._processor = Processor(config)
        self._model = model
        self._offset = 0
        self.state: StateSource = EmbeddedState(self._processor)

    async def perform(self, show: Callable[[Send], Awaitable[None]]) -> None:
        await asyncio.to_thread(warm_up, self._processor.config)
        self._model.finish_loading()
        await show(self._send)

    async def settle(self) -> None:
        """Nothing is ever in flight here."""

    async def _send(self, pairs: Sequence[Pair]) -> None:
        now = time.time()
        records = [
            LogRecord(offset, int(now * 1000), *pair) for offset, pair in enumerate(pairs, self._offset)
        ]
        self._offset += len(records)
        self._model.apply(self._processor.process(records), now)


class Servers(NamedTuple):
    kafka: str
    redis: str
    prefix: str


class OnServers:
    """Runs a worker of its own, and reads the output topics as `web` does."""

    def __init__(self, config: Config, model: ReadModel, servers: Servers) -> None:
        self._config = config
        self._servers = servers
        self._kafka = Kafka(servers.kafka)
        self._topics = Topics(servers.prefix)
        self._model = model
        self._follower = TopicFollower(model, self._kafka, self._topics)
        self.state: StateSource = RedisState(servers.redis, self._topics)

    async def perform(self, show: Callable[[Send], Awaitable[None]]) -> None:
        async def once_loaded(send: Send) -> None:
            while not self._model.loaded:
                await asyncio.sleep(_POLL_SECONDS)
            await show(send)

        async with event_sender(self._kafka, self._topics) as sender:
            # The worker takes its model from Kafka, and so sends nothing to a configuration's webhooks.
            await agree_on_model(sender.deployment, self._config)
            async with self._worker() as worker:
                await first_to_finish(once_loaded(sender.send), self._follower.run(), _watch(worker))

    async def settle(self) -> None:
        """Waits until all that was sent is in Redis and in the read model."""
        async with self._kafka.consuming(self._topics.matches) as consumer:
            ends = await consumer.end_offsets(list(consumer.assignment()))
        async with redis_connection(self._servers.redis) as redis:
            while not await _stored(
                StateReader(redis, self._topics), {at.partition: end for at, end in ends.items()}
            ):
                await asyncio.sleep(_POLL_SECONDS)
        await self._follower.catch_up()

    @asynccontextmanager
    async def _worker(self) -> AsyncIterator[asyncio.subprocess.Process]:
        kafka, redis, prefix = self._servers
        # Through the environment, since other users can read a command line and a URL may hold a password.
        environment = {name: value for name, value in os.environ.items() if name not in _MODEL_VARIABLES}
        environment |= {"SKILLSTREAM_KAFKA": kafka, "SKILLSTREAM_REDIS": redis, "SKILLSTREAM_PREFIX": prefix}
        command = ["-m", "stream", "worker", "--metrics", "off", "--log-level", "warning"]
        worker = await asyncio.create_subprocess_exec(sys.executable, *command, env=environment)
        try:
            yield worker
        finally:
            if worker.returncode is None:
                worker.terminate()
                await worker.wait()


async def _stored(reader: StateReader, ends: dict[int, int]) -> bool:
    try:
        summaries = await reader.checkpoints()
    except SkillstreamError:
        return False  # The worker has yet to write anything
    offsets = {partition: summary.offset for partition, summary in summaries.items() if summary}
    return all(offsets.get(partition, 0) >= end for partition, end in ends.items())


async def _watch(worker: asyncio.subprocess.Process) -> None:
    if status := await worker.wait():
        raise SkillstreamError(f"the demo's worker stopped with status {status}")
