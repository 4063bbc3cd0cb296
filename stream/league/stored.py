"""What a league stores: entries for a log in which a later one replaces an earlier one of the same identity.

These arrays are part of the stored format, so new fields go last, with defaults.
"""

from typing import TypeAlias

from msgspec import Raw, Struct

from stream.events.inputs import Match
from stream.league.alerts import Watch
from stream.league.engine import Kind


class StoredMatch(Struct, array_like=True, tag="m", gc=False):
    match: Match
    prematch: bytes | None = None
    """The belief that was last published before the match began, as little-endian doubles."""

    @property
    def league(self) -> str:
        return self.match.league


class PackedMatch(Struct, array_like=True, tag="m", gc=False):
    """Is written just as a `StoredMatch` is, and reads back as one."""

    match: Raw
    prematch: None = None


class Forgotten(Struct, array_like=True, tag="f", gc=False):
    """Cancels the earlier `StoredMatch` entries of a match."""

    league: str
    match_id: str


class StoredWatch(Struct, array_like=True, tag="w"):
    league: str
    match_id: str
    watch: Watch | None


class StoredBase(Struct, array_like=True, tag="b", gc=False):
    """A block's state after the results that have left the journal."""

    league: str
    kind: Kind
    name: str
    state: list[float]


class StoredLeague(Struct, array_like=True, tag="l"):
    league: str
    model: str
    """The fingerprint of the model that its beliefs and base states come from."""
    horizon: tuple[float, str] | None
    """Results up to this time and match id have left the journal."""
    aliases: dict[str, str]
    leader: str | None
    crowned_by: str | None


Stored: TypeAlias = StoredMatch | Forgotten | StoredWatch | StoredBase | StoredLeague
Storable: TypeAlias = Stored | PackedMatch


class BlockState(Struct, omit_defaults=True, gc=False):
    """The current filter state of a team, a pair, or the terms that a whole league shares."""

    league: str
    kind: Kind
    name: str
    state: list[float]
    rating: float | None = None
    sd: float | None = None
    matches: int = 0
    time: str | None = None


class Changes(Struct):
    entries: list[Storable]
    blocks: list[BlockState]
    blocks_waiting: int = 0
