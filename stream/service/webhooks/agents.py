"""One Faust agent for each endpoint. They share nothing with each other or with the rating agent."""

import asyncio
import logging
from collections.abc import AsyncIterable, Iterable
from typing import Any, get_args

import aiohttp
import faust
import msgspec
from aiokafka import ConsumerRecord

from stream.events.outputs import Alert
from stream.models.webhooks import Webhook
from stream.service.connections import Kafka
from stream.service.health import Monitor
from stream.service.metrics import Metrics
from stream.service.webhooks.endpoint import Endpoint, Outcome
from stream.service.webhooks.feed import AlertFeed

log = logging.getLogger(__name__)


def add_webhook_agents(
    app: faust.App, kafka: Kafka, topic: str, webhooks: Iterable[Webhook], monitor: Monitor
) -> None:
    for webhook in webhooks:
        courier = _Courier(Endpoint(webhook), AlertFeed(kafka, topic, webhook.name), monitor.metrics)
        app.agent(_AlertChannel(app, feed=courier.feed), name=f"webhook-{webhook.name}")(courier.run)


class _AlertChannel(faust.Channel):  # type: ignore[misc]
    """Pulls from a feed. A Faust topic would share the app's consumer, and so its back-pressure."""

    def __init__(self, app: faust.App, *, feed: AlertFeed, **settings: Any) -> None:
        super().__init__(app, **settings)
        self._feed = feed

    def clone(self, **settings: Any) -> Any:
        return super().clone(feed=self._feed, **settings)

    async def __anext__(self) -> ConsumerRecord:
        return await self._feed.next()


class _Courier:
    def __init__(self, endpoint: Endpoint, feed: AlertFeed, metrics: Metrics) -> None:
        self.feed = feed
        self._endpoint = endpoint
        self._name = endpoint.webhook.name
        self._attempts = {
            name: metrics.webhook_attempts.labels(self._name, name) for name in get_args(Outcome)
        }

    async def run(self, records: AsyncIterable[ConsumerRecord]) -> None:
        """Posts alerts to one webhook."""
        try:
            async with aiohttp.ClientSession(trust_env=True, cookie_jar=aiohttp.DummyCookieJar()) as session:
                async for record in records:
                    if wait := await self._attempt(session, record):
                        # Fetching it again, not holding it, leaves it to its new owner after a rebalance.
                        self.feed.again(record)
                        await asyncio.sleep(wait)
                    else:
                        await self.feed.done(record)
        finally:
            await self.feed.close()

    async def _attempt(self, session: aiohttp.ClientSession, record: ConsumerRecord) -> float:
        """Returns the seconds to wait before trying again, or 0 when this record is settled."""
        about = {"webhook": self._name, "partition": record.partition, "offset": record.offset}
        try:
            alert = msgspec.json.decode(record.value or b"", type=Alert)
        except (ValueError, RecursionError):
            log.warning("skipped a record that is not an alert", extra=about)
            return 0
        if not self._endpoint.wants(alert):
            return 0
        outcome, cause, wait = await self._endpoint.post(session, alert, record.value)
        self._attempts[outcome].inc()
        if outcome == "failed":
            log.warning("webhook failed", extra=about | {"cause": cause, "retry_seconds": round(wait, 1)})
        elif outcome == "refused":
            log.error("webhook refused an alert, which is skipped", extra=about | {"cause": cause})
        return wait
