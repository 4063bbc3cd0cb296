"""Changes the model: rates the log again beside the running workers, then has them switch."""

import asyncio
import time
from collections.abc import Callable
from typing import Final

from stream.models.config import Config
from stream.service import live_model
from stream.service.connections import RedisClient
from stream.service.deployment import Deployment
from stream.service.log import all_published
from stream.service.store import RedisStore, namespace

NEAR_ENOUGH: Final = 20_000
"""Offsets that a worker may be left to replay when it switches."""
MAX_PASSES: Final = 5
SWITCH_SECONDS: Final = 120


async def rebuild(
    deployment: Deployment, redis: RedisClient, config: Config, advance: Callable[[int], None]
) -> bool:
    """Makes `config` the live model. True if workers have switched, False if they will when they run."""
    reached: dict[int, int] = {}
    for _ in range(MAX_PASSES):
        for partition, published in (await all_published(deployment)).items():
            if partition not in reached or published.offset - reached[partition] > NEAR_ENOUGH:
                shard, _log = live_model.open_shard(deployment, redis, config, partition)
                shard.on_replay = lambda batch: advance(len(batch.records))
                await shard.catch_up(published)
                await shard.checkpoint()
                reached[partition] = published.offset

    await deployment.refresh()
    while not deployment.models or live_model.live_config(deployment).fingerprint != config.fingerprint:
        await live_model.make_live(deployment, config)
    switched = await _wait_for_workers(deployment, config.fingerprint)
    await live_model.announce(redis, deployment, config)
    for model in {model.fingerprint for model in deployment.models} - {config.fingerprint}:
        for partition in reached:
            await RedisStore(redis, namespace(deployment.topics.own_prefix, partition, model)).delete()
    return switched


async def _wait_for_workers(deployment: Deployment, model: str) -> bool:
    deadline = time.monotonic() + SWITCH_SECONDS
    while time.monotonic() < deadline and await _has_workers(deployment):
        if all(progress.model == model for progress in (await all_published(deployment)).values()):
            return True
        await asyncio.sleep(0.25)
    return False


async def _has_workers(deployment: Deployment) -> bool:
    async with deployment.kafka.administering() as admin:
        [response] = await admin.describe_consumer_groups([deployment.topics.group])
    return bool(response.to_object()["groups"][0]["members"])
