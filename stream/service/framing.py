"""Turns outputs, encoded as JSON Lines, into Kafka records without making a Python object for each.

A record's key is cut from its own text: the values of its fourth and fifth fields, as a JSON array.
"""

from collections.abc import Iterator
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stream.numerics.jit import EntryPoint, inlined

Bytes: TypeAlias = NDArray[np.uint8]
Places: TypeAlias = NDArray[np.int64]

_NEWLINE, _QUOTE, _BACKSLASH, _COMMA, _OPEN, _CLOSE = b'\n"\\,[]'
_KINDS: Final = ("forecast", "rating", "alert", "rejected")
_TELLING_LETTER: Final = len('{"type":"r')
"""The second letter of `type` tells the four kinds of output apart."""
_BEFORE_OFFSET: Final = len('{"type":"forecast","schema":1,"offset"')
"""In every kind of output, the first quote from here on opens the name of the league's field."""
_LEAGUE_FIELD: Final = len('"league":')
_MOST_OVERHEAD: Final = 32


class Records(NamedTuple):
    """The body of one batch, in version 2 of Kafka's message format."""

    number: int
    data: bytes


class Lines:
    def __init__(self, text: bytes) -> None:
        self._text = np.frombuffer(text, np.uint8)
        self._ends = np.flatnonzero(self._text == _NEWLINE)
        self._starts = np.concatenate(([0], self._ends + 1))[:-1]
        self._letters = self._text[self._starts + _TELLING_LETTER]

    def __len__(self) -> int:
        return len(self._ends)

    @property
    def kinds(self) -> list[str]:
        """The `type`s that there are lines of."""
        letters = self._letters.tobytes()
        return [kind for kind in _KINDS if ord(kind[1]) in letters]

    def texts(self, kind: str) -> list[bytes]:
        """The lines whose `type` is `kind`."""
        return [self._text[start:end].tobytes() for start, end in zip(*self._bounds(kind), strict=True)]

    def records(self, kind: str, limit: int) -> Iterator[Records]:
        """The same as keyed records, in runs of at most `limit` bytes, or of one record."""
        starts, ends = self._bounds(kind)
        while len(starts):
            sizes = 2 * (ends - starts) + _MOST_OVERHEAD  # No key is longer than its value
            out = np.empty(min(sizes.sum(), max(limit, sizes[0])), np.uint8)
            number, size = _frame.compiled(self._text, starts, ends, out, limit)
            yield Records(number, out[:size].tobytes())
            starts, ends = starts[number:], ends[number:]

    def _bounds(self, kind: str) -> tuple[Places, Places]:
        chosen = self._letters == ord(kind[1])
        return self._starts[chosen], self._ends[chosen]


def warm_up() -> None:
    list(Lines(b'{"type":"rating","schema":1,"offset":0,"league":"a","team":"b"}\n').records("rating", 1))


@EntryPoint
def _frame(text: Bytes, starts: Places, ends: Places, out: Bytes, limit: int) -> tuple[int, int]:
    """Returns how many records were written, and in how many bytes."""
    at = 0
    for number in range(len(starts)):
        value = text[starts[number] : ends[number]]
        start, end = _next_string(value, _next_quote(value, _BEFORE_OFFSET) + _LEAGUE_FIELD)
        league = value[start:end]
        start, end = _next_string(value, _next_string(value, end)[1])
        subject = value[start:end]

        key_size = len(league) + len(subject) + 3
        size = (
            3
            + _varint_size(number)
            + _varint_size(key_size)
            + key_size
            + _varint_size(len(value))
            + len(value)
        )
        if number and at + _varint_size(size) + size > limit:
            return number, at
        at = _put_varint(out, at, size)
        at = _put_byte(out, at, 0)  # Attributes
        at = _put_varint(out, at, 0)  # Time since the batch's first record
        at = _put_varint(out, at, number)
        at = _put_varint(out, at, key_size)
        at = _put(out, _put_byte(out, at, _OPEN), league)
        at = _put(out, _put_byte(out, at, _COMMA), subject)
        at = _put_byte(out, at, _CLOSE)
        at = _put(out, _put_varint(out, at, len(value)), value)
        at = _put_varint(out, at, 0)  # Headers
    return len(starts), at


@inlined
def _next_quote(text: Bytes, start: int) -> int:
    while text[start] != _QUOTE:
        start += 1
    return start


@inlined
def _next_string(text: Bytes, start: int) -> tuple[int, int]:
    """Where the next JSON string starts and ends, with its quotes."""
    start = _next_quote(text, start)
    end = start + 1
    while text[end] != _QUOTE:
        end += 2 if text[end] == _BACKSLASH else 1
    return start, end + 1


@inlined
def _varint_size(number: int) -> int:
    size, rest = 1, 2 * number
    while rest > 127:
        size, rest = size + 1, rest >> 7
    return size


@inlined
def _put_varint(out: Bytes, at: int, number: int) -> int:
    rest = 2 * number  # Zigzag coding, of a number that is never negative
    while rest > 127:
        at, rest = _put_byte(out, at, rest & 127 | 128), rest >> 7
    return _put_byte(out, at, rest)


@inlined
def _put_byte(out: Bytes, at: int, byte: int) -> int:
    out[at] = byte
    return at + 1


@inlined
def _put(out: Bytes, at: int, text: Bytes) -> int:
    target = out[at:]
    for index in range(len(text)):
        target[index] = text[index]
    return at + len(text)
