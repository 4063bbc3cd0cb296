"""A league's ratings as they were last published, and who leads them."""

from collections.abc import Iterable
from heapq import nsmallest
from math import inf, isnan

from stream.events.outputs import SCHEMA_VERSION, Rating
from stream.events.times import format_time
from stream.league.dicts import large_dict
from stream.league.engine import Standing
from stream.models.alert_rules import AlertRules


def rating_record(league: str, team: str, standing: Standing, offset: int) -> Rating:
    rating, sd, matches, time = standing
    when = format_time(time) if matches else None
    return Rating(SCHEMA_VERSION, offset, league, team, rating, None if isnan(sd) else sd, int(matches), when)


def ranked(ratings: list[Rating]) -> list[Rating]:
    return sorted(ratings, key=_rank)


def _rank(rating: Rating) -> tuple[float, str]:
    return -rating.rating, rating.team


class Table:
    def __init__(self, rules: AlertRules) -> None:
        self._settled_after = max(rules.settled_after, 1)
        self._lead = rules.lead
        self.ratings: dict[str, Rating] = large_dict()
        self.leader: str | None = None
        """The best settled team, until another passes it by the configured lead."""
        self._rivals = -inf  # No other settled team is above this, so the teams seldom need searching

    def differs(self, new: Rating) -> bool:
        old = self.ratings.get(new.team)
        if old is None:
            return new.matches > 0
        return (old.rating, old.sd, old.matches, old.time) != (new.rating, new.sd, new.matches, new.time)

    def update(self, changed: list[Rating]) -> None:
        ratings, leader, contested = self.ratings, self.leader, False
        for rating in changed:
            if rating.matches:
                ratings[rating.team] = rating
            else:
                del ratings[rating.team]
            if rating.team == leader:
                contested = True
            elif rating.rating > self._rivals and rating.matches >= self._settled_after:
                self._rivals, contested = rating.rating, True
        if contested:
            top = ratings.get(leader or "")
            if top is None or top.matches < self._settled_after:
                self.elect()
            elif self._rivals > top.rating + self._lead:
                self._search(top.rating, top.rating + self._lead)

    def elect(self) -> None:
        self.leader = None
        self._search(-inf, -inf)

    def restore(self, ratings: Iterable[Rating], leader: str | None) -> None:
        self.ratings.update((rating.team, rating) for rating in ratings if rating.matches)
        self.leader = leader
        self._search(-inf, inf)

    def _search(self, floor: float, bar: float) -> None:
        """Looks at the settled teams above `floor`. The best takes the lead if it is above `bar`."""
        settled = self._settled_after
        above = [each for each in self.ratings.values() if each.rating > floor and each.matches >= settled]
        best = nsmallest(2, above, key=_rank)
        if best and best[0].rating > bar:
            self.leader = best[0].team
        self._rivals = next((rating.rating for rating in best if rating.team != self.leader), floor)
