"""Which snapshot of a match stands, and what its teams are called."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Final

from msgspec.structs import replace

from stream.events.decoding import check_sides
from stream.events.errors import BadEvent
from stream.events.inputs import Context, Event, Match, Merge, Side, members
from stream.events.times import DAY, format_time

OPEN: Final = frozenset({"scheduled", "live"})

place: Final = attrgetter("time", "match_id")
"""The order in which results count."""


def check_not_ahead(match: Match, now: float, days: float) -> None:
    """Catches a mistyped year. `now` is the record's timestamp, which is part of the log."""
    if match.time > now + days * DAY and match.status in ("live", "finished"):
        raise BadEvent(
            f"a {match.status} match is dated {format_time(match.time)}, "
            f"more than {days:g} days after the record was sent"
        )


def is_stale(new: Match, known: Match) -> bool:
    if new.revision is not None and known.revision is not None and new.revision != known.revision:
        return new.revision < known.revision
    return known.status == "finished" and new.status in OPEN


def inherit(new: Match, known: Match) -> Match:
    """Fills what `new` leaves unsaid and `known` still tells: the revision and, in play, score and clock."""
    if new.revision is None and known.revision is not None:
        new = replace(new, revision=known.revision)
    if new.status == "live" == known.status:
        if new.home_score is None:
            context = new.context or known.context  # Such as the sets and games of tennis
            new = replace(new, home_score=known.home_score, away_score=known.away_score, context=context)
        if new.period is None and new.clock is None:
            new = replace(new, period=known.period, clock=known.clock)
        elif new.period is None:
            new = replace(new, period=known.period)
        elif new.clock is None and new.period == known.period:
            new = replace(new, clock=known.clock)
    return new


def inherit_context(new: Match, known: Context, lasting: frozenset[str]) -> Match:
    """Keeps the `lasting` fields, such as `knockout`, which a feed may state only once."""
    kept = {field: value for field, value in known.items() if field in lasting}
    return replace(new, context=kept | (new.context or {})) if kept else new


def same_setup(new: Match, known: Match) -> bool:
    """Whether the two agree on who plays, where and when."""
    return (
        new.time == known.time
        and new.home == known.home
        and new.away == known.away
        and new.neutral == known.neutral
        and new.season == known.season
        and new.home_rating == known.home_rating
        and new.away_rating == known.away_rating
    )


class Aliases(dict[str, str]):
    """Each merged id, and the id that it now goes by."""

    def resolve(self, merge: Merge) -> tuple[str, str]:
        return self.get(merge.team, merge.team), self.get(merge.into, merge.into)

    def add(self, team: str, into: str) -> None:
        self.update({alias: into for alias, name in self.items() if name == team} | {team: into})

    def rename(self, match: Match) -> Match:
        if self.keys().isdisjoint(match.teams):
            return match
        home, away = self._rename(match.home), self._rename(match.away)
        check_sides(home, away)
        return replace(match, home=home, away=away)

    def _rename(self, side: Side) -> Side:
        if isinstance(side, str):
            return self.get(side, side)
        players = dict(sorted((self.get(player, player), weight) for player, weight in side.items()))
        if len(players) < len(side):
            raise BadEvent("two merged ids of one player are on the same side")
        return players


def merged(matches: Iterable[Match], team: str, into: str) -> list[Match]:
    """Those of `matches` that `team` plays in, renamed. Two teams that have met cannot be one."""
    alias = Aliases({team: into})
    theirs = [match for match in matches if team in members(match.home) or team in members(match.away)]
    met = [
        match.match_id for match in theirs if into in match.teams and (match.rated or match.status in OPEN)
    ]
    if met:
        raise BadEvent(f"cannot merge {team!r} into {into!r}: both play in match {min(met)!r}")
    return [alias.rename(match) for match in theirs if into not in match.teams]


def standing(events: Iterable[Event], reject: Callable[[BadEvent], None] | None = None) -> list[Match]:
    """The snapshot that stands of every match in a feed, in order, without rating anything.

    An event that a league would refuse goes to `reject`, or is raised if there is none.
    """
    leagues: defaultdict[str, tuple[dict[str, Match], Aliases]] = defaultdict(lambda: ({}, Aliases()))
    for event in events:
        try:
            _settle(event, *leagues[event.league])
        except BadEvent as error:
            if reject is None:
                raise
            reject(error)
    return sorted((match for matches, _ in leagues.values() for match in matches.values()), key=place)


def _settle(event: Event, matches: dict[str, Match], aliases: Aliases) -> None:
    if isinstance(event, Merge):
        team, into = aliases.resolve(event)
        if team != into:
            matches.update({match.match_id: match for match in merged(matches.values(), team, into)})
            aliases.add(team, into)
        return
    match = aliases.rename(event) if aliases else event
    known = matches.get(match.match_id)
    if known is None:
        matches[match.match_id] = match
    elif not is_stale(match, known):
        matches[match.match_id] = inherit(match, known)
