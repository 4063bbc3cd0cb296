"""Checkpoints on real Redis."""

import json
from functools import partial

import pytest
from msgspec import Raw

from stream.events.errors import SkillstreamError
from stream.events.inputs import LogRecord
from stream.events.outputs import encode
from stream.league.processor import Processor
from stream.models import config as configs
from stream.service import checkpoints
from stream.service.checkpoints import Checkpoints
from stream.service.connections import connect_redis
from stream.service.live_model import Announcement
from stream.service.progress import Batch
from stream.service.reader import StateReader
from stream.service.replica import Replica
from stream.service.shard import Rules
from stream.service.store import RedisStore, namespace
from stream.service.topics import Topics
from tests.service.simulation import TIGHT_COMPACTION, state_of
from tests.support.driver import NOW, match
from tests.support.messy import messy_feed

CONFIG = configs.from_dict({"journal_size": 5})
RULES = Rules("deployment", CONFIG.fingerprint, 0, partial(Processor, CONFIG))


class Writer:
    def __init__(self, redis, base):
        self.redis, self.base = redis, base
        self.store = RedisStore(redis, base)
        self.checkpoints = Checkpoints(self.store)
        self.replica = Replica(Processor(CONFIG), RULES.starting(0), None)

    async def save(self, events=(), most_blocks=None):
        start = self.replica.progress.offset
        records = [LogRecord(start + n, NOW * 1000, None, encode(event)) for n, event in enumerate(events)]
        await self.replica.apply(Batch(start, start + len(records), records))
        await self.checkpoints.prepare(self.replica.processor.stored_count)
        return await self.checkpoints.write(self.checkpoints.capture(self.replica, most_blocks))

    async def load(self):
        return await Checkpoints(RedisStore(self.redis, self.base)).load()

    async def assert_whole(self):
        assert await self.checkpoints.audit()
        progress, entries = await self.load()
        restored = Processor(CONFIG)
        restored.restore(entries)
        assert progress == self.replica.progress
        assert state_of(restored) == state_of(self.replica.processor)


@pytest.fixture
async def writer(request, prefix):
    server = request.getfixturevalue(getattr(request, "param", "private_redis"))
    redis = await connect_redis(server.url)
    yield Writer(redis, namespace(prefix, 3, CONFIG.fingerprint))
    await redis.aclose()


pytestmark = pytest.mark.servers


@pytest.mark.parametrize("writer", ["private_redis", "redis_cluster"], indirect=True)
async def test_the_journal_is_extended_and_stays_bounded(writer, monkeypatch):
    for name, value in TIGHT_COMPACTION.items():
        monkeypatch.setattr(checkpoints, name, value)
    events = messy_feed(1).events
    for start in range(0, len(events), 7):
        assert await writer.save(events[start : start + 7])
    meta = writer.checkpoints.meta
    assert meta.first > 100
    assert meta.entries < 3 * writer.replica.processor.stored_count
    await writer.assert_whole()
    assert await writer.store.leagues() == {"x": 6}
    await writer.store.delete()
    assert not [key async for key in writer.redis.scan_iter(match=writer.base + "*")]


async def test_names_stay_text(writer):
    leagues = ["a", 'a","team', "a\n{0}", "å*"]
    await writer.save([match("m", 1, 'b"]\n', "{c}", (1, 0), league=league) for league in leagues])
    assert await writer.store.leagues() == dict.fromkeys(leagues, 2)
    for league in leagues:
        blocks = [json.loads(block) for block in (await writer.store.blocks(league))[1:]]
        assert {(b["league"], b["name"]) for b in blocks if b["kind"] == "team"} == {
            (league, 'b"]\n'),
            (league, "{c}"),
        }
    await writer.assert_whole()


@pytest.mark.parametrize("key", ["meta", "journal", "index", "leagues", '["x","team","T1"]'])
@pytest.mark.parametrize("damage", ["evicted", "overwritten", "of another type"])
async def test_damage_is_noticed_and_repaired(writer, key, damage):
    events = messy_feed(1, rounds=3).events
    await writer.save(events[:50])
    await writer.save(events[50:])
    await writer.redis.delete(writer.base + key)
    if damage == "overwritten":
        await writer.redis.set(writer.base + key, "junk")
    elif damage == "of another type":
        await writer.redis.sadd(writer.base + key, "junk")
    if key in ("meta", "journal"):
        assert await writer.load() is None
    assert not await writer.checkpoints.audit()
    assert await writer.save()
    await writer.assert_whole()


@pytest.mark.parametrize("damage", [("rpop",), ("lpop",), ("lset", 1, b"\x90"), ("rpush", b"\x90")])
async def test_a_changed_journal_is_never_loaded(writer, damage):
    for day in range(3):
        await writer.save([match(day, day, score=(1, 0))])
    await getattr(writer.redis, damage[0])(writer.base + "journal", *damage[1:])
    assert await writer.load() is None


async def test_a_team_with_no_matches_left_loses_its_key(writer):
    await writer.save([match("a", 1, score=(1, 0)), match("b", 2, "A", "C", score=(1, 0))])
    await writer.save([match("b", 2, "A", "C", status="void")])
    assert not await writer.redis.exists(writer.base + '["x","team","C"]')
    assert await writer.store.leagues() == {"x": 2}
    await writer.assert_whole()


async def test_readers_see_one_whole_table_whatever_the_keys_hold(writer, prefix):
    writer = Writer(writer.redis, namespace(prefix, 0, CONFIG.fingerprint))
    await writer.redis.set(
        f"{prefix}:live", encode(Announcement(1, 1, CONFIG.fingerprint, Raw(configs.dumps(CONFIG))))
    )
    reader, events = StateReader(writer.redis, Topics(prefix)), messy_feed(1, rounds=6).events

    async def assert_right():
        assert (await reader.view("x")).table() == writer.replica.processor.view("x").table()

    await writer.save(events[:120])
    await assert_right()
    await writer.save(events[120:], most_blocks=2)
    assert writer.checkpoints.meta.behind
    assert await writer.checkpoints.audit()
    await assert_right()
    await writer.save()
    for key in ('["x","team","T1"]', "index"):
        await writer.redis.delete(writer.base + key)
        await assert_right()
    with pytest.raises(SkillstreamError, match="no league 'y'; Redis holds 'x'"):
        await reader.view("y")
    await writer.redis.delete(writer.base + "journal")
    with pytest.raises(SkillstreamError, match="lacks some of the state"):
        await reader.view("x")


async def test_a_stale_writer_cannot_extend_a_checkpoint(writer):
    await writer.save([match("a", 1, score=(1, 0))])
    newer = Writer(writer.redis, writer.base)
    await newer.save([match(day, day, score=(1, 0)) for day in range(5)])
    assert not await writer.save([match("b", 2, score=(1, 0))])
    await newer.assert_whole()


async def test_a_newer_format_is_neither_read_nor_replaced(writer):
    await writer.redis.set(writer.base + "meta", '{"format": 2, "shape": "unknown"}')
    for attempt in (writer.load, writer.save):
        with pytest.raises(SkillstreamError, match=r"format 2.*upgrade"):
            await attempt()
