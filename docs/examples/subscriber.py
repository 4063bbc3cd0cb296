"""Prints skillstream's forecasts and ratings as they come.

python subscriber.py [KAFKA [PREFIX]]
"""

import asyncio
import json
import sys

from aiokafka import AIOKafkaConsumer


async def main(kafka: str = "localhost:9092", prefix: str = "skillstream") -> None:
    consumer = AIOKafkaConsumer(
        f"{prefix}.forecasts",
        f"{prefix}.ratings",
        bootstrap_servers=kafka,
        isolation_level="read_committed",  # Otherwise a worker's crash can show a record twice
        auto_offset_reset="earliest",
    )
    async with consumer:
        async for message in consumer:
            record = json.loads(message.value)
            if record["type"] == "rating":
                print("{team}: {rating:.0f}".format_map(record), flush=True)
            else:
                print("{home} v {away}, {status}: {p_home:.0%} home win".format_map(record), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
