"""Sends one match to skillstream: its fixture, a goal and the result.

python producer.py [KAFKA [PREFIX]]
"""

import asyncio
import json
import sys
from datetime import UTC, datetime

from aiokafka import AIOKafkaProducer


async def main(kafka: str = "localhost:9092", prefix: str = "skillstream") -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    match = {"league": "example", "match_id": now, "time": now, "home": "Reds", "away": "Blues"}
    snapshots = [
        {"status": "scheduled"},
        {"status": "live", "period": 1, "clock": 840, "home_score": 1, "away_score": 0},
        {"status": "finished", "home_score": 2, "away_score": 1},
    ]
    async with AIOKafkaProducer(bootstrap_servers=kafka, enable_idempotence=True) as producer:
        for revision, snapshot in enumerate(snapshots):
            event = {**match, **snapshot, "revision": revision}
            # The key is the league. With a client built on librdkafka, also set partitioner=murmur2_random.
            key, value = match["league"].encode(), json.dumps(event).encode()
            await producer.send_and_wait(f"{prefix}.matches", key=key, value=value)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
