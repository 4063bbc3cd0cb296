"""How far a match has gone, and how much of its scoring is still to come."""

import math
from typing import Final, NamedTuple

from stream.numerics.inplay.layout import (
    AWAY_KICKS,
    AWAY_SCORE,
    CLOCK,
    COUNTDOWN,
    HOME_KICKS,
    HOME_SCORE,
    NO_CLOCK,
    PERIOD,
    PLAY_ON,
    PROGRESS,
    SINCE_START,
)
from stream.numerics.jit import helper, inlined
from stream.numerics.layout import Floats, Record

REGULATION, EXTRA, SHOOT_OUT = range(3)

_LATEST_GUESS: Final = 0.85
"""With no clock at all, the score tells the time, but never that it is up."""
_ENDGAME_DECAY: Final = 6.0  # The endgame's worth in minutes, over the minutes in which most of it falls


class Moment(NamedTuple):
    stage: int
    left: float
    """The scoring still to come in this stage, as a share of all of regulation time's."""
    progress: float


@helper
def locate(sport: Record, situation: Floats, total: float) -> Moment:
    """`total` is the score expected of a whole match."""
    period, minute = period_and_minute(sport, situation)
    length: float = sport.periods * sport.minutes
    share = situation[PROGRESS]
    if math.isnan(period) and math.isnan(share):
        share = min((situation[HOME_SCORE] + situation[AWAY_SCORE]) / (total + 2), _LATEST_GUESS)
    extra_periods = period - sport.periods
    if situation[HOME_KICKS] + situation[AWAY_KICKS] > 0 or (
        extra_periods > sport.overtime_periods and sport.level != PLAY_ON
    ):
        return Moment(SHOOT_OUT, 0.0, 1 + sport.overtime_periods * sport.overtime_minutes / length)
    if extra_periods > 0:
        later = max(sport.overtime_periods - extra_periods, 0.0) * sport.overtime_minutes
        added = sport.added_minutes if later else sport.final_added_minutes / 2
        left = overtime_share(sport, later + _period_left(sport.overtime_minutes, added, minute))
        played = (extra_periods - 1) * sport.overtime_minutes + min(minute, sport.overtime_minutes)
        return Moment(EXTRA, left, 1 + played / length)

    whole = length + (sport.periods - 1) * sport.added_minutes + sport.final_added_minutes
    if not math.isnan(share):
        return Moment(REGULATION, _regulation_share(sport, whole * (1 - share), whole), share)
    later = whole - period * (sport.minutes + sport.added_minutes) if extra_periods else 0.0
    added = sport.added_minutes if extra_periods else sport.final_added_minutes
    left = _regulation_share(sport, later + _period_left(sport.minutes, added, minute), whole)
    return Moment(REGULATION, left, ((period - 1) * sport.minutes + min(minute, sport.minutes)) / length)


@helper
def period_and_minute(sport: Record, situation: Floats) -> tuple[float, float]:
    """A period without a clock has just begun, and a clock without a period runs from the start."""
    period, minute = situation[PERIOD], situation[CLOCK] / 60
    if math.isnan(minute) or sport.clock == NO_CLOCK:
        return period, 0.0
    extra_periods = max(period - sport.periods, 0.0)
    if sport.clock == COUNTDOWN:
        return period, max((sport.overtime_minutes if extra_periods > 0 else sport.minutes) - minute, 0.0)
    if math.isnan(period):
        period = min(math.floor(minute / sport.minutes) + 1.0, sport.periods)
        return period, minute - (period - 1) * sport.minutes
    if sport.clock == SINCE_START:
        minute -= min(period - 1, sport.periods) * sport.minutes
        minute -= max(extra_periods - 1, 0.0) * sport.overtime_minutes
    return period, max(minute, 0.0)


@helper
def overtime_share(sport: Record, minutes: float) -> float:
    length: float = sport.periods * sport.minutes + sport.endgame_minutes
    return float(sport.overtime_pace * (minutes + _endgame(sport, minutes)) / length)


@inlined
def _period_left(length: float, added: float, minute: float) -> float:
    """Minutes. Added time has no known end, so what is expected of it fades rather than runs out."""
    if minute <= length:
        return length - minute + added
    return added * math.exp((length - minute) / added) if added > 0 else 0.0


@inlined
def _regulation_share(sport: Record, minutes: float, whole: float) -> float:
    share = min(minutes / whole, 1.0)
    share += float(sport.late_scoring) * share * (1 - share) / 2
    return (share * whole + _endgame(sport, minutes)) / (whole + _endgame(sport, whole))


@inlined
def _endgame(sport: Record, minutes: float) -> float:
    """Time-outs, fouls and last possessions pack the worth of more minutes into the closing ones."""
    worth: float = sport.endgame_minutes
    return -worth * math.expm1(-_ENDGAME_DECAY * minutes / worth) if worth > 0 else 0.0
