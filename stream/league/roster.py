"""Where one league's teams live in its engine."""

import struct
from typing import Final

from msgspec import json

from stream.events.inputs import Match, members
from stream.league.dicts import large_dict
from stream.league.engine import UNKNOWN_SLOT, Block, Engine, Kind

_member: Final = struct.Struct("2d").pack
_two_teams: Final = struct.Struct("4d").pack


class Roster:
    def __init__(self, league: str, engine: Engine) -> None:
        self.league = league
        self.engine = engine
        self.teams: dict[str, int] = large_dict()
        self._pairs: dict[str, int] = {}
        self.slot = engine.allocate(Block(league, "league", ""))
        self._encoder = engine.encoder

    @property
    def slots(self) -> list[int]:
        return [self.slot, *self.teams.values(), *self._pairs.values()]

    @property
    def size(self) -> int:
        return 1 + len(self.teams) + len(self._pairs)

    def release(self) -> None:
        self.engine.release(self.slots)

    def find(self, kind: Kind, name: str, enrol: bool = True) -> int:
        """A block's slot. One not seen before gets its own if `enrol`, and otherwise the prior's."""
        if kind == "league":
            return self.slot
        slots = self.teams if kind == "team" else self._pairs
        slot = slots.get(name)
        if slot is None and enrol:
            slot = slots[name] = self.engine.allocate(Block(self.league, kind, name))
        return slot or UNKNOWN_SLOT

    def row(self, match: Match, rated: bool, enrol: bool = True) -> bytes:
        home, away, pair = match.home, match.away, 0
        if type(home) is str and type(away) is str:
            teams = self.teams
            home_slot = teams.get(home) or self.find("team", home, enrol)
            away_slot = teams.get(away) or self.find("team", away, enrol)
            sides = _two_teams(home_slot, 1.0, away_slot, -1.0)
            if self.engine.has_pairs:
                pair = self.find("pair", json.encode(sorted((home, away))).decode(), enrol)
                pair = pair if home < away else -pair
        else:
            sides = b"".join(
                _member(self.find("team", player, enrol), sign * weight)
                for side, sign in ((home, 1), (away, -1))
                for player, weight in members(side).items()
            )
        return self._encoder.encode(match, rated, self.slot, pair, sides)
