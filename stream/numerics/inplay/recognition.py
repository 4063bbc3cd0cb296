"""Which format a match most likely has, when its model names none."""

import math
from typing import Final

from stream.numerics.inplay.anchor import usual_total
from stream.numerics.inplay.clock import period_and_minute
from stream.numerics.inplay.layout import (
    AWAY_SCORE,
    CLOCK,
    DRAW,
    GOALS,
    HOME_SCORE,
    NO_CLOCK,
    PLAY_ON,
    PROGRESS,
    SETS,
)
from stream.numerics.jit import helper, inlined
from stream.numerics.layout import P_DRAW, USUAL_COUNT, USUAL_MARGIN, USUAL_TOTAL, Floats, Record, Records

# Misfits are in nats, like a format's `rarity`.
_MISSING_CLOCK: Final = 1.25
_UNUSUAL: Final = 2.0
_STRANGE: Final = 6.0
_BETWEEN_LEAGUES: Final = 0.06  # The variance of log scores among the leagues of one sport
_BETWEEN_MATCHES: Final = 0.01  # Of the log pace, beyond luck
_MOST_SETS: Final = 5
_ENOUGH_RESULTS: Final = 20.0
_COMMON_DRAWS: Final = 0.12
_RARE_DRAWS: Final = 0.03


@helper
def likeliest(formats: Records, situation: Floats) -> int:
    best, least = 0, math.inf
    for index in range(len(formats)):
        sport = formats[index]
        misfit = sport.rarity
        if misfit < least and situation[USUAL_COUNT] > 0:
            misfit += _league_misfit(sport, situation)
        if misfit < least:
            misfit += _snapshot_misfit(sport, situation)
        if misfit < least:
            best, least = index, misfit
    return best


@inlined
def _league_misfit(sport: Record, belief: Floats) -> float:
    """Against the league's usual total, winning margin and draws."""
    count = belief[USUAL_COUNT]
    total = math.log((belief[USUAL_TOTAL] + 0.5) / (sport.total + 0.5))
    margin = math.log((belief[USUAL_MARGIN] + 0.5) / (sport.margin + 0.5))
    luck = sport.spread * sport.spread / (sport.total * sport.total)
    misfit = total * total / (2 * (_BETWEEN_LEAGUES + luck / count))
    misfit += margin * margin / (2 * (_BETWEEN_LEAGUES + 1 / count))
    if count > _ENOUGH_RESULTS:
        misfit += _STRANGE * (sport.level != DRAW and belief[P_DRAW] > _COMMON_DRAWS)
        misfit += _STRANGE * (sport.level == DRAW and sport.scoring == GOALS and belief[P_DRAW] < _RARE_DRAWS)
    return float(misfit)


@helper
def _snapshot_misfit(sport: Record, situation: Floats) -> float:
    """Against the period, the clock, and the score by that time."""
    score = situation[HOME_SCORE] + situation[AWAY_SCORE]
    period, minute = period_and_minute(sport, situation)
    misfit, earliest, latest = 0.0, 0.0, 1.0
    if not math.isnan(period):
        earliest, latest = (period - 1) / sport.periods, period / sport.periods
    if sport.clock == NO_CLOCK:
        misfit += _STRANGE * (situation[CLOCK] > 0)
    elif math.isnan(situation[CLOCK]):
        misfit += _MISSING_CLOCK * (score > 0 and math.isnan(situation[PROGRESS]))
    else:
        earliest = latest = earliest + min(minute / sport.minutes, 1.0) / sport.periods
        overrun = minute - sport.minutes - 4 * sport.final_added_minutes
        if overrun > 0:
            misfit += _UNUSUAL + (0.0 if sport.final_added_minutes else min(overrun, 2 * _STRANGE))
    if not math.isnan(situation[PROGRESS]):
        earliest = latest = situation[PROGRESS]

    if sport.scoring == SETS:
        misfit += _STRANGE * (situation[PROGRESS] > 0 or period > _MOST_SETS)
    elif period > sport.periods:
        earliest = latest = 1.0
        too_many = period - sport.periods - sport.overtime_periods - (sport.level != PLAY_ON)
        lead = abs(situation[HOME_SCORE] - situation[AWAY_SCORE])
        misfit += _UNUSUAL * (1 + min(max(too_many, 0.0), 3.0) + min(lead / sport.spread, 3.0))

    # The square root of a count has about the same variance at any size.
    total, lump = usual_total(sport, situation), sport.spread * sport.spread / sport.total
    expected = min(max(score, total * earliest), total * latest) / lump
    distance = math.sqrt(score / lump + 0.375) - math.sqrt(expected + 0.375)
    return float(misfit + 2 * distance * distance / (1 + _BETWEEN_MATCHES * expected))
