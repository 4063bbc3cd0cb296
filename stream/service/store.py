"""One partition's keys in Redis. They share a hash tag, so a checkpoint is atomic on Cluster too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Final

import msgspec

from stream.events.outputs import encode
from stream.service.checkpoints import Meta, StoreUnavailable, Write
from stream.service.connections import REDIS_ERRORS, RedisClient, explain

AUDITED_AT_ONCE: Final = 1_000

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
  if state == '-' then
    redis.call('DEL', base .. name)
    redis.call('ZREM', index, name)
  else
    redis.call('SET', base .. name, state)
    redis.call('ZADD', index, 0, name)
  end
end
for league, teams in string.gmatch(counts, '([^\n]+)\n([^\n]+)') do
  redis.call('HSET', leagues, league, teams)
end
redis.call('SET', meta, new_meta)
return 1
"""
_SIZES: Final = """
return {read('', 'GET', meta), read(-1, 'LLEN', journal), read(-1, 'HLEN', leagues), read(-1, 'ZCARD', index)}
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
        lines: list[bytes] = []
        recounted = set(write.leagues) - self._teams.keys()
        self._teams.update(dict.fromkeys(recounted, 0))
        for block in write.blocks:
            name, state = (
                encode((block.league, block.kind, block.name)),
                encode(block) if block.matches else b"-",
            )
            lines += name, state
            existed = self._hashes.pop(name, None) is not None
            if block.matches:
                self._hashes[name] = hash(state)
            if block.kind == "team" and existed != bool(block.matches):
                self._teams[block.league] += -1 if existed else 1
                recounted.add(block.league)
        counts = b"\n".join(b"%b\n%d" % (encode(league), self._teams[league]) for league in recounted)
        arguments = write.expected or b"", write.meta, int(write.from_scratch), write.drop
        return bool(await self._run(_WRITE, *arguments, b"\n".join(lines), counts, *write.chunks))

    async def intact(self, raw: bytes, meta: Meta) -> bool:
        *found, indexed = await self._run(_SIZES)
        # While keys are behind, the index may list some that an earlier owner wrote.
        surplus = indexed - len(self._hashes)
        if found != [raw, meta.chunks, len(self._teams)] or surplus < 0 or (surplus and not meta.behind):
            return False
        self._unaudited = self._unaudited or list(self._hashes)
        names = [name for name in self._unaudited[-AUDITED_AT_ONCE:] if name in self._hashes]
        del self._unaudited[-AUDITED_AT_ONCE:]
        return list(map(hash, await self._get(names))) == [self._hashes[name] for name in names]

    async def leagues(self) -> dict[str, int]:
        """Each league's number of teams."""
        with reaching_redis():
            found = await self._redis.hgetall(self._keys[3])
        return {msgspec.json.decode(league, type=str): int(teams) for league, teams in found.items()}

    async def blocks(self, league: str) -> list[bytes | None]:
        """The meta and then a league's `BlockState`s, as of one moment. None for each that is missing."""
        start = b"[%b," % encode(league)
        with reaching_redis():
            names = await self._redis.zrangebylex(self._keys[2], b"[" + start, b"[" + start + b"\xff")
        return await self._get([b"meta", *names])

    async def delete(self) -> None:
        meta, _ = await self.read(0)
        if await self.write(Write(meta, b"deleted", True, 0, [], [], [])):
            with reaching_redis():
                await self._redis.delete(self._keys[0])
