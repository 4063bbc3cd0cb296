"""Server set-ups for tests, built on the launcher behind `deploy/local`."""

import os
from contextlib import ExitStack, suppress

import pytest
import redis

from deploy import programs, servers
from deploy.servers import HOST, KafkaServer, free_port, wait_until

__all__ = ["ClusterSet", "KafkaServer", "RedisServer", "SentinelSet", "require"]


def require(found, what):
    """Returns `found`. Without it, the test fails in CI and is skipped elsewhere."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}; scripts/test provides it")
    return found


class RedisServer(servers.RedisServer):
    def client(self):
        return redis.Redis(HOST, self.port, password=self.settings.get("requirepass"))


class _Sentinel(RedisServer):
    def start(self):
        self.launch([programs.redis_server(), self.write_config(), "--sentinel"], b"+monitor")


class _ServerSet(ExitStack):
    def __init__(self, directory, settings=None):
        super().__init__()
        self.directory = directory
        self.settings = settings or {}

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def add(self, name, settings):
        return self.enter_context(RedisServer(self.directory / name, self.settings | settings))


class SentinelSet(_ServerSet):
    """A primary, a replica and one Sentinel."""

    NAME = "primary"

    def start(self):
        quick_sync = {"repl-diskless-sync-delay": 0}
        first = self.add("first", quick_sync)
        self.nodes = [first, self.add("second", quick_sync | {"replicaof": f"{HOST} {first.port}"})]
        self._wait_for_replication()
        watch = {
            f"sentinel monitor {self.NAME}": f"{HOST} {first.port} 1",
            f"sentinel down-after-milliseconds {self.NAME}": 2000,
            f"sentinel failover-timeout {self.NAME}": 5000,
        }
        if password := self.settings.get("requirepass"):
            watch[f"sentinel auth-pass {self.NAME}"] = password
        self.sentinel = self.enter_context(_Sentinel(self.directory / "sentinel", watch))
        self.url = f"redis+sentinel://{HOST}:{self.sentinel.port}/{self.NAME}"

    def primary(self):
        port = self.sentinel.client().sentinel_master(self.NAME)["port"]
        return next(node for node in self.nodes if node.port == port)

    def fail_over(self):
        """Promotes the replica, and returns once the old primary follows it."""
        old = self.primary()
        wait_until(self._ask_for_failover, "Sentinel to accept a failover")
        wait_until(lambda: self.primary() is not old, "the failover")
        # Sentinel would do this itself, but only after some ten seconds.
        old.client().replicaof(HOST, self.primary().port)
        old.client().client_kill_filter(_type="normal")
        self._wait_for_replication()

    def _ask_for_failover(self):
        with suppress(redis.ResponseError):  # Until it knows of a good replica
            return self.sentinel.client().execute_command("SENTINEL", "FAILOVER", self.NAME)

    def _wait_for_replication(self):
        def linked():
            return any(
                node.client().info("replication").get("master_link_status") == "up" for node in self.nodes
            )

        wait_until(linked, "replication")


class ClusterSet(_ServerSet):
    """Three primaries that share the slots."""

    def start(self):
        self.nodes = [
            self.add(f"node-{index}", {"cluster-enabled": "yes", "cluster-port": free_port()})
            for index in range(3)
        ]
        first = self.nodes[0]
        for node, slots in zip(self.nodes, [(0, 5460), (5461, 10922), (10923, 16383)], strict=True):
            node.client().execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            node.client().execute_command("CLUSTER", "MEET", HOST, first.port, first.settings["cluster-port"])
        wait_until(lambda: all(map(self._is_ready, self.nodes)), "the cluster to form")
        self.url = "redis+cluster://" + ",".join(f"{HOST}:{node.port}" for node in self.nodes)

    @staticmethod
    def _is_ready(node):
        return node.client().execute_command("CLUSTER INFO")["cluster_state"] == "ok"
