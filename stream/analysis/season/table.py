"""The odds of each finishing position in a league season."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Final

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stream.analysis.season import schedule
from stream.analysis.season.options import SeasonOptions, checked
from stream.analysis.season.playout import Playout
from stream.analysis.season.strengths import blocks, seeded
from stream.events.errors import SkillstreamError
from stream.events.inputs import Match
from stream.events.times import format_time
from stream.league.inplay import InPlay
from stream.league.view import LeagueView
from stream.models.sport import Format
from stream.numerics.layout import USUAL_COUNT, USUAL_MARGIN, USUAL_TOTAL

_TEAMS_PER_RELEGATION: Final = 5  # A sport's usual number of places is for a league of its usual size


class TeamOdds(Struct):
    team: str
    played: int
    points: float
    expected_points: float
    expected_position: float
    p_title: float
    p_top: float
    p_relegation: float
    positions: list[float]
    """The chance of finishing first, second and so on."""


class SeasonOdds(Struct):
    league: str
    season: str | None
    since: str
    sport: str | None
    """The format that was recognised, for a model that names none."""
    seasons: int
    played: int
    remaining: int
    added: int
    """How many of the remaining matches were not listed, and complete a round robin."""
    top: int
    relegated: int
    teams: list[TeamOdds]


def season_odds(
    view: LeagueView,
    matches: Iterable[Match],
    options: SeasonOptions | None = None,
    advance: Callable[[int], None] | None = None,
) -> SeasonOdds:
    """`matches` are the league's results and fixtures, of any seasons. `advance` counts seasons played."""
    options = checked(options or SeasonOptions())
    in_play = InPlay(view.model)
    season = schedule.select((match for match in matches if not in_play.is_knockout(match.context)), options)
    if unknown := sorted(options.adjustments.keys() - season.teams):
        raise SkillstreamError(f"cannot adjust the points of {unknown[0]!r}, which is not in this season")
    name, sport = _rules(view, in_play, season.matches[-1], options)
    meetings = schedule.usual_meetings(season, sport) if options.meetings is None else options.meetings
    added = schedule.missing(season, meetings)

    playout = Playout(view, season._replace(matches=season.matches + added), sport, options.adjustments)
    random = seeded(options.seed)
    for size in blocks(options.seasons, len(season.matches) + len(added) + len(season.teams)):
        playout.play(random, size)
        if advance:
            advance(size)

    size = len(season.teams)
    usual = min(sport.relegated, size // _TEAMS_PER_RELEGATION)
    top, relegated = (
        min(options.top, size),
        min(usual if options.relegated is None else options.relegated, size),
    )
    games = Counter(team for match in playout.results for team in match.teams)
    teams = [
        TeamOdds(
            team=team,
            played=games[team],
            points=float(playout.points[number]),
            expected_points=round(float(playout.final_points[number]) / options.seasons, 2),
            expected_position=round(float(chances @ np.arange(1, size + 1)), 2),
            p_title=round(float(chances[0]), 7),
            p_top=round(float(chances[:top].sum()), 7),
            p_relegation=round(float(chances[size - relegated :].sum()), 7),
            positions=chances.round(7).tolist(),
        )
        for number, team in enumerate(season.teams)
        for chances in [playout.positions[number] / options.seasons]
    ]
    return SeasonOdds(
        league=view.league,
        season=season.label,
        since=format_time(season.matches[0].time),
        sport=name,
        seasons=options.seasons,
        played=len(playout.results),
        remaining=len(playout.fixtures),
        added=len(added),
        top=top,
        relegated=relegated,
        teams=sorted(teams, key=lambda row: (row.expected_position, -row.p_title)),
    )


def _rules(
    view: LeagueView, in_play: InPlay, match: Match, options: SeasonOptions
) -> tuple[str | None, Format]:
    """The league's format, with its own usual scores and what `options` change."""
    belief = view.beliefs([replace(match, time=max(match.time, view.latest + 1))])[0]
    name, sport = in_play.format(match, belief)
    if options.points is not None:
        sport = replace(sport, table_points=options.points, overtime_points=None)
    if options.tie_breaks is not None:
        sport = replace(sport, tie_breaks=options.tie_breaks)
    if belief[USUAL_COUNT] and belief[USUAL_TOTAL]:
        sport = replace(sport, total=belief[USUAL_TOTAL], margin=belief[USUAL_MARGIN])
    return name, sport
