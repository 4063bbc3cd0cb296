"""Bytewax, with its batch operators and a recovery snapshot every second. Its sink is at least once."""

import os
import sys
from typing import Any

import bytewax.operators as op
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.recovery import init_db_dir

from benchmarks.peers.plain_elo import DIRECTORY, KAFKA, MATCHES, decode, rate


class League(op.StatefulBatchLogic):
    def __init__(self, teams: dict[str, Any] | None) -> None:
        self.teams = teams or {}

    def on_batch(self, values: list[Any]) -> tuple[list[Any], bool]:
        get, put = self.teams.get, self.teams.__setitem__
        messages = [
            KafkaSinkMessage(key, value, topic)
            for record in values
            for topic, key, value in rate(decode(record.value), record.offset, get, put)
        ]
        return [messages], self.RETAIN

    def snapshot(self) -> dict[str, Any]:
        return dict(self.teams)


flow = Dataflow("elo")
source = KafkaSource([KAFKA], [MATCHES], batch_size=1000, add_config={"fetch.queue.backoff.ms": "10"})
records = op.input("matches", flow, source)
keyed = op.flat_map_batch("key", records, lambda batch: [(record.key.decode(), record) for record in batch])
rated = op.stateful_batch("rate", keyed, League)
messages = op.flat_map_batch("unkey", rated, lambda batch: [each for _, some in batch for each in some])
op.output("outputs", messages, KafkaSink([KAFKA], None))

if __name__ == "__main__":
    init_db_dir(DIRECTORY, 1)
    recovery = ["--recovery-directory", DIRECTORY, "--snapshot-interval", "1", "--backup-interval", "0"]
    os.execv(sys.executable, [sys.executable, "-m", "bytewax.run", "benchmarks.peers.bytewax_elo", *recovery])
