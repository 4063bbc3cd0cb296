"""A file or standard input as blocks of bytes, unpacked, with its format told by its content."""

import codecs
import json
import re
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Final, Literal, TypeAlias

from stream.files import limits
from stream.files.source import STANDARD_STREAM, FileError

Format: TypeAlias = Literal["json_lines", "json_array", "text", "workbook", "parquet"]

_STANDARD_INPUT: Final = "standard input"
_BLOCK_BYTES: Final = 1 << 17
_GZIP: Final = b"\x1f\x8b"
_EVENT: Final = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*\{ *"', re.MULTILINE)
_GZIP_WINDOW: Final = 16 + zlib.MAX_WBITS
_SIGNATURES: Final[dict[bytes, Format]] = {b"PAR1": "parquet", b"PK\x03\x04": "workbook"}
_UNSUPPORTED: Final = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx or CSV",
    b"\xfd7zXZ": "packed with xz; unpack it, or use gzip",
    b"BZh91AY": "packed with bzip2; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "packed with zstd; unpack it, or use gzip",
}


@dataclass(frozen=True)
class OpenFile:
    name: str
    format: Format
    head: bytes
    """Enough of the start to tell the format; `blocks` begins with it too."""
    blocks: Iterator[bytes]

    def read(self) -> bytes:
        blocks, size, unbroken = [], 0, 0
        for block in self.blocks:
            blocks.append(block)
            size += len(block)
            check_unpacked_size(self.name, size)
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if self.format == "text" and unbroken > limits.MAX_ROW_BYTES:
                raise FileError(f"{self.name} has a line of more than {limits.MAX_ROW_BYTES >> 20} MiB")
        return b"".join(blocks)


def open_file(path: Path) -> OpenFile:
    name = _STANDARD_INPUT if path == STANDARD_STREAM else str(path)
    head, blocks = _peek(_read(path, name))
    if head.startswith(_GZIP):
        head, blocks = _peek(_gunzip(blocks, name))
    return OpenFile(name, _format(name, head), head, blocks)


def check_exists(path: Path) -> None:
    try:
        if path != STANDARD_STREAM:
            path.stat()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def check_unpacked_size(name: str, size: int) -> None:
    if size > limits.MAX_TABLE_BYTES:
        raise FileError(
            f"{name} is over {limits.MAX_TABLE_BYTES >> 20:,} MiB; split it, or use JSON Lines, which streams"
        )


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION * packed):
        raise FileError(f"{name} unpacks to more than {limits.MAX_EXPANSION} times its size")


def check_encoding(name: str) -> str:
    try:
        "".encode(name)  # Unlike codecs.lookup, this refuses codecs that are not for text
    except (LookupError, ValueError):
        raise FileError(f"unknown encoding {name!r}; common ones are utf-8, utf-16 and cp1252") from None
    return codecs.lookup(name).name


def _read(path: Path, name: str) -> Iterator[bytes]:
    # Unbuffered, so that what a slow pipe has written so far comes at once.
    try:
        is_standard = path == STANDARD_STREAM
        with open(sys.stdin.fileno() if is_standard else path, "rb", 0, closefd=not is_standard) as file:
            while block := file.read(_BLOCK_BYTES):
                yield block
    except OSError as error:
        raise FileError(f"cannot read {name}: {error.strerror or error}") from None


def _peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Waits for no more of a pipe once it shows itself to be a feed. A table is read whole anyway."""
    head = b""
    for block in blocks:
        head += block
        if len(head) >= _BLOCK_BYTES or head.startswith(_GZIP) or _EVENT.search(head):
            break
    return head, chain([head], blocks)


def _gunzip(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_WINDOW)
    packed = unpacked = 0
    for block in blocks:
        packed += len(block)
        output = b""
        while block or output:
            if inflater.eof:  # Files joined with cat have several members, and tapes pad with zeros
                if not (block := block.lstrip(b"\0")):
                    break
                inflater = zlib.decompressobj(_GZIP_WINDOW)
            try:
                output = inflater.decompress(block, _BLOCK_BYTES)
            except zlib.error as error:
                raise FileError(f"{name} is a damaged gzip file: {error}") from None
            block = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            unpacked += len(output)
            check_expansion(name, packed, unpacked)
            yield output
    if not inflater.eof:
        raise FileError(f"{name} is a gzip file that was cut short")


def _format(name: str, head: bytes) -> Format:
    for signature, what in _UNSUPPORTED.items():
        if head.startswith(signature):
            raise FileError(f"{name} is {what}")
    if binary := _SIGNATURES.get(head[:4]):
        return binary
    text = head.decode(json.detect_encoding(head), errors="replace").strip()
    if re.match(r'\{\s*\n\s+"', text):
        raise FileError(f"{name} spreads an object over several lines; a feed has one a line (see jq -c)")
    if re.match(r"\[\s*[{\]]", text) and not re.match(r".*\]\r?\n\{", text):
        return "json_array"
    if name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")) or text.startswith("{"):
        return "json_lines"
    if not text and name != _STANDARD_INPUT:
        raise FileError(f"{name} is empty")
    # A feed's first lines may be its bad ones.
    return "json_lines" if not text or re.search(r'^\{ *".*\}\r?$', text, re.MULTILINE) else "text"
