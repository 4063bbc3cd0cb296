"""Starts the worker or one of its peers on real Kafka and Redis, for the service's benchmarks."""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Final, NamedTuple

import psutil
from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient
from platformdirs import user_cache_path
from redis import Redis

from deploy.servers import KafkaServer, RedisServer
from tests.support.service import Service

ROOT: Final = Path(__file__).parents[1]
PARTITIONS: Final = 6


class Contender(NamedTuple):
    name: str
    preset: str | None = None
    """For the worker."""
    peer: str | None = None


ELO: Final = Contender("skillstream, `elo`", preset="elo")
GENERIC: Final = Contender("skillstream, `generic`", preset="generic")
BYTEWAX: Final = Contender("Bytewax", peer="bytewax_elo")
QUIX: Final = Contender("Quix Streams", peer="quix_elo")
FAUST: Final = Contender("Faust, Redis per event", peer="faust_elo")
RELAY: Final = Contender("aiokafka relay, no rating", peer="aiokafka_relay")


@contextmanager
def servers() -> Iterator[tuple[str, str]]:
    """Those that SKILLSTREAM_KAFKA and SKILLSTREAM_REDIS name, or else new ones."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        yield (
            os.environ.get("SKILLSTREAM_KAFKA")
            or stack.enter_context(KafkaServer(directory / "kafka")).address,
            os.environ.get("SKILLSTREAM_REDIS") or stack.enter_context(RedisServer(directory / "redis")).url,
        )


def peers_python() -> Path:
    """The peers have an environment of their own, since their requirements conflict with the project's."""
    requirements = ROOT / "benchmarks" / "peers" / "requirements.txt"
    home = (
        user_cache_path("skillstream") / f"peers-{hashlib.sha256(requirements.read_bytes()).hexdigest()[:8]}"
    )
    python = home / "bin" / "python"
    if not (home / "ready").exists():
        print("Installing the peers...", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements], check=True)
        (home / "ready").touch()
    return python


class Running(NamedTuple):
    service: Service
    process: subprocess.Popen[bytes]

    def cpu_seconds(self) -> float:
        if self.process.poll() is not None:
            raise SystemExit(f"a contender has stopped:\n{self.process.log}")
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def producer(self, **settings: object) -> Producer:
        usual = {"bootstrap.servers": self.service.kafka, "partitioner": "murmur2_random"}
        return Producer(usual | {name.replace("_", "."): value for name, value in settings.items()})

    def consumer(self) -> Consumer:
        settings = {"group.id": "unused", "isolation.level": "read_committed", "enable.auto.commit": False}
        return Consumer({"bootstrap.servers": self.service.kafka, "fetch.queue.backoff.ms": 5, **settings})


@contextmanager
def running(contender: Contender, kafka: str, redis: str) -> Iterator[Running]:
    with (
        tempfile.TemporaryDirectory() as directory,
        cleaned_up(Service(kafka, redis, directory, partitions=PARTITIONS)) as service,
    ):
        service.send([])
        if contender.preset:
            service.environment["SKILLSTREAM_METRICS"] = "127.0.0.1:0"
            process = service.start_worker("--preset", contender.preset)
        else:
            service.environment |= {"PEER_DIRECTORY": directory, "PYTHONPATH": str(ROOT)}
            python = sys.executable if contender is FAUST else peers_python()
            process = service.start([python, "-m", f"benchmarks.peers.{contender.peer}"])
        yield Running(service, process)


@contextmanager
def cleaned_up(service: Service) -> Iterator[Service]:
    """Deletes its topics and keys afterwards."""
    try:
        with service:
            yield service
    finally:
        admin, prefix = AdminClient({"bootstrap.servers": service.kafka}), service.topics.prefix
        topics = [name for name in admin.list_topics().topics if prefix in name]
        for deleted in admin.delete_topics(topics).values():
            deleted.result()
        with Redis.from_url(service.redis) as redis:
            if keys := list(redis.scan_iter(f"{prefix}:*", count=10_000)):
                redis.delete(*keys)
