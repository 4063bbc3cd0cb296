"""Creates missing topics, and refuses settings that would lose data."""

import asyncio
import logging
from typing import Any, Final, NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from stream.events.errors import SkillstreamError
from stream.service.batches import BATCH_OVERHEAD
from stream.service.connections import Kafka
from stream.service.topics import CONFIGS, SINGLE_PARTITION, Topics, TopicSettings

logger = logging.getLogger(__name__)

_DEFAULT_BATCH_BYTES: Final = 1_000_000
_CREATION_SECONDS: Final = 30


class TopicFacts(NamedTuple):
    partitions: int
    batch_bytes: int
    """The most that one batch of records may hold."""


async def provision(kafka: Kafka, topics: Topics, create: TopicSettings | None) -> dict[str, TopicFacts]:
    """Describes each kind of topic. Missing ones are an error unless `create` says how to make them."""
    names = {kind: topics.name(kind) for kind in CONFIGS}
    async with kafka.administering() as admin:
        counts = await _partition_counts(admin)
        if missing := {kind: name for kind, name in names.items() if name not in counts}:
            if create is None:
                raise SkillstreamError(
                    f"missing Kafka topics: {', '.join(missing.values())}; check --prefix, "
                    "or let `skillstream worker` create them"
                )
            await _create(admin, missing, counts.get(topics.matches, create.partitions), create.replicas)
            async with asyncio.timeout(_CREATION_SECONDS):
                while not (counts := await _partition_counts(admin)).keys() >= {*missing.values()}:
                    await asyncio.sleep(0.05)
        configs = await _configs(admin, list(names.values()))
    for kind, name in names.items():
        _check(kind, name, configs[name])
    return {
        kind: TopicFacts(
            counts[name], int(configs[name].get("max.message.bytes", _DEFAULT_BATCH_BYTES)) - BATCH_OVERHEAD
        )
        for kind, name in names.items()
    }


async def _partition_counts(admin: AIOKafkaAdminClient) -> dict[str, int]:
    # Asking by name would let a broker create the topic, with its own default settings.
    described = await admin.describe_topics()
    return {topic["topic"]: len(topic["partitions"]) for topic in described if topic["partitions"]}


async def _create(
    admin: AIOKafkaAdminClient, names: dict[str, str], partitions: int, replicas: int | None
) -> None:
    replicas = replicas or min(3, len((await admin.describe_cluster())["brokers"]))
    wanted = [
        NewTopic(name, 1 if kind in SINGLE_PARTITION else partitions, replicas, topic_configs=CONFIGS[kind])
        for kind, name in names.items()
    ]
    for name, code, message in (await admin.create_topics(wanted)).topic_errors:
        if code and for_code(code) is not TopicAlreadyExistsError:
            raise SkillstreamError(f"cannot create the topic {name}: {message or for_code(code).__name__}")


async def _configs(admin: AIOKafkaAdminClient, names: list[str]) -> dict[str, dict[str, Any]]:
    """A topic's settings are empty if this client may not see them."""
    responses = await admin.describe_configs(
        [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    )
    return {
        name: {entry[0]: entry[1] for entry in entries}
        for response in responses
        for _, _, _, name, entries in response.resources
    }


def _check(kind: str, name: str, config: dict[str, Any]) -> None:
    needed = CONFIGS[kind]["cleanup.policy"]
    found = config.get("cleanup.policy", needed)
    if kind in ("matches", "progress", *SINGLE_PARTITION) and found != needed:
        raise SkillstreamError(
            f"{name} has cleanup.policy={found}, which would lose records that recovery needs; "
            f"set cleanup.policy={needed}"
        )
    if kind == "matches" and {config.get(f"retention.{unit}", "-1") for unit in ("ms", "bytes")} != {"-1"}:
        logger.warning(
            "%s deletes old records, after which a lost Redis cannot be rebuilt; "
            "set retention.ms=-1 and retention.bytes=-1",
            name,
        )
