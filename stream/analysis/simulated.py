"""Seeded, made-up football for the demo, tests and benchmarks. Every date is before June 2025."""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from random import Random
from typing import Any, Final, Literal, NamedTuple, TypeAlias

import numpy as np

from stream.events.inputs import LogRecord
from stream.events.outputs import encode
from stream.events.times import DAY, YEAR, format_time

Fields: TypeAlias = dict[str, Any]
"""An input event, as a producer would write it."""
Incident: TypeAlias = Literal["goal", "red_card", "disallowed_goal", "correction", "postponement"]

END: Final = datetime(2025, 6, 1, tzinfo=UTC).timestamp()
CLUBS: Final = (
    "Ashmoor Town", "Brackwell City", "Cinder Vale", "Dunhollow", "Eastmarch", "Fenwick Bay", "Glenmarrow",
    "Harrowmere", "Ironleigh", "Juniper Park", "Kestrel Rovers", "Larkhaven", "Millbrack", "Northwold",
    "Oxmere United", "Port Ansel", "Quarry Albion", "Ravensholt", "Saltmarsh", "Thornwick",
)  # fmt: skip

_OPENING_DAY: Final = datetime(2024, 8, 10, 13, tzinfo=UTC).timestamp()
_OPENING_YEAR: Final = 2024
_WEEK: Final = 7 * DAY
_MINUTE: Final = 60
_KICK_OFFS: Final = (0, 0, 0, 30, 30, 60, 60, 60, 90, 90)  # minutes; staggered so that play never stops
_HOME_GOALS: Final = 1.5
_AWAY_GOALS: Final = 1.15
_STRENGTH_SD: Final = 0.24  # in log goals
_RED_CARDS_A_MINUTE: Final = 0.001
_CHUNK: Final = 100_000
# By minute: the field that changes, by how much, and what that is.
_FIRST_HALF_SCRIPTS: Final[dict[Incident | None, dict[int, tuple[str, int, Incident | None]]]] = {
    "disallowed_goal": {21: ("away_score", 1, "goal"), 24: ("away_score", -1, "disallowed_goal")},
    "red_card": {33: ("home_red", 1, "red_card")},
}


class Moment(NamedTuple):
    """An event, and the simulated time at which the feed sends it."""

    at: float
    event: Fields
    incident: Incident | None = None


class Season(NamedTuple):
    """Earlier results, this season's fixtures, and then its play."""

    history: list[Fields]
    fixtures: list[Fields]
    play: list[Moment]

    @property
    def events(self) -> list[Fields]:
        return [*self.history, *self.fixtures, *(moment.event for moment in self.play)]


def results(matches: int, *, teams: int = 20, leagues: int = 1, seed: int = 0) -> Iterator[Fields]:
    """Finished matches in time order, dealt in turn to `league-0`, `league-1`… of `teams` teams each."""
    random = np.random.default_rng(seed)
    strength = random.normal(0, _STRENGTH_SD, (leagues, teams))
    # Each team plays about weekly, unless that would take more than a century.
    gap = max(1, int(min(2 * _WEEK / (teams * leagues), 100 * YEAR / max(matches, 1))))
    for start in range(0, matches, _CHUNK):
        number = np.arange(start, min(start + _CHUNK, matches))
        league = number % leagues
        home = random.integers(teams, size=len(number))
        away = (home + random.integers(1, teams, size=len(number))) % teams
        edge = np.exp(strength[league, home] - strength[league, away])
        scores = random.poisson(_HOME_GOALS * edge), random.poisson(_AWAY_GOALS / edge)
        for row in zip(*(column.tolist() for column in (number, league, home, away, *scores)), strict=True):
            yield {
                "league": f"league-{row[1]}",
                "match_id": f"m-{row[0]:09}",
                "time": format_time(END - gap * (matches - row[0])),
                "home": f"team-{row[2]}",
                "away": f"team-{row[3]}",
                "home_score": row[4],
                "away_score": row[5],
            }


def records(events: Iterable[Fields], first_offset: int = 0) -> Iterator[LogRecord]:
    """Events as the log would hold them, keyed by league."""
    for offset, event in enumerate(events, first_offset):
        yield LogRecord(offset, int(END * 1000), event["league"].encode(), encode(event))


