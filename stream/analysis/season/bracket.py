"""The odds of reaching each round of a knockout bracket."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Annotated, Final

import numpy as np
from msgspec import Meta, Struct

from stream.analysis.season.options import Simulation, checked
from stream.analysis.season.strengths import Strengths, blocks, limits, normals, seeded
from stream.events.errors import SkillstreamError
from stream.events.inputs import Context, Match
from stream.events.times import DAY, EARLIEST, LATEST
from stream.league.inplay import InPlay
from stream.league.view import USUAL_REST, LeagueView
from stream.numerics.layout import Floats

MAX_ENTRANTS: Final = 256
_ROUND_NAMES: Final = {8: "quarter-final", 4: "semi-final", 2: "final", 1: "title"}


class BracketOptions(Simulation, frozen=True, kw_only=True):
    series: Annotated[int, Meta(ge=1, le=49)] = 1
    """Each tie is the best of this many matches."""
    start: Annotated[float, Meta(ge=EARLIEST, lt=LATEST)] | None = None
    """In epoch seconds; a week after the league's last result if left out."""
    days_between: Annotated[float, Meta(ge=0, le=366)] = 7.0
    context: Context | None = None
    """Fields of every match, such as `surface`."""


class EntrantOdds(Struct):
    team: str
    p_title: float
    p_rounds: list[float]
    """The chance of reaching each of the `rounds`."""


class BracketOdds(Struct):
    league: str
    seasons: int
    rounds: list[str]
    """From the second round to the title."""
    teams: list[EntrantOdds]


def bracket_odds(
    view: LeagueView,
    entrants: Sequence[str | None],
    options: BracketOptions | None = None,
    advance: Callable[[int], None] | None = None,
) -> BracketOdds:
    """Neighbours in `entrants` meet, on neutral ground, and then their winners do. None is a bye."""
    options = checked(options or BracketOptions())
    _check(entrants, options)
    size = len(entrants)
    rounds = size.bit_length() - 1
    start = max(view.latest + USUAL_REST if options.start is None else options.start, view.latest + 1)
    times = start + DAY * options.days_between * np.arange(rounds)
    games = np.tile(np.arange(rounds, dtype=float) * options.series, (size, 1))
    strengths = Strengths(view, [entrant or "" for entrant in entrants], times, games, None)
    bounds = _bounds(view, entrants, times, strengths, options.context)

    random, reached = seeded(options.seed), np.zeros((size, rounds))
    for count in blocks(options.seasons, size * max(rounds, options.series)):
        drawn, season = strengths.draw(random, count), np.arange(count)
        alive = np.repeat(np.arange(size)[:, None], count, axis=1)
        for number in range(rounds):
            upper, lower = alive[::2], alive[1::2]
            edge = bounds[upper, lower] + drawn[upper, number, season] - drawn[lower, number, season]
            wins = (normals(random, (options.series, len(edge)), count) < edge).sum(axis=0)
            alive = np.where(2 * wins > options.series, upper, lower)
            reached[:, number] += np.bincount(alive.ravel(), minlength=size)
        if advance:
            advance(count)

    chances = (reached / options.seasons).round(7).tolist()
    teams = [EntrantOdds(team, row[-1], row) for team, row in zip(entrants, chances, strict=True) if team]
    teams.sort(key=lambda row: row.p_rounds[::-1], reverse=True)
    left = (size >> number for number in range(1, rounds + 1))
    names = [_ROUND_NAMES.get(count, f"last {count}") for count in left]
    return BracketOdds(view.league, options.seasons, names, teams)


def _check(entrants: Sequence[str | None], options: BracketOptions) -> None:
    size = len(entrants)
    if not 2 <= size <= MAX_ENTRANTS or size & (size - 1):
        raise SkillstreamError(
            f"a bracket needs 2, 4, 8… up to {MAX_ENTRANTS} places, not {size}; fill it out with byes"
        )
    named = Counter(entrant for entrant in entrants if entrant)
    if not named:
        raise SkillstreamError("the bracket has only byes")
    if (repeated := named.most_common(1)[0])[1] > 1:
        raise SkillstreamError(f"{repeated[0]!r} is in the bracket more than once")
    if options.series % 2 == 0:
        raise SkillstreamError(f"a series needs an odd number of matches, not {options.series}")


def _bounds(
    view: LeagueView,
    entrants: Sequence[str | None],
    times: Floats,
    strengths: Strengths,
    context: Context | None,
) -> Floats:
    """What luck must stay below for the upper of two places to win, in the one round where they can meet."""
    bounds = np.tile([-np.inf if entrant else np.inf for entrant in entrants], (len(entrants), 1))
    named = [(place, entrant) for place, entrant in enumerate(entrants) if entrant]
    ties, matches = [], []
    for (upper, home), (lower, away) in combinations(named, 2):
        number = (upper ^ lower).bit_length() - 1
        ties.append((upper, lower, number))
        time = float(times[number])
        matches.append(Match(view.league, "", time, home, away, "scheduled", neutral=True, context=context))
    through = map(InPlay(view.model).going_through, matches, view.beliefs(matches))
    chances = np.array([tie.p_home / (tie.p_home + tie.p_away) for tie in through])
    uppers, lowers, numbers = np.array(ties, int).reshape(-1, 3).T
    variances = strengths.variances[uppers, numbers] + strengths.variances[lowers, numbers]
    bounds[uppers, lowers] = limits(chances, variances)
    return bounds
