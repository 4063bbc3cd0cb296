"""Runs the real shard against a Kafka and a Redis in memory, through seeded faults.

Every call to either may be delayed, may fail before or after it takes effect, or may be the last thing
that its process does. Several processes believe that they own the partition at once.
"""

import asyncio
import copy
import json
import random
from collections import Counter
from contextlib import suppress
from functools import cache, partial

import msgspec

from stream.events.errors import BadEvent
from stream.events.inputs import LogRecord
from stream.events.outputs import encode, encode_lines
from stream.league.processor import Processor
from stream.league.stored import Stored
from stream.models import config as configs
from stream.service.checkpoints import Checkpoints, Meta, StoreUnavailable
from stream.service.progress import Batch
from stream.service.replica import IMPORT_KEY, Interrupted, Replica
from stream.service.shard import Rules, Shard
from stream.service.tasks import first_to_finish
from tests.support.driver import NOW
from tests.support.messy import messy_feed

SCENARIOS = 24
TIGHT_COMPACTION = {"CHUNK_ENTRIES": 5, "SPARE_ENTRIES": 0, "SPARE_CHUNKS": 3}
"""Settings for `stream.service.checkpoints` that make so short a log compact itself."""


class Crash(BaseException):
    pass


class Scenario:
    """An input log with gaps, bad records and perhaps an import, and what it should give."""

    def __init__(self, number):
        self.number, rng = number, random.Random(number)
        preset, journal = ("generic", "elo", "football")[number % 3], rng.choice((3, 1000))
        self.config = configs.from_dict({"preset": preset, "journal_size": journal})
        self.rules = Rules("deployment", self.config.fingerprint, 0, partial(Processor, self.config))
        feeds = [
            _pairs(messy_feed(number + n, league=name, teams=4, rounds=4)) for n, name in enumerate("xy")
        ]
        pairs = [
            feed.pop(0) for feed in rng.sample([feed for feed in feeds for _ in feed], sum(map(len, feeds)))
        ]
        for bad in (b"{", None, b"\xff"):
            pairs.insert(rng.randrange(len(pairs)), (b"x", bad))
        self.has_import = number % 4 == 0
        if self.has_import:
            donor = Processor(self.config)
            donor.process(
                LogRecord(0, NOW * 1000, *pair) for pair in _pairs(messy_feed(99, teams=2, rounds=3))
            )
            self.imported = msgspec.msgpack.encode(donor.snapshot())
            for value in (b"whole", b"missing"):
                pairs.insert(rng.randrange(len(pairs)), (IMPORT_KEY, value))
        self.end = self.origin = rng.choice((0, 7))
        self.records = []
        for pair in pairs:
            self.records.append(LogRecord(self.end, NOW * 1000, *pair))
            self.end += rng.choice((1, 1, 1, 3))
        self.expected = None

    def batch(self, start, end):
        return Batch(start, end, [record for record in self.records if start <= record.offset < end])

    async def clean_replay(self):
        if self.expected is None:
            processor = Processor(self.config)
            if self.has_import:
                log = MemoryLog(World(self.number, calm=True))
                replica = Replica(processor, self.rules.starting(self.origin), log)
                outputs = await replica.apply(self.batch(self.origin, self.end))
            else:
                outputs = encode_lines(processor.process(self.records))
            self.expected = outputs.splitlines(), state_of(processor)
        return self.expected


def _pairs(feed):
    return [(event["league"].encode(), encode(event)) for event in feed.events]


def state_of(processor):
    processor.mark_all_changed()
    changes = processor.take_changes()
    entries = (repr(json.loads(encode(entry), parse_int=float)) for entry in changes.entries)
    return sorted(entries), sorted(encode(block) for block in changes.blocks if block.matches)


scenario = cache(Scenario)


class World:
    def __init__(self, seed, calm=False):
        self.rng = random.Random(seed)
        self.scenario = scenario(seed % SCENARIOS)
        self.danger = 0 if calm else self.rng.choice((0.01, 0.03, 0.08))
        self.faults = Counter()
        self.epoch, self.progress, self.outputs = 0, None, []
        self.redis, self.backups = {}, []
        self.checkpointed = 0

    def strikes(self, fault, share=1.0):
        struck = self.rng.random() < self.danger * share
        self.faults[fault] += struck
        return struck

    async def step(self, error):
        for _ in range(self.rng.randrange(60) if self.strikes("stall") else self.rng.randrange(2)):
            await asyncio.sleep(0)
        if self.strikes("crash", 0.3):
            raise Crash
        if self.strikes("error", 0.5):
            raise error("no answer")
        if self.strikes("redis damage", 0.5):
            self.damage_redis()

    def damage_redis(self):
        redis, rng = self.redis, self.rng
        harm = rng.choice(("flush", "roll back", "roll back", "evict", "truncate", "corrupt", "foreign"))
        if harm == "flush":
            self.redis = {}
        elif harm == "roll back" and self.backups:
            self.redis = copy.deepcopy(rng.choice(self.backups))
        elif harm == "evict":
            redis.pop(rng.choice(("meta", "journal", "blocks")), None)
        elif harm == "truncate" and redis.get("journal"):
            redis["journal"].pop(rng.choice((0, -1)))
        elif harm == "corrupt" and redis.get("journal"):
            at = rng.randrange(len(redis["journal"]))
            redis["journal"][at] = rng.choice((b"junk", b"\x90"))
        elif harm == "foreign":
            other = msgspec.structs.replace(self.scenario.rules.starting(10**9), deployment="another")
            redis["meta"] = rng.choice((b"junk", encode(Meta(1, other))))
        self.checkpointed = 0


