"""Serves /metrics, /healthz and /readyz, and watches the input topic independently of the worker."""

import asyncio
import logging
import socket
from contextlib import AsyncExitStack
from typing import Final, Self
from urllib.parse import urlsplit

from aiohttp import web
from aiokafka import AIOKafkaConsumer, TopicPartition
from prometheus_client.aiohttp import make_aiohttp_handler

from stream.events.errors import ConfigError
from stream.service.connections import KAFKA_ERRORS, Kafka, explain
from stream.service.metrics import Metrics, PartitionWatch
from stream.service.tasks import cancel

log = logging.getLogger(__name__)

LOOPBACK: Final = "127.0.0.1"
DEFAULT_PORTS: Final = range(9464, 9564)
POLL_SECONDS: Final = 5


class Monitor:
    """`address` is "host:port", "off", or None for the first free default port on loopback."""

    def __init__(self, kafka: Kafka, topic: str, address: str | None = None, role: str = "live") -> None:
        self._kafka = kafka
        self._topic = topic
        self._address = address
        self._watches: dict[int, PartitionWatch] = {}
        self._kafka_trouble: str | None = None
        self._resources = AsyncExitStack()
        self.metrics = Metrics(role, self._watches)
        self.metrics.ready.set_function(lambda: not self.reasons_not_ready())
        self.joined = False
        self.url: str | None = None

    def assign(self, partition: int) -> PartitionWatch:
        watch = self._watches[partition] = PartitionWatch(partition, self.metrics)
        return watch

    def revoke(self, partition: int) -> None:
        self._watches.pop(partition, None)

    def reasons_not_alive(self) -> list[str]:
        return [f"partition {number} is stuck" for number, watch in self._watches.items() if watch.stuck]

    def reasons_not_ready(self) -> list[str]:
        reasons = self.reasons_not_alive()
        reasons += [
            f"partition {n} is restoring" for n, watch in self._watches.items() if not watch.processor
        ]
        if not self.joined:
            reasons.append("joining the consumer group")
        if self._kafka_trouble:
            reasons.append(f"Kafka: {self._kafka_trouble}")
        return reasons

    async def __aenter__(self) -> Self:
        if self._address != "off":
            async with AsyncExitStack() as resources:
                await self._serve(resources)
                consumer = await resources.enter_async_context(self._kafka.consuming(fetch_max_bytes=1 << 16))
                resources.push_async_callback(cancel, asyncio.create_task(self._poll(consumer)))
                self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    async def _serve(self, resources: AsyncExitStack) -> None:
        async def alive(_: web.Request) -> web.Response:
            return _verdict(self.reasons_not_alive())

        async def ready(_: web.Request) -> web.Response:
            return _verdict(self.reasons_not_ready())

        listener = resources.enter_context(_listen(self._address))
        app = web.Application()
        app.router.add_get("/metrics", make_aiohttp_handler(self.metrics.registry))
        app.router.add_get("/healthz", alive)
        app.router.add_get("/readyz", ready)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        resources.push_async_callback(runner.cleanup)
        site = web.SockSite(runner, listener)
        await site.start()
        self.url = site.name
        log.info("serving metrics and health checks", extra={"url": self.url})

    async def _poll(self, consumer: AIOKafkaConsumer) -> None:
        while True:
            try:
                async with asyncio.timeout(10):
                    await self._look(consumer)
                self._kafka_trouble = None
            except KAFKA_ERRORS as error:
                self._kafka_trouble = explain(error)
                for watch in self._watches.values():
                    watch.saw_end(None)
            await asyncio.sleep(POLL_SECONDS)

    async def _look(self, consumer: AIOKafkaConsumer) -> None:
        watches = {TopicPartition(self._topic, number): watch for number, watch in self._watches.items()}
        ends = await consumer.end_offsets(list(watches)) if watches else {}
        for partition, end in ends.items():
            watch = watches[partition]
            position = watch.position
            if watch.waiting and watch.processor and position is not None and position < end:
                # A transactional producer leaves markers and aborted records, which no worker ever sees.
                following = await _next_record_offset(consumer, partition, position, end)
                if watch.position == position:
                    watch.position = following
            watch.saw_end(end)


async def _next_record_offset(
    consumer: AIOKafkaConsumer, partition: TopicPartition, start: int, end: int
) -> int:
    consumer.assign([partition])
    try:
        consumer.seek(partition, start)
        while (position := await consumer.position(partition)) < end:
            if records := (await consumer.getmany(timeout_ms=50, max_records=1)).get(partition):
                return int(records[0].offset)
        return int(position)
    finally:
        consumer.unsubscribe()


def _verdict(reasons: list[str]) -> web.Response:
    return web.Response(status=503 if reasons else 200, text="\n".join(reasons or ["ok"]) + "\n")


def _listen(address: str | None) -> socket.socket:
    host, port = _parse_address(address) if address else (LOOPBACK, None)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in DEFAULT_PORTS if port is None else [port]:
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            cause = explain(error)
    raise ConfigError(f"cannot serve metrics on {host}:{candidate}: {cause}")


def _parse_address(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}" if ":" in address else f"//:{address}")
        if parts.port is not None:
            return parts.hostname or LOOPBACK, parts.port
    except ValueError:
        pass
    raise ConfigError(f"the metrics address must be HOST:PORT, PORT or off, not {address!r}")
