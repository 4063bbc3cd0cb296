"""Costly work for requests: a little at a time, shared between those who ask, and remembered."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from http import HTTPStatus
from typing import Final, Generic, NamedTuple, TypeVar

from stream.events.errors import SkillstreamError
from stream.web.refusal import Refusal

Result = TypeVar("Result")

MAX_WAITING: Final = 16
MAX_SECONDS: Final = 20
_FRESH_SECONDS: Final = 10.0  # Redis trails the output topics, so a result may predate its version


class TimeLimit:
    """A progress callback that ends overlong work. It counts from its first call, to leave out compiling."""

    _deadline: float | None = None

    def __call__(self, _progress: float) -> None:
        self._deadline = self._deadline or time.monotonic() + MAX_SECONDS
        if time.monotonic() > self._deadline:
            raise SkillstreamError(f"this takes more than {MAX_SECONDS} seconds; use the command line for it")


class _Job(NamedTuple, Generic[Result]):
    task: asyncio.Task[Result]
    version: int
    expires: float


class Jobs(Generic[Result]):
    """Runs one job at a time. A job must do its arithmetic in a thread, to keep the event loop free."""

    def __init__(self, remembered: int) -> None:
        self._remembered = remembered
        self._jobs: dict[Hashable, _Job[Result]] = {}
        self._turn = asyncio.Lock()

    async def run(self, key: Hashable, version: int, work: Callable[[], Awaitable[Result]]) -> Result:
        """The result of `work`, or of an earlier job with this key if `version` has not moved since."""
        job = self._jobs.get(key)
        if job is None or _outdated(job, version):
            self._jobs.pop(key, None)
            self._make_room()
            task = asyncio.create_task(self._in_turn(work))
            job = self._jobs[key] = _Job(task, version, time.monotonic() + _FRESH_SECONDS)
        return await asyncio.shield(job.task)  # One client hanging up must not cancel it for the others

    async def _in_turn(self, work: Callable[[], Awaitable[Result]]) -> Result:
        async with self._turn:
            return await work()

    def _make_room(self) -> None:
        done = [key for key, job in self._jobs.items() if job.task.done()]
        if len(self._jobs) - len(done) >= MAX_WAITING:
            raise Refusal(
                HTTPStatus.TOO_MANY_REQUESTS, "too many costly requests are waiting; try again soon"
            )
        for key in done[: -self._remembered]:
            del self._jobs[key]


def _outdated(job: _Job[Result], version: int) -> bool:
    if not job.task.done():
        return False
    # What the work itself refused, it would refuse again; a server that was down may be back.
    unavailable = isinstance(job.task.exception(), Refusal)
    return unavailable or job.version != version or time.monotonic() > job.expires
