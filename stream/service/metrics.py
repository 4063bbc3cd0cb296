"""What one worker knows of its partitions, and the Prometheus metrics made from it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Final

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stream.events.inputs import Record
from stream.league.processor import Processor

STUCK_SECONDS: Final = 60
STUCK_RESTORING_SECONDS: Final = 600  # Loading a large checkpoint shows no progress until it is done

# Each field of `Processor.counts`, with its metric's name and meaning.
_COUNTS: Final = {
    "events": ("events", "Input records applied or rejected"),
    "results": ("results", "Results rated"),
    "duplicates": ("duplicates", "Records that repeated what was known"),
    "stale": ("stale_events", "Records older than what was known"),
    "late": ("late_results", "Results that arrived after a later one"),
    "corrections": ("corrections", "Results changed or voided"),
    "rejected": ("rejections", "Records sent to the rejected topic"),
    "scored": ("scored_results", "Results whose forecast was scored"),
    "log_loss": ("log_loss", "Sum of the log loss of the scored results"),
}
_LATENCY_BUCKETS: Final = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)


class Metrics:
    """Counters outlive a partition's assignment; gauges exist only while it is held."""

    def __init__(self, role: str, watches: Mapping[int, "PartitionWatch"]) -> None:
        self.role = role
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.registry.register(_PartitionGauges(role, watches))
        counter = partial(Counter, namespace="skillstream", registry=self.registry)
        self.counts = {field: counter(*about, ["role", "partition"]) for field, about in _COUNTS.items()}
        self.recoveries = counter("recoveries", "Times that state was healed or reloaded", ["role", "reason"])
        self.ready = Gauge(
            "skillstream_ready", "1 while /readyz passes", ["role"], registry=self.registry
        ).labels(role)
        self.latency = Histogram(
            "skillstream_latency_seconds",
            "From the Kafka timestamp of a batch's first record to the commit of its outputs",
            ["role"],
            registry=self.registry,
            buckets=_LATENCY_BUCKETS,
        ).labels(role)
        self.webhook_attempts = counter("webhook_attempts", "Posts to a webhook", ["webhook", "outcome"])


class PartitionWatch:
    """The shard reports each step here. Every call costs the same whatever the size of the batch."""

    def __init__(self, partition: int, metrics: Metrics) -> None:
        self._metrics = metrics
        self._counters = {
            field: counter.labels(metrics.role, partition) for field, counter in metrics.counts.items()
        }
        self._counted: dict[str, float] = {}
        self._last_event = time.time()
        self._unsaved_since: float | None = None
        self._waiting_since: float | None = None
        self._committed = 0
        self.processor: Processor | None = None
        """None while restoring."""
        self.position: int | None = None
        self.end: int | None = None

    def restoring(self, next_offset: int) -> None:
        self.processor = None
        self._move_to(next_offset)

    def serving(self, next_offset: int, processor: Processor) -> None:
        # Counting starts here, since what was replayed was counted when it was first published.
        self.processor = processor
        self._counted = {field: getattr(processor.counts, field) for field in _COUNTS}
        self._move_to(next_offset)

    def committed(self, records: Sequence[Record]) -> None:
        if not records or self.processor is None:
            return
        now = time.time()
        self._metrics.latency.observe(max(now - records[0].timestamp / 1000, 0))
        self._last_event = records[-1].timestamp / 1000
        self._unsaved_since = self._unsaved_since or now
        self._committed = records[-1].offset + 1
        self._move_to(self._committed)
        counts = self.processor.counts
        for field, counted in self._counted.items():
            if (count := getattr(counts, field)) > counted:
                self._counters[field].inc(count - counted)
                self._counted[field] = count

    def checkpointed(self, next_offset: int) -> None:
        self._unsaved_since = None if next_offset >= self._committed else time.time()

    def recovered(self, reason: str) -> None:
        self._metrics.recoveries.labels(self._metrics.role, reason).inc()

    def saw_end(self, end: int | None) -> None:
        """Notes where the log ends, or None when Kafka does not answer, which no restart would cure."""
        self.end = end
        if end is None or (self.processor is not None and not self.lag):
            self._waiting_since = None
        elif self._waiting_since is None:
            self._waiting_since = time.monotonic()

    @property
    def waiting(self) -> bool:
        """There was work to do at the last look, and none has been done since."""
        return self._waiting_since is not None

    @property
    def stuck(self) -> bool:
        patience = STUCK_RESTORING_SECONDS if self.processor is None else STUCK_SECONDS
        return self._waiting_since is not None and time.monotonic() - self._waiting_since > patience

    @property
    def lag(self) -> int | None:
        return None if self.end is None or self.position is None else max(self.end - self.position, 0)

    @property
    def feed_age(self) -> float:
        return max(time.time() - self._last_event, 0)

    @property
    def checkpoint_age(self) -> float:
        return time.time() - self._unsaved_since if self._unsaved_since else 0

    def _move_to(self, position: int) -> None:
        # A shard that fails and recovers to the same place, over and over, is still stuck.
        if position != self.position:
            self.position = position
            self._waiting_since = None


_GAUGES: Final[dict[str, tuple[str, Callable[[PartitionWatch], float | None]]]] = {
    "lag_records": ("Input offsets not yet applied", lambda watch: watch.lag),
    "feed_age_seconds": ("Since the last record applied, or the assignment", lambda watch: watch.feed_age),
    "checkpoint_age_seconds": ("How long Redis has been behind Kafka", lambda watch: watch.checkpoint_age),
    "restoring": ("1 while state is being loaded or replayed", lambda watch: watch.processor is None),
    "stuck": ("1 while there is work and no progress", lambda watch: watch.stuck),
    "leagues": ("Leagues held", lambda watch: len(watch.processor.leagues) if watch.processor else None),
}


class _PartitionGauges(Collector):
    def __init__(self, role: str, watches: Mapping[int, PartitionWatch]) -> None:
        self._role = role
        self._watches = watches

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, (meaning, read) in _GAUGES.items():
            family = GaugeMetricFamily(f"skillstream_{name}", meaning, labels=["role", "partition"])
            for partition, watch in self._watches.items():
                if (value := read(watch)) is not None:
                    family.add_metric([self._role, str(partition)], value)
            yield family
