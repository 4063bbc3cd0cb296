"""Reads the workers' state from Redis. It needs no configuration, since the live one is stored there too."""

import asyncio
from contextlib import suppress
from functools import lru_cache

import msgspec
from msgspec import Struct

from stream.events.errors import SkillstreamError
from stream.events.inputs import Match
from stream.league.processor import Processor
from stream.league.stored import BlockState
from stream.league.view import LeagueView
from stream.models import config as configs
from stream.models.config import Config
from stream.service import formats
from stream.service.checkpoints import Checkpoints, Meta
from stream.service.connections import RedisClient
from stream.service.deployment import partition_for
from stream.service.live_model import Announcement, announcement_key
from stream.service.store import RedisStore, namespace, reaching_redis
from stream.service.topics import Topics

_load_config = lru_cache(maxsize=4)(configs.loads)


class Summary(Struct):
    offset: int
    """The next input offset."""
    written: float
    leagues: dict[str, int]
    """Each league's number of teams."""
    behind: int
    """How many teams' keys have yet to catch up with the journal."""


class StateReader:
    def __init__(self, redis: RedisClient, topics: Topics) -> None:
        self._redis = redis
        self._topics = topics

    async def config(self) -> Config:
        return _load_config(bytes((await self._live()).config))

    async def checkpoints(self) -> dict[int, Summary | None]:
        live = await self._live()
        return {
            partition: await self._summary(self._store(live, partition))
            for partition in range(live.partitions)
        }

    async def leagues(self) -> list[str]:
        summaries = (await self.checkpoints()).values()
        if None in summaries:
            raise _damaged("some partitions")
        return sorted(league for summary in summaries if summary for league in summary.leagues)

    async def view(self, league: str) -> LeagueView:
        """From the teams' own keys if they are whole and up to date, or else from the journal."""
        config, store, summary = await self._locate(league)
        raw, *states = await store.blocks(league)
        meta = formats.decode(raw, Meta, store.name)
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            blocks = [msgspec.json.decode(state or b"", type=BlockState) for state in states]
            whole = sum(block.kind == "team" for block in blocks) == summary.leagues[league]
            if whole and meta and not (meta.behind or summary.behind):
                return await asyncio.to_thread(LeagueView, config.model_for(league), league, blocks)
        return (await self.processor(league)).view(league)

    async def processor(self, league: str) -> Processor:
        """A state machine that holds this league alone."""
        config, store, _ = await self._locate(league)
        found = await Checkpoints(store).load()
        if found is None:
            raise _damaged(f"league {league!r}")
        processor = Processor(config)
        await asyncio.to_thread(processor.restore, (entry for entry in found[1] if entry.league == league))
        return processor

    async def results(self, league: str) -> list[Match]:
        return (await self.processor(league)).results(league)

    async def fixtures(self, league: str) -> list[Match]:
        return (await self.processor(league)).fixtures(league)

    async def _live(self) -> Announcement:
        key = announcement_key(self._topics)
        with reaching_redis():
            raw = await self._redis.get(key)
        live = formats.decode(raw, Announcement, f"the Redis key {key}")
        if live is None:
            raise SkillstreamError(
                f"Redis holds nothing under the prefix {self._topics.own_prefix!r}; "
                "check --redis and --prefix, and that `skillstream worker` is running"
            )
        return live

    def _store(self, live: Announcement, partition: int) -> RedisStore:
        return RedisStore(self._redis, namespace(self._topics.own_prefix, partition, live.model))

    async def _summary(self, store: RedisStore) -> Summary | None:
        raw, _ = await store.read(0)
        meta = formats.decode(raw, Meta, store.name)
        return (
            None
            if meta is None
            else Summary(meta.progress.offset, meta.written, await store.leagues(), meta.behind)
        )

    async def _locate(self, league: str) -> tuple[Config, RedisStore, Summary]:
        live = await self._live()
        store = self._store(live, partition_for(league.encode(errors="replace"), live.partitions))
        summary = await self._summary(store)
        if summary is None:
            raise _damaged(f"league {league!r}")
        if league not in summary.leagues:
            known = await self.leagues()
            some = ", ".join(map(repr, known[:10])) + (", ..." if len(known) > 10 else "")
            raise SkillstreamError(f"there is no league {league!r}; Redis holds {some or 'none yet'}")
        return _load_config(bytes(live.config)), store, summary


def _damaged(what: str) -> SkillstreamError:
    return SkillstreamError(
        f"Redis lacks some of the state for {what}; a running worker writes it within seconds"
    )
