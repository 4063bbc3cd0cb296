"""What a checkpoint holds, and when it extends, compacts or replaces the one before."""

import time
import zlib
from collections.abc import Iterable, Sequence
from typing import Final, Protocol

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from stream.events.errors import SkillstreamError
from stream.events.outputs import encode
from stream.league.stored import BlockState, Stored
from stream.service import formats
from stream.service.progress import Progress
from stream.service.replica import Replica

CHUNK_ENTRIES: Final = 2_000
SPARE_ENTRIES: Final = 2_000
SPARE_CHUNKS: Final = 1_000

_encode_chunk: Final = msgspec.msgpack.Encoder().encode
_decode_chunk: Final = msgspec.msgpack.Decoder(list[Stored]).decode


class StoreUnavailable(SkillstreamError):
    """The store did not answer. A write may or may not have happened."""


class Meta(Struct, frozen=True):
    """Describes the journal, a list of chunks of entries, well enough to notice any damage to it."""

    format: int
    progress: Progress
    written: float = 0
    first: int = 0
    """The serial number of the oldest chunk."""
    chunks: int = 0
    entries: int = 0
    checksum: int = 0
    behind: int = 0
    """How many blocks have keys that are older than the journal."""


class Write(Struct):
    """One atomic step, taken only if the stored meta is still `expected`."""

    expected: bytes | None
    meta: bytes
    from_scratch: bool
    drop: int
    """How many chunks to remove from the oldest end."""
    chunks: list[bytes]
    blocks: list[BlockState]
    leagues: list[str]


class Store(Protocol):
    """One partition's state under one model. Each method is atomic, and may raise `StoreUnavailable`."""

    @property
    def name(self) -> str: ...

    async def read(self, chunks: int | None = None) -> tuple[bytes | None, list[bytes]]:
        """The meta, and so many of the oldest chunks, or all."""

    async def write(self, write: Write) -> bool: ...

    async def intact(self, raw: bytes, meta: Meta) -> bool:
        """Whether what was written is still there. Each call may look at only a part."""


def _checksum(chunks: Iterable[bytes], first: int) -> int:
    return sum(zlib.crc32(chunk, serial & 0xFFFFFFFF) for serial, chunk in enumerate(chunks, first))


def _entries(chunks: Iterable[bytes]) -> list[Stored] | None:
    entries: list[Stored] = []
    try:
        for chunk in chunks:
            entries += _decode_chunk(chunk)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
    return entries


class Checkpoints:
    """Keeps a store in step with a replica: `prepare`, then `capture` between batches, then `write`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.meta: Meta | None = None
        """The stored checkpoint, if the replica's next changes extend it. If None, all is written anew."""
        self._raw: bytes | None = None
        self._oldest: list[bytes] = []
        self._fresh_chunks = 0

    def forget(self) -> None:
        self.meta = None

    async def load(self) -> tuple[Progress, list[Stored]] | None:
        """None if the checkpoint is missing, damaged or someone else's data."""
        self.meta = None
        self._raw, chunks = await self._store.read()
        meta = formats.decode(self._raw, Meta, self._store.name)
        if meta is None or (len(chunks), _checksum(chunks, meta.first)) != (meta.chunks, meta.checksum):
            return None
        if (entries := _entries(chunks)) is None:
            return None
        self.meta = meta
        return meta.progress, entries

    async def audit(self) -> bool:
        """False if the store has lost something. The next checkpoint then repairs it."""
        if self.meta and self._raw and not await self._store.intact(self._raw, self.meta):
            self.meta = None
        return self.meta is not None

    async def prepare(self, stored_count: int) -> Progress | None:
        """Reads what the next write depends on. Returns the progress that it would replace."""
        meta, self._oldest = self.meta, []
        if meta is None:
            self._raw, _ = await self._store.read(0)
            found = formats.decode(self._raw, Meta, self._store.name)
            return found.progress if found else None
        stale = meta.entries > 2 * stored_count + SPARE_ENTRIES
        fragmented = meta.chunks > 10 * meta.entries // CHUNK_ENTRIES + SPARE_CHUNKS
        if stale or fragmented:
            # Faster than the journal grows, but a little at a time, so that no batch waits long.
            _, self._oldest = await self._store.read(3 * self._fresh_chunks + 4)
        return None

    def capture(self, replica: Replica, most_blocks: int | None = None) -> Write:
        processor = replica.processor
        base, self.meta = self.meta, None  # Until the write is confirmed
        oldest = _entries(self._oldest)
        if base is None or oldest is None or base.progress.imports != replica.progress.imports:
            processor.mark_all_changed()
            base, oldest, self._oldest = None, [], []
        changes = processor.take_changes(most_blocks)
        self._fresh_chunks = 0 if base is None else len(changes.entries) // CHUNK_ENTRIES
        entries = [entry for entry in oldest if processor.is_current(entry)] + changes.entries
        chunks = [
            _encode_chunk(entries[at : at + CHUNK_ENTRIES]) for at in range(0, len(entries), CHUNK_ENTRIES)
        ]
        meta = _extended(base or Meta(formats.FORMAT, replica.progress), self._oldest, chunks)
        count = meta.entries - len(oldest) + len(entries)
        raw = encode(replace(meta, progress=replica.progress, entries=count, behind=changes.blocks_waiting))
        return Write(
            self._raw, raw, base is None, len(self._oldest), chunks, changes.blocks, processor.leagues
        )

    async def write(self, write: Write) -> bool:
        if written := await self._store.write(write):
            self._raw, self.meta = write.meta, msgspec.json.decode(write.meta, type=Meta)
        return written


def _extended(meta: Meta, dropped: Sequence[bytes], added: Sequence[bytes]) -> Meta:
    return replace(
        meta,
        format=formats.FORMAT,
        written=round(time.time(), 3),
        first=meta.first + len(dropped),
        chunks=meta.chunks - len(dropped) + len(added),
        checksum=meta.checksum - _checksum(dropped, meta.first) + _checksum(added, meta.first + meta.chunks),
    )
