"""A league's ratings as they were last published, and who leads them."""

from collections.abc import Iterable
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
    return sorted(ratings, key=lambda rating: (-rating.rating, rating.team))


class Table:
    def __init__(self, rules: AlertRules) -> None:
        self._settled_after = max(rules.settled_after, 1)
        self._lead = rules.lead
        self.ratings: dict[str, Rating] = large_dict()
        self.leader: str | None = None
        """The best settled team, until another passes it by the configured lead."""

    def differs(self, new: Rating) -> bool:
        old = self.ratings.get(new.team)
        if old is None:
            return new.matches > 0
        return (old.rating, old.sd, old.matches, old.time) != (new.rating, new.sd, new.matches, new.time)

    def update(self, changed: list[Rating]) -> None:
        ratings, leader = self.ratings, self.leader
        was = None if leader is None else ratings[leader]
        bar = -inf if was is None else was.rating + self._lead
        contested = False
        for rating in changed:
            if rating.matches:
                ratings[rating.team] = rating
            else:
                del ratings[rating.team]
            if (rating.rating > bar and rating.matches >= self._settled_after) or rating.team == leader:
                contested = True
        if contested:
            self._contest(changed, was)

    def _contest(self, changed: list[Rating], was: Rating | None) -> None:
        if was is None:
            self._crown(changed, -inf)
            return
        top = self.ratings.get(was.team)
        if top is None or top.matches < self._settled_after:
            self.elect()
        else:
            # The leader plays two in every n matches, so searching all n when it falls costs a constant.
            self._crown(
                self.ratings.values() if top.rating < was.rating else changed, top.rating + self._lead
            )

    def elect(self) -> None:
        self.leader = None
        self._crown(self.ratings.values(), -inf)

    def _crown(self, candidates: Iterable[Rating], bar: float) -> None:
        best = None
        for rating in candidates:
            if rating.rating > bar and rating.matches >= self._settled_after:
                best = rating if best is None else ranked([best, rating])[0]
        if best is not None:
            self.leader = best.team
