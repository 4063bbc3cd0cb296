"""What a league keeps of one match."""

from collections.abc import Callable
from typing import Final, TypeAlias

from msgspec import Struct, msgpack

from stream.events.inputs import Match

Place: TypeAlias = tuple[float, str]
"""Results count in order of time, and then of id."""

pack: Final[Callable[[Match], bytes]] = msgpack.Encoder().encode
_unpack: Final = msgpack.Decoder(Match).decode


class Entry(Struct, gc=False):
    snapshot: Match | bytes
    """The one that stands. A result is seldom read again, and `pack` leaves a third of its size."""
    row: bytes
    rated: bool
    followed: bool = False
    """A forecast was published before the match began, and is its `prematch`."""
    undo: bytes = b""
    """The blocks that it was the first of its stretch to change, as they were."""

    @property
    def match(self) -> Match:
        snapshot = self.snapshot
        return _unpack(snapshot) if isinstance(snapshot, bytes) else snapshot


def entry_place(entry: Entry) -> Place:
    match = entry.match
    return match.time, match.match_id
