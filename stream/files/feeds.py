"""JSON Lines, read lazily and in their own order. Judging each line is left to the state machine."""

import codecs
import json
from collections.abc import Callable, Iterator
from typing import Any, Final, TypeAlias

import msgspec

from stream.events.decoding import check_size
from stream.events.errors import BadEvent
from stream.events.inputs import DEFAULT_LEAGUE
from stream.events.limits import MAX_RECORD_BYTES
from stream.events.mapping import FeedMapping
from stream.events.wire import NATIVE, Id
from stream.files.limits import MAX_FEED_LINE_BYTES
from stream.files.opening import OpenFile, check_encoding
from stream.files.source import FileError, Source

Entry: TypeAlias = tuple[bytes, bytes, str, int]
"""An event's key and value, and the file and line it came from."""

BATCH_SIZE: Final = 2_000

# Of an oversized line: enough that it is still rejected, and little enough that Kafka takes it.
_BYTES_KEPT: Final = 8 * MAX_RECORD_BYTES
_DEFAULT_KEY: Final = DEFAULT_LEAGUE.encode()
_UNREADABLE: Final = (BadEvent, msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _Keyed(msgspec.Struct, gc=False):
    league: Id = DEFAULT_LEAGUE


_decode_keyed: Final = msgspec.json.Decoder(_Keyed, strict=False).decode


def read_feed(file: OpenFile, source: Source, mapping: FeedMapping | None) -> Iterator[list[Entry]]:
    rewrite = _rewriter(source, mapping)
    blocks = _as_utf8(file, source)
    first = 1
    for lines in (_items if file.format == "json_array" else _lines)(file.name, blocks):
        values = lines if rewrite is None else map(rewrite, lines)
        if entries := [
            (_key(value, mapping), value[:_BYTES_KEPT], file.name, number)
            for number, value in enumerate(values, first)
            if value and not value.isspace()
        ]:
            yield entries
        first += len(lines)


def _key(value: bytes, mapping: FeedMapping | None) -> bytes:
    try:
        if mapping is None:
            return str(_decode_keyed(check_size(value)).league).encode()
        return str(msgspec.convert(mapping.translate(value), _Keyed, strict=False).league).encode()
    except _UNREADABLE:
        return _DEFAULT_KEY


def _rewriter(source: Source, mapping: FeedMapping | None) -> Callable[[bytes], bytes] | None:
    """Applies --map and --set here, since a worker knows nothing of them."""
    if not (source.columns or source.constants):
        return None
    base = mapping or FeedMapping()
    paths: dict[str, Any] = base.fields | {field: path or () for field, path in source.columns.items()}
    constants = {field: value for field, value in base.constants.items() if field not in source.columns}
    try:
        translate = FeedMapping(
            {field: path for field, path in paths.items() if field not in source.constants},
            constants | dict(source.constants),
            base.values,
            base.clock,
        ).translate
    except ValueError as error:
        raise FileError(f"--map: {error}") from None

    def rewrite(value: bytes) -> bytes:
        try:
            return msgspec.json.encode(translate(value) | {NATIVE: 1})
        except BadEvent:
            return value

    return rewrite


def _as_utf8(file: OpenFile, source: Source) -> Iterator[bytes]:
    encoding = check_encoding(source.encoding or json.detect_encoding(file.head))
    if encoding.startswith("utf-8"):
        yield from file.blocks  # Undecoded, so that a bad byte spoils only its own line
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(file.blocks, encoding))
    except UnicodeError as error:
        raise FileError(f"{file.name} is not {encoding} text ({error}); name its --encoding") from None


def _lines(name: str, blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    rest, skipped, after_return = b"", 0, False
    for block in filter(None, blocks):
        block, after_return = block.removeprefix(b"\n") if after_return else block, block.endswith(b"\r")
        if len(rest) > _BYTES_KEPT and b"\n" not in block and b"\r" not in block:
            if (skipped := skipped + len(block)) > MAX_FEED_LINE_BYTES:
                raise FileError(f"{name} has a line of more than {MAX_FEED_LINE_BYTES >> 20} MiB")
            continue
        lines, skipped = (rest + block).splitlines(), 0
        rest = lines.pop() if lines and not block.endswith((b"\n", b"\r")) else b""
        # Files joined with cat have a byte-order mark at the start of each.
        yield [line.removeprefix(codecs.BOM_UTF8) for line in lines]
    yield [rest.removeprefix(codecs.BOM_UTF8)]


def _items(name: str, blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    text = OpenFile(name, "json_array", b"", blocks).read().removeprefix(codecs.BOM_UTF8)
    try:
        items = msgspec.json.decode(text, type=list[msgspec.Raw])
    except _UNREADABLE as error:
        raise FileError(f"{name} starts as a JSON array, but is not one: {error}") from None
    for start in range(0, len(items), BATCH_SIZE):
        yield [bytes(item) for item in items[start : start + BATCH_SIZE]]
