"""Reads the rejected topic, and sends its records to the input topic again."""

from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass

import msgspec
from aiokafka import TopicPartition
from msgspec import Struct

from stream.events.errors import BadEvent, SkillstreamError
from stream.events.outputs import Rejected
from stream.league.processor import record_decoder
from stream.service import batches
from stream.service.connections import Kafka
from stream.service.deployment import open_deployment
from stream.service.live_model import live_config
from stream.service.replica import IMPORT_KEY
from stream.service.sender import event_sender
from stream.service.topics import Topics


class Rejection(Struct):
    id: str
    """Its partition and offset on the rejected topic, such as "3:17"."""
    time: float
    """When it was rejected, in epoch seconds."""
    record: Rejected


@dataclass(frozen=True)
class Selection:
    ids: Collection[str] = ()
    league: str | None = None
    reason: str = ""
    since: float = 0

    def includes(self, rejection: Rejection) -> bool:
        return (
            (not self.ids or rejection.id in self.ids)
            and self.league in (None, rejection.record.league)
            and self.reason.casefold() in rejection.record.reason.casefold()
            and rejection.time >= self.since
        )


async def read_rejections(kafka: Kafka, topics: Topics, selection: Selection) -> AsyncIterator[Rejection]:
    """Partition by partition, oldest first, up to where the topic ended when this began."""
    deployment = await open_deployment(kafka, topics)
    partitions = [TopicPartition(topics.rejected, n) for n in range(deployment.facts["rejected"].partitions)]
    async with kafka.consuming() as consumer:
        firsts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
    for number, partition in enumerate(partitions):
        async for batch in batches.read(kafka, partition, firsts[partition], ends[partition]):
            for record in batch.records:
                try:
                    rejected = msgspec.json.decode(record.value or b"", type=Rejected)
                except (ValueError, RecursionError):
                    continue  # No worker wrote it
                rejection = Rejection(f"{number}:{record.offset}", record.timestamp / 1000, rejected)
                if selection.includes(rejection):
                    yield rejection


async def send_again(
    kafka: Kafka, topics: Topics, selection: Selection, skipped: Callable[[str], None]
) -> int:
    """Sends each record under its league's key. One that is still unreadable would only come back."""
    found = [rejection async for rejection in read_rejections(kafka, topics, selection)]
    if missing := {*selection.ids} - {rejection.id for rejection in found}:
        raise SkillstreamError(f"there is no rejected record {min(missing)!r}; nothing was sent")
    if not found:
        return 0
    async with event_sender(kafka, topics, create=None) as sender:
        decode = record_decoder(live_config(sender.deployment))
        pairs: list[batches.Pair] = []
        # A league's records may have strayed into several partitions.
        for rejection in sorted(found, key=lambda each: each.time):
            key, value = rejection.record.key_bytes, rejection.record.original_bytes
            try:
                if key == IMPORT_KEY or value is None:
                    raise BadEvent("it holds no event")
                pairs.append((decode(value, key).league.encode(), value))
            except BadEvent as error:
                skipped(f"{rejection.id} was not sent: {error}")
        return await sender.send(pairs)
