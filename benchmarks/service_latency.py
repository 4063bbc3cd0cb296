"""From producing an event to reading its forecast with a read_committed consumer."""

import argparse
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import count
from typing import Any, Final

import msgspec
import numpy as np
from confluent_kafka import OFFSET_END, TopicPartition

from benchmarks import contenders
from benchmarks.contenders import GENERIC, PARTITIONS, RELAY, Running
from deploy.servers import wait_until
from stream.analysis import simulated
from stream.events.outputs import encode, encode_lines
from stream.service.deployment import partition_for

WARM_UP_SECONDS: Final = 3
BACKFILL: Final = 800_000
QUIET: Final = "league-0"


class _Named(msgspec.Struct):
    league: str
    match_id: str


def delays(running: Running, events: list[dict[str, Any]], rate: int) -> list[float]:
    """In milliseconds, each from when the event was due, so that a slow producer hides nothing."""
    topics, decode = running.service.topics, msgspec.json.Decoder(_Named).decode
    producer = running.producer(linger_ms=0, enable_idempotence=True, socket_nagle_disable=True)
    number = {(event["league"], event["match_id"]): index for index, event in enumerate(events)}
    found: dict[int, float] = {}
    with closing(running.consumer()) as consumer:
        partitions = {partition_for(league.encode(), PARTITIONS) for league, _ in number}
        ends = [TopicPartition(topics.forecasts, partition, OFFSET_END) for partition in partitions]
        for end in ends:
            end.offset = consumer.get_watermark_offsets(end, timeout=30)[1]
        consumer.assign(ends)
        start, sent = time.monotonic(), 0
        while len(found) < len(events):
            while sent < min((time.monotonic() - start) * rate, len(events)):
                producer.produce(topics.matches, encode(events[sent]), events[sent]["league"])
                sent += 1
            messages = consumer.consume(1000, timeout=0.001)
            now = time.monotonic()
            for forecast in (decode(message.value()) for message in messages):
                if (index := number.get((forecast.league, forecast.match_id))) is not None:
                    found[index] = 1000 * (now - start - index / rate)
            producer.poll(0)
            if running.process.poll() is not None or now - start > len(events) / rate + 120:
                raise SystemExit(f"forecasts are missing:\n{running.process.log}")
    return [found[index] for index in sorted(found)]


def measure(running: Running, rate: int, seconds: int, leagues: int, load: Any = None) -> list[float]:
    events = list(simulated.results(1 + rate * (WARM_UP_SECONDS + seconds), leagues=leagues))
    delays(running, events[:1], rate)  # Waits for the contender to start
    delays(running, events[1 : -rate * seconds], rate)
    with load or nullcontext():
        return delays(running, events[-rate * seconds :], rate)


@contextmanager
def backfill(running: Running, beside: bool) -> Iterator[None]:
    """`skillstream publish` of another league's long history."""
    service, home = running.service, partition_for(QUIET.encode(), PARTITIONS)
    names = (f"history-{number}" for number in count())
    league = next(name for name in names if (partition_for(name.encode(), PARTITIONS) == home) == beside)
    file = service.directory / "history.jsonl"
    file.write_bytes(encode_lines(event | {"league": league} for event in simulated.results(BACKFILL)))
    before = service.ends()
    publisher = service.start([sys.executable, "-m", "stream", "publish", file])
    wait_until(lambda: service.ends() != before, "the backfill")
    yield
    publisher.crash()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    cases = [
        (f"{GENERIC.name}: 1,000 a second in 24 leagues", GENERIC, 1000, 24, None),
        (f"{RELAY.name}: the same", RELAY, 1000, 24, None),
        (f"{GENERIC.name}: 1,000 a second in one league", GENERIC, 1000, 1, None),
        ("A quiet league, during a backfill in another partition", GENERIC, 100, 1, False),
        ("A quiet league, during a backfill in its own partition", GENERIC, 100, 1, True),
    ]
    print("| Milliseconds | Median | p99 |\n|---|--:|--:|")
    with contenders.servers() as (kafka, redis):
        for name, contender, rate, leagues, beside in cases:
            runs = []
            for _ in range(arguments.runs if beside is None else 1):
                with contenders.running(contender, kafka, redis) as running:
                    load = None if beside is None else backfill(running, beside)
                    runs.append(
                        np.percentile(measure(running, rate, arguments.seconds, leagues, load), (50, 99))
                    )
            median, p99 = map(statistics.median, zip(*runs, strict=True))
            print(f"| {name} | {median:,.1f} | {p99:,.1f} |", flush=True)


if __name__ == "__main__":
    main()
