"""A worker's memory as one league's journal fills, and how long that league then takes to restore.

The full run is `--events 10000000 --journal 1000000`; Kafka needs about 9 GB of disk for it.
"""

import argparse
import json
import tempfile
from datetime import datetime
from itertools import islice
from pathlib import Path

import psutil
from redis import Redis

from benchmarks import contenders
from stream.analysis import simulated
from tests.support.service import Service, WorkerProcess


def logged_at(worker: WorkerProcess, message: str) -> float:
    worker.wait_for(message)
    line = next(line for line in worker.log.splitlines() if message in line)
    return datetime.fromisoformat(json.loads(line)["time"]).timestamp()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_500_000)
    parser.add_argument("--journal", type=int, default=150_000)
    arguments = parser.parse_args()
    events, step = simulated.results(arguments.events), arguments.events // 10
    with (
        contenders.servers() as (kafka, redis),
        tempfile.TemporaryDirectory() as directory,
        contenders.cleaned_up(Service(kafka, redis, directory, partitions=1)) as service,
        Redis.from_url(redis) as client,
    ):
        config = Path(directory, "config.toml")
        config.write_text(f"journal_size = {arguments.journal}")
        worker = service.start_worker("--config", config)
        worker.wait_for("serving")
        print(f"| Results (journal of {arguments.journal:,}) | Worker (MiB) | Redis (MiB) |\n|--:|--:|--:|")
        for sent in range(step, arguments.events + 1, step):
            service.send(islice(events, step))
            service.checkpointed()
            keys = client.scan_iter(f"{service.topics.prefix}:*", count=10_000)
            stored = sum(client.memory_usage(key, samples=0) or 0 for key in keys)
            resident = psutil.Process(worker.pid).memory_info().rss
            print(f"| {sent:,} | {resident / 2**20:,.0f} | {stored / 2**20:,.0f} |", flush=True)
        worker.stop()
        worker = service.start_worker()
        seconds = logged_at(worker, "serving") - logged_at(worker, "joined the group")
        assert "no usable checkpoint" not in worker.log
        print(f"\nA new worker served the league {seconds:.2f} s after it was given the partition.")


if __name__ == "__main__":
    main()
