"""Runs a server as a whole process."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from typing import Any

from stream.service.connections import Kafka
from stream.service.tasks import first_to_finish, run_command
from stream.service.topics import Topics
from stream.web.access import Access
from stream.web.analyses import Analyses
from stream.web.broadcast import MAX_CLIENTS
from stream.web.model import ReadModel
from stream.web.server import Server
from stream.web.state import RedisState
from stream.web.topics import TopicFollower


async def serve(kafka: Kafka, redis: str, topics: Topics, access: Access, port: int) -> None:
    await kafka.check()  # A wrong address or password should stop the command at once
    model = ReadModel()
    server = Server(model, access, Analyses(model, RedisState(redis, topics)).endpoints())
    async with server.listening(port) as address:
        print(f"Dashboard: {address}", flush=True)
        await TopicFollower(model, kafka, topics).run()


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C and SIGTERM both cancel `main`, and count as a normal end."""

    async def until_signal() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await first_to_finish(main, stop.wait())

    if sys.platform == "win32":
        run_command(main)
    else:
        allow_open_files(2 * MAX_CLIENTS)
        run_command(until_signal())


def allow_open_files(count: int) -> None:
    """The usual limit of 1,024 would turn the stream's clients away."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
