"""Liveness, readiness and metrics, against a real broker."""

import asyncio

import aiohttp
import pytest
from aiokafka.admin import NewTopic
from prometheus_client.parser import text_string_to_metric_families

from stream.events.errors import ConfigError
from stream.league.processor import Processor
from stream.models import config
from stream.service import health, metrics
from stream.service.connections import Kafka
from stream.service.health import Monitor


@pytest.fixture
async def cluster(kafka, prefix, monkeypatch):
    monkeypatch.setattr(health, "POLL_SECONDS", 0.01)
    cluster = Kafka(kafka)
    async with cluster.administering() as admin:
        await admin.create_topics([NewTopic(prefix, 1, 1)])
    return cluster


async def get(monitor, path):
    async with aiohttp.request("GET", monitor.url + path) as response:
        return response.status, await response.text()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_partition_that_stops_moving_fails_both_checks(cluster, prefix, monkeypatch):
    monkeypatch.setattr(metrics, "STUCK_SECONDS", 0)
    async with Monitor(cluster, prefix, "0") as monitor:
        assert await get(monitor, "/readyz") == (503, "joining the consumer group\n")
        monitor.joined = True
        watch, processor = monitor.assign(0), Processor(config.load())
        assert await get(monitor, "/readyz") == (503, "partition 0 is restoring\n")
        assert await get(monitor, "/healthz") == (200, "ok\n")
        watch.serving(0, processor)
        await until(lambda: watch.lag == 0)
        assert await get(monitor, "/readyz") == (200, "ok\n")

        async with cluster.producing() as producer:
            await producer.send_and_wait(prefix, b"{}")
        await until(lambda: watch.stuck)
        watch.restoring(0)
        watch.serving(0, processor)  # Recovering to the same place is no progress
        assert (
            await get(monitor, "/healthz") == await get(monitor, "/readyz") == (503, "partition 0 is stuck\n")
        )
        families = text_string_to_metric_families((await get(monitor, "/metrics"))[1])
        values = {sample.name: sample.value for family in families for sample in family.samples}
        assert [values[f"skillstream_{name}"] for name in ("lag_records", "stuck", "ready")] == [1, 1, 0]

        watch.serving(1, processor)
        assert await get(monitor, "/healthz") == (200, "ok\n")


async def test_aborted_records_are_not_lag(cluster, prefix):
    async with cluster.producing(transactional_id=prefix) as producer:
        await producer.begin_transaction()
        await producer.send_and_wait(prefix, b"{}")
        await producer.abort_transaction()
    async with Monitor(cluster, prefix, "0") as monitor:
        watch = monitor.assign(0)
        watch.serving(0, Processor(config.load()))
        await until(lambda: watch.end == 2 and watch.lag == 0)
        assert not watch.waiting


def test_a_restart_is_not_called_for_while_kafka_is_away(monkeypatch):
    monkeypatch.setattr(metrics, "STUCK_RESTORING_SECONDS", -1)
    watch = metrics.PartitionWatch(0, metrics.Metrics("live", {}))
    watch.saw_end(5)
    assert watch.stuck
    watch.saw_end(None)
    assert not watch.stuck


async def test_workers_on_one_machine_find_their_own_loopback_ports(cluster, prefix):
    async with Monitor(cluster, prefix) as first, Monitor(cluster, prefix) as second:
        assert first.url != second.url
        assert second.url.startswith("http://127.0.0.1:")
        for address, cause in ((first.url.removeprefix("http://"), "already in use"), ("nine", "HOST:PORT")):
            with pytest.raises(ConfigError, match=cause):
                await Monitor(cluster, prefix, address).__aenter__()
