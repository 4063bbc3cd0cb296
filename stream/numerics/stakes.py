"""What a team has to play for: the season's table, and how near the team is to a place that matters.

The league keeps every team's points a match, best first and without names. A team keeps its own record,
by which it finds itself in that table.
"""

import math
from typing import Final

from stream.numerics.blocks import season_changed
from stream.numerics.jit import helper, inlined
from stream.numerics.layout import LAST_SEASON, LONG_HEADER, MEMBERS, OUTCOME, SEASON, Floats, Record, Records
from stream.numerics.skills import PLACING_HEADER

MOST_TEAMS: Final = 24
"""A larger pool is not one table."""

# A team's further header...
ENTERED: Final = LONG_HEADER  # The league's `EDITION` that its record belongs to
POINTS: Final = LONG_HEADER + 1
PLAYED: Final = LONG_HEADER + 2
TEAM_HEADER: Final = LONG_HEADER + 3
# ...and a league's.
EDITION: Final = PLACING_HEADER  # Counts its seasons
TEAMS: Final = PLACING_HEADER + 1
RESULTS: Final = PLACING_HEADER + 2
MEETINGS: Final = PLACING_HEADER + 3  # How often two teams met last season, on average
EARLIER_MEETINGS: Final = PLACING_HEADER + 4
TABLE: Final = PLACING_HEADER + 5
LEAGUE_HEADER: Final = TABLE + MOST_TEAMS

_HOME_AND_AWAY: Final = 2.0
_SETTLING_MATCHES: Final = 5
_WIN: Final = 3.0
# These two are fitted to the matches that the `football` preset is.
_LUCK: Final = 2.1  # Points, over the square root of the matches left
_URGENCY: Final = 0.8


@helper
def at_stake(states: Floats, team: int, league: int, row: Floats, component: Record) -> float:
    """Up to 1 for each of the component's places, which is for being level with a rival on the last day."""
    teams, played = int(states[league + TEAMS]), states[team + PLAYED]
    if (
        teams > MOST_TEAMS
        or played < _SETTLING_MATCHES
        or states[team + ENTERED] != states[league + EDITION]
        or season_changed(states, league, row)
    ):
        return 0.0
    # The longer of two seasons, since one may have been cut short or only partly told.
    meetings = max(states[league + MEETINGS], states[league + EARLIER_MEETINGS])
    length = math.floor(meetings * (teams - 1) + 0.5)
    left = length - played
    if left < 1:
        return 0.0
    own, total = states[team + POINTS] / played, 0.0
    for index in range(component.place_count):
        place = component.places[index]
        above = place if place > 0 else teams + place
        if 0 < above < teams:
            line = league + TABLE + above
            rival = states[line] if own >= states[line - 1] else states[line - 1]
            lead = (own - rival) * length / _LUCK
            total += math.exp(-lead * lead / (2 * left))
    return float(total * math.exp(-_URGENCY * math.log(left)))


@helper
def tally(states: Floats, row: Floats, cast: Records) -> None:
    """Enters a result in the table. A league that has never named a season has none."""
    league = cast[-1].slot
    if row[SEASON] != 0 and row[SEASON] != states[league + LAST_SEASON]:
        _begin_season(states, league)
    if states[league + EDITION] == 0:
        return
    states[league + RESULTS] += 1
    for index in range(int(row[MEMBERS])):
        team, place = cast[index].slot, 0
        if states[team + ENTERED] != states[league + EDITION]:
            states[team + ENTERED] = states[league + EDITION]
            states[team + POINTS] = states[team + PLAYED] = 0.0
            place = int(states[league + TEAMS])
            states[league + TEAMS] += 1
        table = states[league + TABLE : league + TABLE + min(int(states[league + TEAMS]), MOST_TEAMS)]
        if states[team + PLAYED] > 0:
            while place < len(table) and table[place] != states[team + POINTS] / states[team + PLAYED]:
                place += 1
        states[team + POINTS] += 1.0 if row[OUTCOME] == 0 else _WIN * (row[OUTCOME] * cast[index].weight > 0)
        states[team + PLAYED] += 1
        if place < len(table):
            _move(table, place, states[team + POINTS] / states[team + PLAYED])


@inlined
def _begin_season(states: Floats, league: int) -> None:
    teams, results = states[league + TEAMS], states[league + RESULTS]
    if states[league + EDITION] == 0:
        states[league + MEETINGS] = _HOME_AND_AWAY
    elif results >= _SETTLING_MATCHES * teams / 2:
        states[league + EARLIER_MEETINGS] = states[league + MEETINGS]
        states[league + MEETINGS] = 2 * results / (teams * (teams - 1))
    states[league + EDITION] += 1
    states[league + TEAMS] = states[league + RESULTS] = 0.0


@inlined
def _move(table: Floats, place: int, value: float) -> None:
    """Replaces the value at `place`, and keeps the table in order."""
    while place > 0 and table[place - 1] < value:
        table[place] = table[place - 1]
        place -= 1
    while place + 1 < len(table) and table[place + 1] > value:
        table[place] = table[place + 1]
        place += 1
    table[place] = value
