"""A league's filter state and results, which the output topics do not carry."""

import asyncio
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import NamedTuple, Protocol, TypeVar

from stream.events.errors import SkillstreamError
from stream.events.inputs import Match
from stream.league.processor import Processor
from stream.league.view import LeagueView
from stream.models.config import Config
from stream.service.connections import redis_connection
from stream.service.reader import StateReader
from stream.service.topics import Topics
from stream.web.refusal import Refusal

Result = TypeVar("Result")


class LeagueState(NamedTuple):
    config: Config
    view: LeagueView
    results: list[Match]
    matches: list[Match]
    """Of every status, since a season's table counts awarded matches and waits for postponed ones."""

    @classmethod
    def of(cls, processor: Processor, league: str) -> "LeagueState":
        matches = [entry.match for entry in processor.league(league).matches.values()]
        return cls(processor.config, processor.view(league), processor.results(league), matches)


class StateSource(Protocol):
    async def config(self) -> Config: ...
    async def view(self, league: str) -> LeagueView: ...
    async def league(self, league: str) -> LeagueState: ...


class EmbeddedState:
    """Reads a processor that is only ever changed on this event loop."""

    def __init__(self, processor: Processor) -> None:
        self._processor = processor

    async def config(self) -> Config:
        return self._processor.config

    async def view(self, league: str) -> LeagueView:
        return self._processor.view(league)

    async def league(self, league: str) -> LeagueState:
        return LeagueState.of(self._processor, league)


class RedisState:
    def __init__(self, url: str, topics: Topics) -> None:
        self._url = url
        self._topics = topics

    async def config(self) -> Config:
        return await self._read(StateReader.config)

    async def view(self, league: str) -> LeagueView:
        return await self._read(lambda reader: reader.view(league))

    async def league(self, league: str) -> LeagueState:
        async def restore(reader: StateReader) -> LeagueState:
            return LeagueState.of(await reader.processor(league), league)

        return await self._read(restore)

    async def _read(self, read: Callable[[StateReader], Awaitable[Result]]) -> Result:
        async def connected() -> Result:
            async with redis_connection(self._url) as redis:
                return await read(StateReader(redis, self._topics))

        try:
            # Decoding a large league takes seconds, so it gets a thread and an event loop of its own.
            return await asyncio.to_thread(lambda: asyncio.run(connected()))
        except SkillstreamError as error:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error)) from None
