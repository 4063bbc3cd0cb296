"""The matches of a league that are scheduled or in play."""

import math
from collections.abc import Iterable

from stream.league.entry import Entry, entry_place


class Fixtures:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.scheduled_by_team: dict[str, dict[str, Entry]] = {}
        self.earliest = math.inf
        """No fixture is earlier than this."""

    def add(self, entry: Entry) -> None:
        match = entry.match
        self.entries[match.match_id] = entry
        self.earliest = min(self.earliest, match.time)
        if match.status == "scheduled":
            for team in match.teams:
                self.scheduled_by_team.setdefault(team, {})[match.match_id] = entry

    def discard(self, match_id: str) -> None:
        entry = self.entries.pop(match_id, None)
        if entry is not None and entry.match.status == "scheduled":
            for team in entry.match.teams:
                scheduled = self.scheduled_by_team[team]
                del scheduled[match_id]
                if not scheduled:
                    del self.scheduled_by_team[team]

    def coming(self, teams: Iterable[str], after: float) -> list[Entry]:
        """The scheduled matches of `teams` that are later than `after`, in order."""
        found: dict[str, Entry] = {}
        for team in teams:
            found.update(self.scheduled_by_team.get(team, ()))
        return sorted([entry for entry in found.values() if entry.match.time > after], key=entry_place)

    def take_older_than(self, cutoff: float) -> list[Entry]:
        old = sorted([entry for entry in self.entries.values() if entry.match.time < cutoff], key=entry_place)
        for entry in old:
            self.discard(entry.match.match_id)
        self.earliest = min((entry.match.time for entry in self.entries.values()), default=math.inf)
        return old
