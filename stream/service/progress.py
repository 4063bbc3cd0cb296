"""Places in an input partition."""

import zlib
from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from stream.events.inputs import Record


class Batch(Struct):
    """All the committed records from offset `start` up to `end`. Transactions leave gaps between them."""

    start: int
    end: int
    records: Sequence[Record]


class Mark(Struct, frozen=True):
    """Recognises one record, and with it the log that it was read from."""

    offset: int
    timestamp: int
    checksum: int

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(record.offset, record.timestamp, zlib.crc32(record.value or b""))


class Progress(Struct, frozen=True):
    """How much of a partition has been applied. It is committed with the outputs, and checkpointed."""

    format: int
    deployment: str
    model: str
    """The configuration's fingerprint."""
    generation: int
    """Rises with each change of model."""
    origin: int
    """The first offset that was ever read."""
    offset: int
    """The next offset to read."""
    records: int = 0
    last: Mark | None = None
    imports: tuple[int, ...] = ()
    """The offsets at which a league was imported."""
