"""Running coroutines."""

import asyncio
import sys
from collections.abc import Awaitable, Coroutine
from typing import Any, Final, TypeVar

from aiokafka.errors import KafkaError

from stream.service.connections import ConnectionFailed, explain

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run

T = TypeVar("T")

CLEAN_UP_SECONDS: Final = 5


def run_command(work: Coroutine[Any, Any, T]) -> T:
    """Runs a command's work, with a one-line cause if Kafka fails on the way."""

    async def quietly() -> T:
        asyncio.get_running_loop().set_exception_handler(_report_unless_from_kafka)
        return await work

    try:
        return run(quietly())
    except (KafkaError, TimeoutError) as error:
        raise ConnectionFailed(f"Kafka: {explain(error)}") from error


def _report_unless_from_kafka(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # When a producer fails, each of its unfinished batches repeats the error that was already handled.
    if not isinstance(context.get("exception"), KafkaError):
        loop.default_exception_handler(context)


async def cancel(*tasks: asyncio.Future[Any]) -> None:
    """Returns once they have ended. It insists, since aiokafka and `wait_for` can swallow a cancellation."""
    while running := [task for task in tasks if not task.done()]:
        for task in running:
            task.cancel()
        await asyncio.wait(running, timeout=CLEAN_UP_SECONDS)
    await asyncio.gather(*tasks, return_exceptions=True)


async def first_to_finish(*work: Awaitable[object]) -> None:
    """Cancels the others as soon as one returns or raises, and raises what it raised."""
    tasks = [asyncio.ensure_future(item) for item in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel(*tasks)
    next(task for task in tasks if task in done).result()
