"""What all the processes of one prefix agree on, kept on its control topic: the layout and the model."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import msgspec
from aiokafka import TopicPartition
from aiokafka.partitioner import murmur2
from msgspec import Raw, Struct

from stream.events.inputs import Record
from stream.service import batches, formats
from stream.service.connections import Kafka
from stream.service.provisioning import TopicFacts, provision
from stream.service.topics import Topics, TopicSettings


@lru_cache(maxsize=1 << 17)
def partition_for(key: bytes, partitions: int) -> int:
    """As Kafka's Java client does it."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions


class Layout(Struct):
    """Partition counts as they first were. Kafka lets them grow, but a league must never move."""

    identity: str
    partitions: dict[str, int]


class Model(Struct):
    generation: int
    fingerprint: str
    config: Raw


class Control(Struct, omit_defaults=True):
    """One record. The first layout wins, and so does the first model of each generation."""

    format: int
    layout: Layout | None = None
    model: Model | None = None


@dataclass
class Deployment:
    kafka: Kafka
    topics: Topics
    facts: dict[str, TopicFacts]
    layouts: list[Layout] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    """Every model that has been live, the present one last."""
    next_offset: int = 0

    @property
    def identity(self) -> str:
        return self.layouts[0].identity

    @property
    def partitions(self) -> int:
        """How many partitions leagues are spread over."""
        return self.layouts[0].partitions["matches"]

    def partition_of(self, league: str) -> int:
        return partition_for(league.encode(), self.partitions)

    def target(self, kind: str, source: int) -> TopicPartition:
        """Where the input partition `source` writes on one of the other topics."""
        return TopicPartition(self.topics.name(kind), source % self.layouts[0].partitions[kind])

    def misrouting(self, league: str, partition: int) -> str | None:
        """Why `league` cannot be rated in `partition`, if it cannot."""
        home = self.partition_of(league)
        if home == partition:
            return None
        return (
            f"league {league!r} belongs in partition {home}, not {partition}: partition by the murmur2 hash "
            f"of the key over the first {self.partitions} partitions, as Kafka's Java client does "
            "(with librdkafka, kcat or confluent-kafka, set partitioner=murmur2_random)"
        )

    def absorb(self, records: Iterable[Record]) -> None:
        for record in records:
            self.next_offset = record.offset + 1
            control = formats.decode(record.value, Control, self.topics.control)
            if control and control.layout:
                self.layouts.append(control.layout)
            if control and control.model and control.model.generation == len(self.models):
                self.models.append(control.model)

    async def refresh(self) -> None:
        topic = TopicPartition(self.topics.control, 0)
        first, end = await batches.bounds(self.kafka, topic)
        self.absorb(await batches.read_records(self.kafka, topic, max(first, self.next_offset), end))

    async def propose(self, layout: Layout | None = None, model: Model | None = None) -> None:
        """Another process may get there first: look at the outcome afterwards."""
        value = msgspec.json.encode(Control(formats.FORMAT, layout, model))
        async with self.kafka.producing(acks="all") as producer:
            # A key of its own keeps every record safe from compaction.
            await producer.send_and_wait(self.topics.control, value, uuid.uuid4().hex.encode(), partition=0)
        await self.refresh()


async def open_deployment(kafka: Kafka, topics: Topics, create: TopicSettings | None = None) -> Deployment:
    live = None if topics.shadow is None else await open_deployment(kafka, Topics(topics.prefix), create)
    deployment = Deployment(kafka, topics, await provision(kafka, topics, create))
    await deployment.refresh()
    if not deployment.layouts:
        counts = {kind: facts.partitions for kind, facts in deployment.facts.items()}
        if live:
            counts["matches"] = live.partitions
        await deployment.propose(layout=Layout(uuid.uuid4().hex, counts))
    return deployment
