"""Which matches make up a season: those played, those listed, and those that a round robin still lacks."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Final, NamedTuple

from stream.analysis.season.options import MAX_MATCHES, MAX_TEAMS, SeasonOptions
from stream.events.errors import SkillstreamError
from stream.events.inputs import Match
from stream.events.times import DAY
from stream.league.lifecycle import place
from stream.models.sport import Format

_COUNTED: Final = frozenset({"finished", "live", "scheduled", "postponed"})
_BREAK: Final = 40 * DAY
"""Without season labels, a pause this long may end a season..."""
_LONGEST_BREAK: Final = 120 * DAY
"""...and one this long does."""
_ROUND: Final = 7 * DAY
_LARGEST_ROUND_ROBIN: Final = 24
_REGULAR_SHARE: Final = 0.9  # Of a round robin's pairs, allowing for play-offs and abandoned matches


class Season(NamedTuple):
    label: str | None
    matches: list[Match]
    teams: list[str]
    previous: list[Match]


def select(matches: Iterable[Match], options: SeasonOptions) -> Season:
    """The season that `options` name, or else the one with the next fixture or the last result."""
    ordered = sorted((match for match in matches if match.status in _COUNTED), key=place)
    if options.season is not None:
        chosen = [match for match in ordered if match.season == options.season]
        if not chosen:
            labels = list(dict.fromkeys(repr(match.season) for match in ordered if match.season))[-5:]
            known = f"the latest are {', '.join(labels)}" if labels else "the matches have no `season`"
            raise SkillstreamError(f"there is no season {options.season!r}; {known}")
    else:
        chosen = ordered if options.since is not None else _current(ordered)
    if options.since is not None:
        chosen = [match for match in chosen if match.time >= options.since]
    if not chosen:
        raise SkillstreamError("the season has no matches")
    for match in chosen:
        if not (isinstance(match.home, str) and isinstance(match.away, str)):
            raise SkillstreamError(f"a table needs teams, and match {match.match_id!r} has lists of players")
    teams = _teams(chosen)
    _check_size(len(teams), len(chosen))
    previous = _current([match for match in ordered if match.time < chosen[0].time])
    return Season(chosen[-1].season, chosen, teams, previous)


def _check_size(teams: int, matches: int) -> None:
    if teams > MAX_TEAMS or matches > MAX_MATCHES:
        raise SkillstreamError(
            f"the season has {teams:,} teams and {matches:,} matches; "
            f"the limits are {MAX_TEAMS:,} and {MAX_MATCHES:,} (say when it began, with `since`)"
        )


def _teams(matches: Iterable[Match]) -> list[str]:
    return sorted({team for match in matches for team in match.teams})


def _pairs(matches: Iterable[Match]) -> Counter[tuple[str, ...]]:
    return Counter(match.teams for match in matches)


def _meetings(matches: Iterable[Match]) -> Counter[tuple[str, ...]]:
    return Counter(tuple(sorted(match.teams)) for match in matches)


def _current(ordered: list[Match]) -> list[Match]:
    if not ordered:
        return []
    latest = max((index for index, match in enumerate(ordered) if match.status == "finished"), default=-1)
    now = ordered[min(latest + 1, len(ordered) - 1)]
    label = now.season
    if label is None and latest >= 0 and now.time - ordered[latest].time < _BREAK:
        label = ordered[latest].season
    if label is None:
        return next(season for season in _between_breaks(ordered) if season[-1].time >= now.time)
    start = next(match.time for match in ordered if match.season == label)
    return [match for match in ordered if match.season in (label, None) and match.time >= start]


def _between_breaks(ordered: list[Match]) -> list[list[Match]]:
    """Seasons without labels. After a winter break the same teams go on, and no fixture comes again."""
    spells: list[list[Match]] = []
    for match in ordered:
        if not spells or match.time - spells[-1][-1].time >= _BREAK:
            spells.append([])
        spells[-1].append(match)
    seasons = spells[:1]
    for spell in spells[1:]:
        before = seasons[-1]
        if (
            spell[0].time - before[-1].time < _LONGEST_BREAK
            and set(_teams(spell)) <= set(_teams(before))
            and _pairs(before).keys().isdisjoint(_pairs(spell))
        ):
            before += spell
        else:
            seasons.append(spell)
    return seasons


def usual_meetings(season: Season, sport: Format) -> int:
    """How often each pair meets, going by last season or else the sport; 0 if this is no round robin."""
    met, pairs = _meetings(season.matches), len(season.teams) * (len(season.teams) - 1) // 2
    if len(met) == pairs and len(set(met.values())) == 1 and season.matches[-1].status != "finished":
        return 0  # The fixtures make a whole round robin as they are
    meetings = sport.meetings if len(season.teams) <= _LARGEST_ROUND_ROBIN else 0
    if season.previous:
        teams = len(_teams(season.previous))
        usual, share = Counter(_meetings(season.previous).values()).most_common(1)[0]
        if share >= _REGULAR_SHARE * teams * (teams - 1) / 2:
            meetings = usual
    return meetings if sum(count > meetings for count in met.values()) <= (1 - _REGULAR_SHARE) * pairs else 0


def missing(season: Season, meetings: int) -> list[Match]:
    """The fixtures that make each pair meet so often, shared between their grounds, about a round a week."""
    teams, hosted = season.teams, _pairs(season.matches)
    _check_size(len(teams), meetings * len(teams) * (len(teams) - 1) // 2)
    found: list[tuple[int, int, str, str]] = []
    for (index, one), (other_index, other) in combinations(enumerate(teams), 2):
        if (index + other_index) % 2:
            one, other = other, one
        for meeting in range(hosted[one, other] + hosted[other, one], meetings):
            home, away = (one, other) if hosted[one, other] <= hosted[other, one] else (other, one)
            hosted[home, away] += 1
            found.append((meeting, (index + other_index) % len(teams), home, away))
    last, spacing = season.matches[-1], _ROUND * 2 / len(teams)
    neutral = all(match.neutral for match in season.matches)
    return [
        Match(last.league, f"added-{number}", last.time + _ROUND + number * spacing, home, away, "scheduled",
              neutral=neutral, season=season.label)
        for number, (_, _, home, away) in enumerate(sorted(found))
    ]  # fmt: skip
