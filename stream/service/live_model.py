"""Which model is live. Kafka holds the truth; Redis holds a copy for readers."""

import logging
from functools import partial

import msgspec
from msgspec import Raw, Struct

from stream.events.errors import SkillstreamError
from stream.league.processor import Processor
from stream.models import config as configs
from stream.models.config import Config
from stream.service import formats
from stream.service.connections import RedisClient
from stream.service.deployment import Deployment, Model
from stream.service.log import KafkaLog
from stream.service.shard import Rules, Shard
from stream.service.store import RedisStore, namespace, reaching_redis
from stream.service.topics import Topics
from stream.service.transactions import SharedWriter

logger = logging.getLogger(__name__)


class Announcement(Struct):
    """All that a reader needs to find and understand the live state."""

    format: int
    partitions: int
    model: str
    config: Raw


def announcement_key(topics: Topics) -> str:
    return f"{topics.own_prefix}:live"


def live_config(deployment: Deployment) -> Config:
    return configs.loads(bytes(deployment.models[-1].config)) if deployment.models else configs.load()


async def make_live(deployment: Deployment, config: Config) -> None:
    """Workers follow within a second. If another change got there first, that one stands."""
    await deployment.propose(
        model=Model(len(deployment.models), config.fingerprint, Raw(configs.dumps(config)))
    )


async def agree_on_model(deployment: Deployment, wanted: Config | None) -> None:
    """Only a new deployment takes its model from a worker, so a mistyped option cannot re-rate everything."""
    if not deployment.models:
        await make_live(deployment, wanted or configs.load())
    if wanted is None or wanted.fingerprint == live_config(deployment).fingerprint:
        return
    if all(wanted.fingerprint != model.fingerprint for model in deployment.models):
        raise SkillstreamError(
            f"{deployment.topics.own_prefix} is rated with another model or settings. To change them, run "
            "`skillstream rebuild` with these options; to keep them, leave out --preset and --config"
        )
    logger.warning("`skillstream rebuild` has replaced this worker's model; using the live one")


async def announce(redis: RedisClient, deployment: Deployment, config: Config) -> None:
    key = announcement_key(deployment.topics)
    wanted = msgspec.json.encode(
        Announcement(formats.FORMAT, deployment.partitions, config.fingerprint, Raw(configs.dumps(config)))
    )
    with reaching_redis():
        [found] = await redis.mget([key])  # Unlike GET, it reads a key of another type as missing
        if found != wanted:
            formats.decode(found, Announcement, f"the Redis key {key}")
            await redis.set(key, wanted)


def open_shard(
    deployment: Deployment,
    redis: RedisClient,
    config: Config,
    partition: int,
    shared: SharedWriter | None = None,
) -> tuple[Shard, KafkaLog]:
    fingerprint = config.fingerprint
    new_processor = partial(Processor, config, partial(deployment.misrouting, partition=partition))
    rules = Rules(deployment.identity, fingerprint, len(deployment.models) - 1, new_processor)
    log = KafkaLog(deployment, partition, shared)
    store = RedisStore(redis, namespace(deployment.topics.own_prefix, partition, fingerprint))
    return Shard(rules, log, store), log
