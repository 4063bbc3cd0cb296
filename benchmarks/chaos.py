"""Three workers with default settings, on real servers that keep failing, checked record by record.

The full run is `--events 1000000 --faults 50`, and takes about a quarter of an hour.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import defaultdict
from itertools import islice, pairwise
from pathlib import Path
from typing import Final

from deploy.servers import KafkaServer
from stream.models import config
from tests.support.feeds import endless_leagues
from tests.support.servers import SentinelSet
from tests.support.service import Feeder, Service, WorkerProcess, differences

PRESET: Final = "football"
SECONDS_A_FAULT: Final = 11
FROZEN_SECONDS: Final = 9


class Chaos:
    def __init__(self, service: Service, kafka: KafkaServer, redis: SentinelSet, seed: int) -> None:
        self._service, self._kafka, self._redis = service, kafka, redis
        self._random = random.Random(seed)
        self._history: list[tuple[float, str]] = []
        self.workers = [self._start() for _ in range(3)]
        self.faults = {
            "kill -9 a worker": self._kill,
            "SIGSTOP a worker past its session": self._freeze,
            "restart the broker": self._restart_broker,
            "restart Redis, empty": self._restart_redis,
            "FLUSHALL": lambda: redis.primary().client().flushall(),
            "Sentinel failover": redis.fail_over,
        }

    def _start(self) -> WorkerProcess:
        return self._service.start_worker("--preset", PRESET)

    def _kill(self) -> None:
        self.workers.pop(self._random.randrange(3)).crash()

    def _freeze(self) -> None:
        worker = self._random.choice(self.workers)
        worker.freeze()
        time.sleep(FROZEN_SECONDS)
        worker.thaw()

    def _restart_broker(self) -> None:
        self._random.choice((self._kafka.stop, self._kafka.kill))()
        self._kafka.start()

    def _restart_redis(self) -> None:
        primary = self._redis.primary()
        primary.settings.pop("replicaof", None)  # Sentinel would have rewritten its configuration
        primary.restart()

    def strike(self, fault: str) -> None:
        """Returns once every partition has published again, and there are three workers."""
        print(fault, file=sys.stderr)
        self._history.append((time.time(), fault))
        self.faults[fault]()
        self._service.advance()
        for worker in self.workers:
            if worker.poll() is not None:
                raise SystemExit(
                    f"a worker exited with {worker.returncode} after {fault!r}:\n{worker.log[-3000:]}"
                )
        if len(self.workers) < 3:
            self.workers.append(self._start())
            self.workers[-1].wait_for("serving")

    def pauses(self) -> dict[str, list[float]]:
        """For each fault, the longest that a partition then went without committing, in seconds."""
        commits = self._service.read(self._service.topics.progress).values()
        gaps = [(a.timestamp / 1000, b.timestamp / 1000) for each in commits for a, b in pairwise(each)]
        pauses = defaultdict(list)
        for (start, fault), (end, _) in pairwise([*self._history, (time.time(), "")]):
            pauses[fault].append(max(last - first for first, last in gaps if start < last <= end))
        return pauses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=6)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        KafkaServer(Path(directory, "kafka")) as kafka,
        SentinelSet(Path(directory, "redis")) as redis,
        Service(kafka.address, redis.url, directory, partitions=6) as service,
    ):
        events = endless_leagues()
        service.send(islice(events, 2_000))
        chaos = Chaos(service, kafka, redis, arguments.seed)
        for worker in chaos.workers:
            worker.wait_for("serving")
        with Feeder(service, events, rate=arguments.events // (SECONDS_A_FAULT * arguments.faults)):
            order = random.Random(arguments.seed)
            rounds = (fault for _ in range(arguments.faults) for fault in order.sample(list(chaos.faults), 6))
            for fault in islice(rounds, arguments.faults):
                chaos.strike(fault)
                time.sleep(order.uniform(1, 4))
            pauses = chaos.pauses()
        service.send(islice(events, max(arguments.events - sum(service.ends().values()), 0)))
        service.settle()
        service.checkpointed()
        found = service.outputs()
        wrong = differences(found, service.replayed(config.load(PRESET)))
        inputs = sum(service.ends().values())

    print("| Fault | Times | Longest pause of a partition (s) |\n|---|--:|--:|")
    for fault, seconds in sorted(pauses.items()):
        print(f"| {fault} | {len(seconds)} | {max(seconds):.1f} |")
    if wrong:
        raise SystemExit("\n".join(wrong))
    outputs = sum(map(len, found.values()))
    print(f"\n{inputs:,} events gave {outputs:,} records, the same byte for byte as a clean replay's.")


if __name__ == "__main__":
    main()