class MemoryLog:
    name = "the log"

    def __init__(self, world):
        self.world = world
        self.epoch = None

    async def fence(self):
        await self.world.step(Interrupted)
        self.epoch = self.world.epoch = self.world.epoch + 1
        await self.world.step(Interrupted)

    async def published(self):
        progress = self.world.progress
        await self.world.step(Interrupted)
        return progress

    async def commit(self, outputs, progress):
        world = self.world
        await world.step(Interrupted)
        if self.epoch != world.epoch:
            world.faults["stale owner"] += 1
            raise Interrupted("fenced")
        world.outputs += outputs.splitlines()
        world.progress = progress
        await world.step(Interrupted)

    async def bounds(self):
        return self.world.scenario.origin, self.world.scenario.end

    async def read(self, start, end):
        while start < end:
            await self.world.step(Interrupted)
            batch = self.world.scenario.batch(start, min(end, start + self.world.rng.randint(1, 150)))
            yield batch
            start = batch.end

    async def imported(self, record):
        await self.world.step(Interrupted)
        if record.value != b"whole":
            raise BadEvent("no such import")
        return "x", msgspec.msgpack.decode(self.world.scenario.imported, type=list[Stored])


class MemoryStore:
    name = "the store"

    def __init__(self, world):
        self.world = world
        self.blocks = {}

    async def read(self, chunks=None):
        await self.world.step(StoreUnavailable)
        found = self.world.redis.get("meta"), self.world.redis.get("journal", [])[:chunks]
        await self.world.step(StoreUnavailable)
        return found

    async def write(self, write):
        world = self.world
        await world.step(StoreUnavailable)
        if world.redis.get("meta") != write.expected:
            return False
        offset = msgspec.json.decode(write.meta, type=Meta).progress.offset
        assert world.checkpointed <= offset <= world.progress.offset, "a checkpoint went backwards, or ahead"
        world.checkpointed = offset
        before = {} if write.from_scratch else world.redis
        blocks = {(b.league, b.kind, b.name): encode(b) if b.matches else None for b in write.blocks}
        self.blocks = ({} if write.from_scratch else self.blocks) | blocks
        world.redis = {
            "meta": write.meta,
            "journal": before.get("journal", [])[write.drop :] + write.chunks,
            "blocks": before.get("blocks", {}) | blocks,
        }
        world.faults["compaction"] += write.drop > 0
        world.backups.append({name: copy.copy(value) for name, value in world.redis.items()})
        await world.step(StoreUnavailable)
        return True

    async def intact(self, raw, meta):
        await self.world.step(StoreUnavailable)
        redis = self.world.redis
        blocks, ours = _standing(redis.get("blocks", {})), _standing(self.blocks)
        whole = blocks >= ours if meta.behind else blocks == ours
        return whole and (redis.get("meta"), len(redis.get("journal", []))) == (raw, meta.chunks)


def _standing(blocks):
    return set(filter(None, blocks.values()))


async def _own(world, shard, attempts):
    """What a worker does with a partition, until it has finished, crashed or given up."""
    rng, feed = world.rng, world.scenario

    async def apply_batches():
        while (offset := shard.replica.progress.offset) < feed.end:
            start = offset
            if world.strikes("redelivery", 3):
                start = max(feed.origin, offset - rng.randint(1, 30))
            elif world.strikes("dropped batch"):
                start = offset + rng.randint(1, 5)
            await shard.apply(feed.batch(start, min(feed.end, start + rng.randint(1, 25))))

    async def keep_checkpoints():
        while True:
            with suppress(StoreUnavailable):
                await shard.checkpoint(rng.choice((None, 2)))
                await shard.audit()
            await asyncio.sleep(0)

    with suppress(Crash):
        for _ in range(attempts):
            with suppress(Interrupted, StoreUnavailable):
                await shard.take_over()
                await first_to_finish(apply_batches(), keep_checkpoints())
                return


async def run_schedule(seed, log_type=MemoryLog):
    """Raises AssertionError unless all ends as a clean replay does. Returns the faults that struck."""
    world = World(seed)
    outputs, state = await world.scenario.clean_replay()

    def new_shard():
        return Shard(world.scenario.rules, log_type(world), MemoryStore(world))

    owners = []
    for _ in range(world.rng.randint(2, 6)):
        owners.append(asyncio.create_task(_own(world, new_shard(), attempts=3)))
        for _ in range(world.rng.randrange(80)):
            await asyncio.sleep(0)
    await asyncio.gather(*owners)

    world.danger = 0
    last = new_shard()
    await _own(world, last, attempts=1)
    assert world.outputs == outputs, "the outputs differ"
    await last.checkpoint()
    if not await last.audit():
        await last.checkpoint()

    if (found := await Checkpoints(MemoryStore(world)).load()) is None:
        # Damage inside a chunk shows only when it is loaded, and the next owner repairs it.
        await _own(world, last := new_shard(), attempts=1)
        await last.checkpoint()
        found = await Checkpoints(MemoryStore(world)).load()
    restored = Processor(world.scenario.config)
    restored.restore(found[1])
    assert state_of(restored) == state, "the checkpoint differs"
    assert sorted(_standing(world.redis["blocks"])) == state[1], "the teams' keys differ"
    return world.faults
