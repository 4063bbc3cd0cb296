"""A league's whole state as a file, and that file's way through Kafka.

The file is cut up onto the imports topic. One record on the input topic then says where the pieces
are, which gives the import its place in the log, so that recovery and rebuilds repeat it exactly.
"""

import gzip
import io
import uuid
import zlib
from dataclasses import dataclass
from typing import Final

import msgspec
from aiokafka import TopicPartition
from msgspec import Struct

from stream.events.errors import BadEvent
from stream.league.stored import Stored
from stream.service import batches, formats
from stream.service.deployment import Deployment
from stream.service.replica import IMPORT_KEY

MAX_STATE_BYTES: Final = 1 << 30
_PIECE_BYTES: Final = 1 << 18


class _Header(Struct, tag="skillstream-league"):
    format: int
    league: str


class _Receipt(Struct, tag="import"):
    format: int
    league: str
    id: str
    start: int
    end: int


@dataclass(frozen=True)
class LeagueState:
    league: str
    entries: list[Stored]


def pack(state: LeagueState) -> bytes:
    header = msgspec.json.encode(_Header(formats.FORMAT, state.league))
    return gzip.compress(header + b"\n" + msgspec.msgpack.encode(state.entries), compresslevel=1, mtime=0)


def unpack(packed: bytes) -> LeagueState:
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            header = formats.decode(file.readline(1 << 12), _Header, "the export")
            if header is None:
                raise BadEvent("it was not made by `skillstream export`")
            body = file.read(MAX_STATE_BYTES + 1)
        if len(body) > MAX_STATE_BYTES:
            raise BadEvent(f"the export holds more than {MAX_STATE_BYTES:,} bytes, which is the limit")
        entries = msgspec.msgpack.decode(body, type=list[Stored])
    except (OSError, EOFError, zlib.error, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadEvent(f"it is damaged, or was not made by `skillstream export`: {error}") from None
    if {entry.league for entry in entries} != {header.league}:
        raise BadEvent(f"the export must hold league {header.league!r} and no other")
    return LeagueState(header.league, entries)


async def upload(deployment: Deployment, league: str, packed: bytes) -> None:
    kafka, topics = deployment.kafka, deployment.topics
    imports, name = TopicPartition(topics.imports, 0), uuid.uuid4().hex
    starts = range(0, len(packed), _PIECE_BYTES)
    pieces = [(f"{name}:{start}".encode(), packed[start : start + _PIECE_BYTES]) for start in starts]
    async with batches.producing(kafka, enable_idempotence=True) as producer:
        _, start = await batches.bounds(kafka, imports)
        await batches.send_all(producer, imports, pieces, deployment.facts["imports"].batch_bytes)
        _, end = await batches.bounds(kafka, imports)
        receipt = msgspec.json.encode(_Receipt(formats.FORMAT, league, name, start, end))
        await producer.send_and_wait(topics.matches, receipt, IMPORT_KEY, deployment.partition_of(league))


async def download(deployment: Deployment, value: bytes | None) -> LeagueState:
    """Raises `BadEvent` for anything wrong, since `value` is input like any other."""
    kafka, imports = deployment.kafka, TopicPartition(deployment.topics.imports, 0)
    try:
        receipt = formats.decode(value, _Receipt, "the import")
        if receipt is None:
            raise BadEvent("this key is reserved for `skillstream import`")
        first, end = await batches.bounds(kafka, imports)
        records = await batches.read_records(kafka, imports, max(first, receipt.start), min(end, receipt.end))
        name = f"{receipt.id}:".encode()
        pieces = [record.value or b"" for record in records if (record.key or b"").startswith(name)]
        if not pieces:
            raise BadEvent(f"the imported state is not on {imports.topic}")
        return unpack(b"".join(pieces))
    except formats.NewerFormat as error:
        raise BadEvent(str(error)) from None
