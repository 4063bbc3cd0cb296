"""Costly work for requests: a little at a time, shared between those who ask, and remembered."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from http import HTTPStatus
from typing import Any, Final, Generic, TypeVar

from stream.events.errors import SkillstreamError
from stream.web.refusal import Refusal

Result = TypeVar("Result")

MAX_WAITING: Final = 16
MAX_SECONDS: Final = 20
# Redis trails the output topics, so the first result for a version may predate it, and is soon redone.
_FRESH_SECONDS: Final = 5.0
_SETTLED_SECONDS: Final = 120.0


class TimeLimit:
    """A progress callback that ends overlong work. It counts from its first call, to leave out compiling."""

    _deadline: float | None = None

    def __call__(self, _progress: float) -> None:
        self._deadline = self._deadline or time.monotonic() + MAX_SECONDS
        if time.monotonic() > self._deadline:
            raise SkillstreamError(f"this takes more than {MAX_SECONDS} seconds; use the command line for it")


class _Job(Generic[Result]):
    def __init__(self, work: Coroutine[Any, Any, Result], version: int, lifetime: float) -> None:
        self.task = asyncio.create_task(work)
        self.task.add_done_callback(self._finish)
        self.version = version
        self._lifetime = lifetime
        self._expires = math.inf

    def serves(self, version: int) -> bool:
        return not self.task.done() or (self.version == version and time.monotonic() < self._expires)

    def _finish(self, task: asyncio.Task[Result]) -> None:
        # What the work itself refused, it would refuse again; a server that was down may be back.
        unavailable = task.cancelled() or isinstance(task.exception(), Refusal)
        self._expires = 0 if unavailable else time.monotonic() + self._lifetime


class Jobs(Generic[Result]):
    """Runs one job at a time. A job must do its arithmetic in a thread, to keep the event loop free."""

    def __init__(self, remembered: int) -> None:
        self._remembered = remembered
        self._jobs: dict[Hashable, _Job[Result]] = {}
        self._turn = asyncio.Lock()

    async def run(self, key: Hashable, version: int, work: Callable[[], Awaitable[Result]]) -> Result:
        """The result of `work`, or of an earlier job with this key if `version` has not moved since."""
        job = self._jobs.get(key)
        if job is None or not job.serves(version):
            settled = job is not None and job.version == version and job.task.exception() is None
            self._jobs.pop(key, None)
            self._make_room()
            job = _Job(self._in_turn(work), version, _SETTLED_SECONDS if settled else _FRESH_SECONDS)
            self._jobs[key] = job
        return await asyncio.shield(job.task)  # One client hanging up must not cancel it for the others

    async def _in_turn(self, work: Callable[[], Awaitable[Result]]) -> Result:
        async with self._turn:
            return await work()

    def _make_room(self) -> None:
        done = [key for key, job in self._jobs.items() if job.task.done()]
        if len(self._jobs) - len(done) >= MAX_WAITING:
            raise Refusal(HTTPStatus.TOO_MANY_REQUESTS, "too many costly requests are waiting; try again")
        for key in done[: -self._remembered]:
            del self._jobs[key]
