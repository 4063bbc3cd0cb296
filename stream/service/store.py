"""One partition's keys in Redis. They share a hash tag, so a checkpoint is atomic on Cluster too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, Final

import msgspec

from stream.service.checkpoints import StoreUnavailable, Write
from stream.service.connections import REDIS_ERRORS, RedisClient, explain

AUDITED_AT_ONCE: Final = 1_000

_encode: Final = msgspec.json.Encoder().encode
_identity: Final = attrgetter("league", "kind", "name")

# Every script takes the same keys. A key of the wrong type reads as empty, and is replaced.
_PRELUDE: Final = """
local meta, journal, index, leagues = unpack(KEYS)
local base = string.sub(meta, 1, -#'meta' - 1)
local function read(empty, ...)
  local reply = redis.pcall(...)
  if type(reply) == 'table' and reply.err then
    if string.find(reply.err, 'WRONGTYPE') then return empty end
    error(reply)
  end
  return reply or empty
end
"""
_READ: Final = """
local chunks = {}
if ARGV[1] ~= '0' then chunks = read({}, 'LRANGE', journal, 0, ARGV[1] == 'all' and -1 or ARGV[1] - 1) end
return {read('', 'GET', meta), chunks}
"""
# Blocks come as lines of one argument: a client takes longer over an argument than Redis over a write.
_WRITE: Final = r"""
local expected, new_meta, from_scratch, drop, blocks, counts = unpack(ARGV, 1, 6)
if read('', 'GET', meta) ~= expected then return 0 end
if from_scratch == '1' then
  for _, name in ipairs(read({}, 'ZRANGE', index, 0, -1)) do redis.call('DEL', base .. name) end
  redis.call('DEL', meta, journal, index, leagues)
end
redis.call('SET', meta, 'incomplete')
redis.call('LTRIM', journal, drop, -1)
for i = 7, #ARGV do redis.call('RPUSH', journal, ARGV[i]) end
for name, state in string.gmatch(blocks, '([^\n]+)\n([^\n]+)') do
  redis.call('SET', base .. name, state)
  redis.call('ZADD', index, 0, name)
end
for league, teams in string.gmatch(counts, '([^\n]+)\n([^\n]+)') do
  redis.call('HSET', leagues, league, teams)
end
redis.call('SET', meta, new_meta)
return 1
"""
_SIZES: Final = """
return {read('', 'GET', meta), read(-1, 'LLEN', journal), read(-1, 'ZCARD', index), read(-1, 'HLEN', leagues)}
"""


def namespace(prefix: str, partition: int, model: str) -> str:
    return f"{prefix}:{{{partition}}}:{model}:"


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except REDIS_ERRORS as error:
        raise StoreUnavailable(f"Redis: {explain(error)}") from error


class RedisStore:
    def __init__(self, redis: RedisClient, namespace: str) -> None:
        self._redis: Any = redis
        self._base = namespace.encode()
        self._keys = [namespace + name for name in ("meta", "journal", "index", "leagues")]
        self.name = f"the Redis key {namespace}meta"
        self._hashes: dict[bytes, int] = {}  # Of each block as it was last written
        self._teams: Counter[str] = Counter()
        self._unaudited: list[bytes] = []

    async def _run(self, script: str, *arguments: bytes | str | int) -> Any:
        with reaching_redis():
            return await self._redis.eval(_PRELUDE + script, len(self._keys), *self._keys, *arguments)

    async def _get(self, names: Sequence[bytes]) -> list[bytes | None]:
        with reaching_redis():
            return await self._redis.mget([self._base + name for name in names]) if names else []

    async def read(self, chunks: int | None = None) -> tuple[bytes | None, list[bytes]]:
        meta, found = await self._run(_READ, "all" if chunks is None else chunks)
        if chunks is None:
            self._forget()
        return meta or None, found

    def _forget(self) -> None:
        self._hashes, self._teams, self._unaudited = {}, Counter(), []

    async def write(self, write: Write) -> bool:
        if write.from_scratch:
            self._forget()
        names = list(map(_encode, map(_identity, write.blocks)))
        states = list(map(_encode, write.blocks))
        grown = set()
        for name, block in zip(names, write.blocks, strict=True):
            if name not in self._hashes:
                self._teams[block.league] += block.kind == "team"
                grown.add(block.league)
        self._hashes.update(zip(names, map(hash, states), strict=True))
        return bool(
            await self._run(
                _WRITE,
                write.expected or b"",
                write.meta,
                int(write.from_scratch),
                write.drop,
                b"\n".join(map(b"\n".join, zip(names, states, strict=True))),
                b"\n".join(b"%b\n%d" % (_encode(league), self._teams[league]) for league in grown),
                *write.chunks,
            )
        )

    async def intact(self, meta: bytes, chunks: int) -> bool:
        if await self._run(_SIZES) != [meta, chunks, len(self._hashes), len(self._teams)]:
            return False
        self._unaudited = self._unaudited or list(self._hashes)
        names = self._unaudited[-AUDITED_AT_ONCE:]
        del self._unaudited[-AUDITED_AT_ONCE:]
        return list(map(hash, await self._get(names))) == [self._hashes[name] for name in names]

    async def leagues(self) -> dict[str, int]:
        """Each league's number of teams."""
        with reaching_redis():
            found = await self._redis.hgetall(self._keys[3])
        return {msgspec.json.decode(league, type=str): int(teams) for league, teams in found.items()}

    async def blocks(self, league: str) -> list[bytes | None]:
        """A league's `BlockState`s as JSON, with None for each that has gone missing."""
        start = b"[%b," % _encode(league)
        with reaching_redis():
            names = await self._redis.zrangebylex(self._keys[2], b"[" + start, b"[" + start + b"\xff")
        return await self._get(names)

    async def delete(self) -> None:
        meta, _ = await self.read(0)
        if await self.write(Write(meta, b"deleted", True, 0, [], [])):
            with reaching_redis():
                await self._redis.delete(self._keys[0])
