"""Events through one worker and through its peers, on the same Kafka, Redis and input.

Each starts and handles a few events first. The rest are written in one transaction, so that they appear
all at once, and the clocks run from its commit until the last forecast is committed. The worker's CPU
time runs on until its last checkpoint. CPU time is the contender's own, without Kafka's or Redis's.
"""

import argparse
import statistics
import time
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, Final, NamedTuple

from confluent_kafka import TopicPartition

from benchmarks import contenders
from benchmarks.contenders import BYTEWAX, ELO, FAUST, GENERIC, PARTITIONS, QUIX, RELAY, Contender, Running
from stream.analysis import simulated
from stream.events.inputs import LogRecord
from stream.events.outputs import Forecast, encode
from stream.league.processor import Processor
from stream.models import config

WARM_UP: Final = 2_000
LEAGUES: Final = 24
SHARES: Final = {QUIX: 0.2, FAUST: 0.02}
"""The slowest get only the start of the feed, so that each run takes about as long."""


class Feed(NamedTuple):
    name: str
    records: tuple[tuple[bytes, bytes], ...]


class Speed(NamedTuple):
    cpu: float
    wall: float


def feed(name: str, events: Iterable[dict[str, Any]]) -> Feed:
    return Feed(name, tuple((event["league"].encode(), encode(event)) for event in events))


def live_events(count: int, seed: int) -> Iterable[dict[str, Any]]:
    """A snapshot a minute of every match, in several leagues at once."""
    teams = next((n for n in range(4, 20, 2) if 90 * n * (n - 1) * LEAGUES > count), 20)
    seasons = [
        simulated.season(league=f"league-{number}", teams=teams, earlier_seasons=0, seed=seed + number).play
        for number in range(LEAGUES)
    ]
    return islice((moment.event for moment in chain.from_iterable(zip(*seasons, strict=False))), count)


def real_events(directory: Path) -> Iterable[dict[str, Any]]:
    import polars

    columns = ["league", "match_id", "time", "home", "away", "home_score", "away_score"]
    for name in ("clubs", "nba", "international"):
        table = polars.read_csv(directory / f"{name}.csv.gz", infer_schema=False).select(columns).drop_nulls()
        table = table.with_columns(polars.col("home_score", "away_score").cast(polars.Int64))
        yield from table.sort("time", "match_id").iter_rows(named=True)


@cache
def forecasts_from(records: tuple[tuple[bytes, bytes], ...], preset: str | None) -> int:
    if preset is None:
        return len(records)
    outputs = Processor(config.load(preset)).process(LogRecord(0, 2 * 10**12, *pair) for pair in records)
    return sum(type(output) is Forecast for output in outputs)


def measure(contender: Contender, feed: Feed, kafka: str, redis: str) -> Speed:
    records = feed.records[: WARM_UP + int(SHARES.get(contender, 1) * (len(feed.records) - WARM_UP))]
    counts = [forecasts_from(part, contender.preset) for part in (records[:WARM_UP], records)]
    with contenders.running(contender, kafka, redis) as running:
        _timed(running, records[:WARM_UP], counts[0])
        cpu, wall = _timed(running, records[WARM_UP:], counts[1] - counts[0])
        if contender.preset:
            before = running.cpu_seconds()
            running.service.checkpointed()
            cpu += running.cpu_seconds() - before
    return Speed((len(records) - WARM_UP) / cpu, (len(records) - WARM_UP) / wall)


def _timed(running: Running, records: Iterable[tuple[bytes, bytes]], forecasts: int) -> tuple[float, float]:
    topics = running.service.topics
    producer = running.producer(
        transactional_id=f"{topics.prefix}.load",
        transaction_timeout_ms=600_000,
        queue_buffering_max_messages=0,
        linger_ms=100,
    )
    with closing(running.consumer()) as consumer:

        def committed() -> int:
            partitions = (TopicPartition(topics.forecasts, number) for number in range(PARTITIONS))
            return sum(consumer.get_watermark_offsets(each, timeout=30)[1] for each in partitions)

        target = committed() + forecasts
        producer.init_transactions()
        producer.begin_transaction()
        for key, value in records:
            producer.produce(topics.matches, value, key)
        producer.flush()
        cpu_before, started = running.cpu_seconds(), time.monotonic()
        producer.commit_transaction()
        while committed() < target:
            running.cpu_seconds()
            time.sleep(0.04)
        return running.cpu_seconds() - cpu_before, time.monotonic() - started


def report(feed: Feed, speeds: dict[Contender, list[Speed]]) -> None:
    medians = {who: Speed(*map(statistics.median, zip(*runs, strict=True))) for who, runs in speeds.items()}
    peers = [medians[peer] for peer in (BYTEWAX, QUIX) if peer in medians]
    bases = {"faster peer": Speed(*map(max, zip(*peers, strict=True)))} if peers else {}
    bases |= {
        name: medians[who] for name, who in (("plain Faust", FAUST), ("relay", RELAY)) if who in medians
    }
    print(f"\n| {feed.name}, {len(feed.records) - WARM_UP:,} events | Per CPU-second | Per second |", end="")
    print("".join(f" Against {name} (CPU, wall) |" for name in bases))
    print("|---|" + "--:|" * (2 + len(bases)))
    for who, speed in medians.items():
        ratios = (f"{speed.cpu / base.cpu:.2f}, {speed.wall / base.wall:.2f}" for base in bases.values())
        cells = "".join(f" {ratio if who.preset else ''} |" for ratio in ratios)
        print(f"| {who.name} | {speed.cpu:,.0f} | {speed.wall:,.0f} |{cells}", flush=True)


def main() -> None:
    everyone = {who.preset or who.peer: who for who in (ELO, GENERIC, BYTEWAX, QUIX, FAUST, RELAY)}
    feeds = {
        "results": lambda: feed("Results", simulated.results(count, leagues=LEAGUES, seed=seed)),
        "live": lambda: feed("Mostly live", live_events(count, seed)),
        "real": lambda: feed("Real results", real_events(arguments.data)),
        "small": lambda: feed("One league of 20 teams", simulated.results(count, seed=seed)),
        "teams": lambda: feed("A million teams", simulated.results(count, teams=1_000_000, seed=seed)),
        "leagues": lambda: feed("10,000 leagues", simulated.results(count, leagues=10_000, seed=seed)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--feeds", nargs="+", choices=feeds, help="results and live, or real with --data")
    parser.add_argument("--data", type=Path, help="a directory of real matches")
    arguments = parser.parse_args()
    count, seed = arguments.events + WARM_UP, arguments.seed
    chosen = [
        feeds[name]() for name in arguments.feeds or (["real"] if arguments.data else ["results", "live"])
    ]
    tables: list[dict[Contender, list[Speed]]] = [
        {everyone[name]: [] for name in arguments.only} for _ in chosen
    ]
    with contenders.servers() as (kafka, redis):
        for _ in range(arguments.runs):  # Outermost, so that a machine's slow spell falls on all alike
            for events, speeds in zip(chosen, tables, strict=True):
                for who, runs in speeds.items():
                    runs.append(measure(who, events, kafka, redis))
    for events, speeds in zip(chosen, tables, strict=True):
        report(events, speeds)


if __name__ == "__main__":
    main()