def season(*, league: str = "demo", teams: int = 20, earlier_seasons: int = 3, seed: int = 0) -> Season:
    """A double round robin among an even number of clubs, from 4 to 20, with a snapshot every minute.

    The first three matches have a disallowed goal, a corrected result and a red card. In the second
    round, a match is postponed and played three days later.
    """
    if teams % 2 or not 4 <= teams <= len(CLUBS):
        raise ValueError(f"a season needs an even number of teams from 4 to {len(CLUBS)}")
    simulation = _Simulation(league, CLUBS[:teams], Random(seed))
    history = [
        simulation.play(fixture)[-1].event
        for years_ago in range(earlier_seasons, 0, -1)
        for fixture in simulation.new_season(years_ago)
    ]
    fixtures = simulation.new_season(0)
    script: dict[int, Incident] = {0: "disallowed_goal", 1: "correction", 2: "red_card"}
    script[teams // 2 + 1] = "postponement"
    play = [
        moment
        for number, fixture in enumerate(fixtures)
        for moment in simulation.play(fixture, script.get(number))
    ]
    play.sort(key=lambda moment: moment.at)
    return Season(history, [fixture.event for fixture in fixtures], play)


class _Simulation:
    """Clubs with hidden strengths, which drift from match to match and jump between seasons."""

    def __init__(self, league: str, clubs: tuple[str, ...], random: Random) -> None:
        self._league = league
        self._random = random
        self._strength = {club: random.gauss(0, _STRENGTH_SD) for club in clubs}

    def new_season(self, years_ago: int) -> list[Moment]:
        """The fixtures, each at its kick-off."""
        for club, strength in self._strength.items():
            self._strength[club] = 0.9 * strength + self._random.gauss(0, 0.3 * _STRENGTH_SD)
        year = _OPENING_YEAR - years_ago
        clubs = self._random.sample(list(self._strength), len(self._strength))
        fixtures = []
        for week, pairs in enumerate(_double_round_robin(clubs)):
            for slot, (home, away) in enumerate(pairs):
                kick_off = _OPENING_DAY + (week - 52 * years_ago) * _WEEK + _KICK_OFFS[slot] * _MINUTE
                event = {
                    "league": self._league,
                    "match_id": f"{year}-{week + 1:02}-{slot + 1:02}",
                    "season": f"{year}/{(year + 1) % 100:02}",
                    "time": format_time(kick_off),
                    "home": home,
                    "away": away,
                    "status": "scheduled",
                    "revision": 0,
                }
                fixtures.append(Moment(kick_off, event))
        return fixtures

    def play(self, fixture: Moment, scripted: Incident | None = None) -> list[Moment]:
        """Every snapshot of one match after the fixture itself."""
        kick_off, match, _ = fixture
        moments = []
        if scripted == "postponement":
            moments.append(Moment(kick_off - DAY, match | {"status": "postponed"}, scripted))
            match = match | {"time": format_time(kick_off + 3 * DAY)}
            moments.append(Moment(kick_off + 20 * _MINUTE, match.copy()))
            kick_off += 3 * DAY
        moments.extend(self._minutes(kick_off, match, scripted))

        whistle, last, _ = moments[-1]
        result = {name: value for name, value in last.items() if name not in ("period", "clock")}
        result["status"] = "finished"
        if scripted == "correction":
            swing = abs(result["home_score"] - result["away_score"]) + 1
            loser = "home_score" if result["home_score"] < result["away_score"] else "away_score"
            moments.append(Moment(whistle + _MINUTE, result | {loser: result[loser] + swing}))
            moments.append(Moment(whistle + 20 * _MINUTE, result, scripted))
        else:
            moments.append(Moment(whistle + _MINUTE, result))
        for revision, moment in enumerate(moments, 1):
            moment.event["revision"] = revision
        for club in (match["home"], match["away"]):
            self._strength[club] += self._random.gauss(0, 0.06 * _STRENGTH_SD)
        return moments

    def _minutes(self, kick_off: float, match: Fields, scripted: Incident | None) -> Iterator[Moment]:
        script = _FIRST_HALF_SCRIPTS.get(scripted, {})
        state: Fields = match | {"status": "live", "home_score": 0, "away_score": 0}
        for period, added in ((1, self._random.randint(0, 3)), (2, self._random.randint(2, 6))):
            for minute in range(46 + added):
                state = state | {"period": period, "clock": minute * _MINUTE}
                if period == 1 and minute in script:
                    field, change, incident = script[minute]
                    state[field] = state.get(field, 0) + change
                else:
                    incident = self._play_minute(state) if minute else None
                yield Moment(kick_off + (65 * (period - 1) + minute) * _MINUTE, state, incident)

    def _play_minute(self, state: Fields) -> Incident | None:
        extra_players = state.get("away_red", 0) - state.get("home_red", 0)
        edge = math.exp(self._strength[state["home"]] - self._strength[state["away"]] + 0.5 * extra_players)
        pace = (0.9 if state["period"] == 1 else 1.1) / 95
        chances: tuple[tuple[str, float, Incident], ...] = (
            ("home_score", pace * _HOME_GOALS * edge, "goal"),
            ("away_score", pace * _AWAY_GOALS / edge, "goal"),
            ("home_red", _RED_CARDS_A_MINUTE, "red_card"),
            ("away_red", _RED_CARDS_A_MINUTE, "red_card"),
        )
        draw = self._random.random()
        for field, chance, incident in chances:
            draw -= chance
            if draw < 0:
                state[field] = state.get(field, 0) + 1
                return incident
        return None


def _double_round_robin(clubs: list[str]) -> list[list[tuple[str, str]]]:
    """The circle method: the first club stays put while the others rotate."""
    rounds = []
    for turn in range(len(clubs) - 1):
        circle = [clubs[0], *clubs[1 + turn :], *clubs[1 : 1 + turn]]
        pairs = [(circle[seat], circle[-1 - seat]) for seat in range(len(clubs) // 2)]
        rounds.append([(away, home) if turn % 2 else (home, away) for home, away in pairs])
    return rounds + [[(away, home) for home, away in pairs] for pairs in rounds]
