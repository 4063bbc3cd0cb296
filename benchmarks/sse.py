"""How long a live snapshot takes to reach every client of the event stream.

The delay runs from the moment an event is due to be published until a client has it: through Kafka,
a worker, Kafka again and `skillstream web`. All of those, and the clients, share this machine.
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np
import uvloop
from yarl import URL

from deploy.servers import KafkaServer, RedisServer
from stream.analysis import simulated
from stream.events.outputs import encode
from stream.service.connections import Kafka
from stream.service.sender import event_sender
from stream.web.running import allow_open_files
from tests.support.service import Service
from tests.support.web import running

MARK = b"event: forecast\n"
WARM_UP_SECONDS = 10
PATIENCE_SECONDS = 60


class Client(asyncio.Protocol):
    """Notes when each forecast arrives. They come in order, so counting them is enough."""

    def __init__(self):
        self.arrivals = []
        self.snapshots = 0
        self._tail = b""

    def connection_made(self, transport):
        transport.write(b"GET /api/stream HTTP/1.0\r\nHost: localhost\r\n\r\n")

    def data_received(self, data):
        data = self._tail + data
        self.arrivals += [time.monotonic()] * data.count(MARK)
        self.snapshots += data.count(b"event: snapshot\n")
        self._tail = data[1 - len(MARK) :]


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.1)


async def publish(service, events, rate):
    """Returns when each event was due, so that a sender held up cannot hide the delay."""
    async with event_sender(Kafka(service.kafka), service.topics) as sender:
        due = time.monotonic() + np.arange(len(events)) / rate
        sent = 0
        while sent < len(events):
            await asyncio.sleep(due[sent] - time.monotonic())
            ready = max(sent + 1, int(np.searchsorted(due, time.monotonic())))
            await sender.send((event["league"].encode(), encode(event)) for event in events[sent:ready])
            sent = ready
    return due


async def measure(service, url, events, count, rate):
    """Seconds of delay, by client and event."""
    loop = asyncio.get_running_loop()
    connections = [await loop.create_connection(Client, url.host, url.port) for _ in range(count)]
    clients = [client for _, client in connections]
    await until(lambda: all(client.snapshots for client in clients))
    due = await publish(service, events, rate)
    await until(lambda: all(len(client.arrivals) == len(events) for client in clients))
    for transport, _ in connections:
        transport.close()
    return (np.array([client.arrivals for client in clients]) - due)[:, WARM_UP_SECONDS * rate :]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=1_000)
    parser.add_argument("--rate", type=int, default=100, help="events a second")
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    allow_open_files(2 * options.clients)

    season = simulated.season()
    snapshots = [moment.event for moment in season.play if moment.event["status"] == "live"]
    events = snapshots[: (WARM_UP_SECONDS + options.seconds) * options.rate]
    with (
        tempfile.TemporaryDirectory() as directory,
        KafkaServer(Path(directory, "kafka")) as kafka,
        RedisServer(Path(directory, "redis")) as redis,
        Service(kafka.address, redis.url, directory, partitions=1) as service,
    ):
        service.start_worker("--preset", "football")
        service.send([*season.history, *season.fixtures])
        service.settle()
        with running("web", "--port", 0, "--log-level", "error", environment=service.environment) as web:
            delays = uvloop.run(measure(service, URL(web.url), events, options.clients, options.rate))

    figures = " | ".join(f"{1000 * delay:.0f} ms" for delay in np.percentile(delays, [50, 99, 100]))
    print("| Clients | Events a second | Deliveries | Median delay | p99 | Longest |")
    print("|--:|--:|--:|--:|--:|--:|")
    print(f"| {options.clients:,} | {options.rate} | {delays.size:,} | {figures} |")


if __name__ == "__main__":
    main()
