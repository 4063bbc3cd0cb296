"""Real Kafka and Redis servers on loopback, each kept in a directory of its own."""

import base64
import fcntl
import os
import signal
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from deploy import programs
from deploy.programs import SetupError

HOST = "127.0.0.1"
PATIENCE_SECONDS = 180

_KAFKA_DEFAULTS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    # A broker that was killed cannot register again until its session ends.
    "broker.session.timeout.ms": 6000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.dedupe.buffer.size": 16 << 20,
    "log.index.size.max.bytes": 1 << 20,
    "num.network.threads": 2,
    "num.io.threads": 4,
    "background.threads": 2,
}
_given_ports: set[int] = set()


def free_port() -> int:
    while True:
        with socket.create_server((HOST, 0)) as probe:
            port: int = probe.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise SetupError(f"gave up waiting for {what}")
        time.sleep(0.05)


def java(main_class: str, *arguments: str | Path) -> list[str]:
    """The command line for one of Kafka's classes, in a JVM tuned to start quickly."""
    return [
        programs.installed("java", "install Java 17 or later, which Kafka runs on"),
        *("-Xms128m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
        "-Djava.net.preferIPv4Stack=true",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
        *("-cp", programs.kafka_classpath(), main_class, *map(str, arguments)),
    ]


class Process:
    """A server process, which may have been started by an earlier command."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self.directory.mkdir(parents=True, exist_ok=True)
        self.log = self.directory / "server.log"
        self._pid_file = self.directory / "server.pid"
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        return int(self._pid_file.read_text())

    @property
    def running(self) -> bool:
        # The server holds this lock for as long as it lives, so a reused pid is never mistaken for it.
        with self._pid_file.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def launch(self, command: list[str], ready_line: bytes) -> None:
        with self._pid_file.open("w") as pid_file, self.log.open("wb") as log:
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            self._child = subprocess.Popen(
                command,
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[pid_file.fileno()],
                start_new_session=True,
            )
            pid_file.write(str(self._child.pid))
        try:
            wait_until(lambda: ready_line in self.log.read_bytes() or not self.running, f"{self.log}")
        except BaseException:
            self.kill()
            raise
        if not self.running:
            raise SetupError(f"the server stopped; {self.log} ends:\n{self.log.read_text()[-2000:]}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if self.running:
            with suppress(ProcessLookupError):
                os.kill(self.pid, how)
            wait_until(lambda: not self.running, f"process {self.pid} to stop")
        if self._child:
            self._child.wait()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)


class Server(Process):
    """Keeps its port and data when restarted. As a context manager it is started, and killed at the end."""

    def __init__(self, directory: Path, settings: Mapping[str, object] | None = None) -> None:
        super().__init__(directory)
        self.port = free_port()
        self.settings = dict(settings or {})

    def start(self) -> None:
        raise NotImplementedError

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class KafkaServer(Server):
    """One broker that is its own KRaft controller."""

    def __init__(self, directory: Path, settings: Mapping[str, object] | None = None) -> None:
        super().__init__(directory, settings)
        self._listeners = {"PLAINTEXT": self.port, "CONTROLLER": free_port()}

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def add_listener(self, protocol: str) -> str:
        """Also listens with SSL, SASL_SSL or SASL_PLAINTEXT once started. Returns the address."""
        self._listeners[protocol] = free_port()
        return f"{HOST}:{self._listeners[protocol]}"

    def start(self, *format_options: str) -> None:
        listeners = {name: f"{name}://{HOST}:{port}" for name, port in self._listeners.items()}
        protocols = (f"{name}:{'PLAINTEXT' if name == 'CONTROLLER' else name}" for name in listeners)
        settings = {
            **_KAFKA_DEFAULTS,
            "log.dirs": "data",
            "listeners": ",".join(listeners.values()),
            "listener.security.protocol.map": ",".join(protocols),
            "controller.quorum.voters": f"1@{HOST}:{self._listeners['CONTROLLER']}",
            **self.settings,
        }
        properties = self.directory / "server.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        if not (self.directory / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            options = (f"--cluster-id={cluster}", f"--config={properties}", *format_options)
            programs.run(*java("kafka.tools.StorageTool", "format", *options), cwd=self.directory)
        self.launch(java("kafka.Kafka", properties), b"Kafka Server started")


class RedisServer(Server):
    """Saves nothing to disk unless `settings` say so."""

    @property
    def url(self) -> str:
        return f"redis://{HOST}:{self.port}"

    def start(self) -> None:
        self.launch([programs.redis_server(), self.write_config()], b"Ready to accept connections")

    def write_config(self) -> str:
        settings = {"bind": HOST, "port": self.port, "save": '""', **self.settings}
        path = self.directory / "redis.conf"
        path.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        return str(path)
