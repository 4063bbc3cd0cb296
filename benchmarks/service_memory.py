"""A worker's memory and cost as one league's journal fills, and how long that league takes to restore.

The full run is `--events 10000000 --journal 1000000`; Kafka needs about 9 GB of disk for it.
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil
from redis import Redis

from benchmarks import contenders
from stream.analysis import simulated
from tests.support.service import Service, WorkerProcess


def cpu_seconds(worker: WorkerProcess) -> float:
    return sum(psutil.Process(worker.pid).cpu_times()[:2])


def restart(service: Service, worker: WorkerProcess, results: int) -> WorkerProcess:
    worker.stop()
    worker = service.start_worker()
    clocks = []
    for message in ("joined the group", "serving"):
        worker.wait_for(message)
        clocks.append((time.monotonic(), cpu_seconds(worker)))
    assert "no usable checkpoint" not in worker.log
    wall, cpu = (end - start for start, end in zip(*clocks, strict=True))
    print(f"A new worker restored {results:,} results in {wall:.1f} s ({cpu:.1f} s of CPU).\n")
    return worker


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
        for sent in range(step, arguments.events + 1, step):
            before = cpu_seconds(worker)
            service.send(islice(events, step))
            service.checkpointed()
            cost = (cpu_seconds(worker) - before) / step * 1e6
            if sent == step:
                worker = restart(service, worker, sent)
                print(f"| Results (journal of {arguments.journal:,}) | Worker MiB | Redis MiB | µs each |")
                print("|--:|--:|--:|--:|")
            keys = client.scan_iter(f"{service.topics.prefix}:*", count=10_000)
            stored = sum(client.memory_usage(key, samples=0) or 0 for key in keys)
            resident = psutil.Process(worker.pid).memory_info().rss
            print(f"| {sent:,} | {resident / 2**20:,.0f} | {stored / 2**20:,.0f} | {cost:.1f} |", flush=True)


if __name__ == "__main__":
    main()
