"""Plays a block of seasons and ranks each one's table. Seasons are the last axis of every array."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from stream.numerics.jit import EntryPoint, helper, inlined
from stream.numerics.layout import Floats, Integers, Records, record_type

# What a table counts, in whole numbers so that ties are exact. An outcome awards the first four.
POINTS, DIFFERENCE, SCORED, WINS, MUTUAL_POINTS, MUTUAL_DIFFERENCE, LOT = range(7)
AWARDED: Final = 4
COLUMNS: Final = 7

MATCH: Final = record_type(
    home=int,
    away=int,
    first=int,  # Its outcomes are `count` rows from this one, from the away side's best to the home side's
    count=int,
    time=int,  # Which of the drawn strengths apply
    reliance=float,  # On those strengths: less once the match is under way
)


@EntryPoint
def play(
    matches: Records, limits: Floats, strengths: NDArray[Any], luck: NDArray[Any], outcomes: Integers
) -> None:
    """Moves each of `outcomes` from its match's first to the first whose limit is above the performance.

    That is the gap in strength plus the `luck`, which it overwrites.
    """
    for index in range(len(matches)):
        match, performance, outcome = matches[index], luck[index], outcomes[index]
        home, away = strengths[match.home, match.time], strengths[match.away, match.time]
        reliance, count = match.reliance, match.count
        for season in range(len(performance)):
            performance[season] += reliance * (home[season] - away[season])
        # One step of a binary search for all the seasons at once, which leaves no branch to mispredict.
        while count > 1:
            half = count // 2
            middles = limits[half - 1 :]
            for season in range(len(performance)):
                outcome[season] += half * (middles[np.uint64(outcome[season])] <= performance[season])
            count -= half


@EntryPoint
def award(matches: Records, outcomes: Integers, awards: Integers, tables: Integers) -> None:
    """Adds `awards[outcome, side]` to `tables[team, season]`."""
    for index in range(len(matches)):
        home, away = tables[matches[index].home], tables[matches[index].away]
        for season in range(outcomes.shape[1]):
            outcome = outcomes[index, season]
            for column in range(AWARDED):
                home[season, column] += awards[outcome, 0, column]
                away[season, column] += awards[outcome, 1, column]


@EntryPoint
def award_mutual(
    matches: Records, outcomes: Integers, awards: Integers, tables: Integers, level_on: Integers
) -> None:
    """Counts the matches between teams that are level on each of the columns in `level_on`."""
    for index in range(len(matches)):
        home, away = tables[matches[index].home], tables[matches[index].away]
        for season in range(outcomes.shape[1]):
            if _compare(home[season], away[season], level_on) == 0:
                awarded = awards[outcomes[index, season]]
                home[season, MUTUAL_POINTS] += awarded[0, POINTS]
                away[season, MUTUAL_POINTS] += awarded[1, POINTS]
                home[season, MUTUAL_DIFFERENCE] += awarded[0, DIFFERENCE]
                away[season, MUTUAL_DIFFERENCE] += awarded[1, DIFFERENCE]


@EntryPoint
def count_positions(tables: Integers, columns: Integers, order: Integers, positions: Integers) -> None:
    """Ranks by `columns` and adds to `positions[team, place]`. `order` is any order of the teams."""
    for season in range(tables.shape[1]):
        _sort(tables, season, columns, order)
        for place in range(len(order)):
            positions[order[place], place] += 1


@helper
def _sort(tables: Integers, season: int, columns: Integers, order: Integers) -> None:
    """By insertion, since one season's order is much like the last one's."""
    for index in range(1, len(order)):
        team, place = order[index], index
        while place > 0 and _compare(tables[team, season], tables[order[place - 1], season], columns) > 0:
            order[place] = order[place - 1]
            place -= 1
        order[place] = team


@inlined
def _compare(team: Integers, other: Integers, columns: Integers) -> int:
    for index in range(len(columns)):
        if team[columns[index]] != other[columns[index]]:
            return 1 if team[columns[index]] > other[columns[index]] else -1
    return 0
