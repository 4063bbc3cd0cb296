"""Elo as stochastic gradient descent on a logistic regression."""

import math
from typing import Final

from stream.events.times import DAY
from stream.numerics.blocks import season_changed
from stream.numerics.jit import helper, inlined
from stream.numerics.layout import (
    AWAY_RATING,
    AWAY_SCORE,
    BY_DAY,
    BY_MATCH,
    BY_MONTH,
    BY_SEASON,
    BY_WEEK,
    EXPECTED_AWAY,
    EXPECTED_HOME,
    GAP,
    GAP_VARIANCE,
    HEADER,
    HOME_RATING,
    HOME_SCORE,
    LEAGUE_HEADER,
    MARGIN,
    MEMBERS,
    OUTCOME,
    P_AWAY,
    P_DRAW,
    P_HOME,
    PACE,
    PACE_VARIANCE,
    RETIRED,
    SEASON,
    TIME,
    UPDATED,
    VENUE,
    Floats,
    Record,
    Records,
)
from stream.numerics.likelihoods import sigmoid
from stream.numerics.tallies import by_context

POINTS_PER_LOGIT: Final = 400 / math.log(10)
_LOGITS_PER_POINT: Final = 1 / POINTS_PER_LOGIT

# A team's state, after the header.
RATING: Final = HEADER  # Relative to the initial rating
PENDING: Final = HEADER + 1  # The gradient steps of the open mini-batch
LAST_STEP: Final = HEADER + 2
TEAM_HALF: Final = HEADER + 3
# A league's.
HOME_SHIFT: Final = LEAGUE_HEADER  # Relative to the configured home advantage
LEAGUE_HALF: Final = LEAGUE_HEADER + 1


@inlined
def forecast(
    model: Record, states: Floats, row: Floats, cast: Records, league: int, draws: float, belief: Floats
) -> None:
    gap = (model.elo.home_advantage + states[league + HOME_SHIFT]) * row[VENUE]
    for index in range(int(row[MEMBERS])):
        team = cast[index]
        gap += team.weight * _going_in(model, states, team.seen, row, team)[0]
    home, away = _chances(gap, model.draw_margin * draws)
    belief[P_HOME], belief[P_DRAW], belief[P_AWAY] = home, 1 - home - away, away
    belief[GAP], belief[GAP_VARIANCE], belief[PACE], belief[PACE_VARIANCE] = gap, 0.0, 0.0, 0.0
    belief[MARGIN] = belief[EXPECTED_HOME] = belief[EXPECTED_AWAY] = math.nan


@inlined
def _chances(gap: float, draw_margin: float) -> tuple[float, float]:
    """Of a home win and an away win, in an ordered logit."""
    home = sigmoid((gap - draw_margin) * _LOGITS_PER_POINT)
    return home, sigmoid((-gap - draw_margin) * _LOGITS_PER_POINT) if draw_margin > 0 else 1 - home


@inlined
def update(model: Record, states: Floats, row: Floats, cast: Records, league: int, draws: float) -> None:
    gap = (model.elo.home_advantage + states[league + HOME_SHIFT]) * row[VENUE]
    for index in range(int(row[MEMBERS])):
        team = cast[index]
        slot = team.slot
        rating, pending, last_step = _going_in(model, states, slot, row, team)
        states[slot + RATING], states[slot + PENDING], states[slot + LAST_STEP] = rating, pending, last_step
        gap += team.weight * rating
    home, away = _chances(gap, model.draw_margin * draws)
    error = (row[OUTCOME] - home + away) / 2  # The score, as 1, ½ or 0, less its expectation
    states[league + HOME_SHIFT] += model.elo.home_k * error * row[VENUE]
    step = model.elo.k * error * _step_size(model.elo, row, gap) * by_context(model, model.weight, row)
    for index in range(int(row[MEMBERS])):
        states[cast[index].slot + PENDING] += cast[index].weight * step


@inlined
def skill(model: Record, states: Floats, slot: int) -> float:
    """The rating once the open mini-batch is applied."""
    return float(states[slot + RATING] + _step(model, states, slot))


@inlined
def _step(model: Record, states: Floats, half: int) -> float:
    return float(states[half + PENDING] + model.elo.momentum * states[half + LAST_STEP])


@inlined
def _going_in(
    model: Record, states: Floats, half: int, row: Floats, team: Record
) -> tuple[float, float, float]:
    """The rating, pending steps and last step that a team takes into this match."""
    elo = model.elo
    rating, pending, last_step = states[half + RATING], states[half + PENDING], states[half + LAST_STEP]
    new_season = season_changed(states, half, row)
    if elo.batch == BY_MATCH or new_season or _batch_ended(elo.batch, states[half + UPDATED], row):
        last_step = _step(model, states, half)
        rating, pending = rating + last_step, 0.0
    if new_season:
        rating += elo.reversion * (elo.revert_to - rating)
    given = row[HOME_RATING if team.weight > 0 else AWAY_RATING]
    if math.isnan(given):
        return rating, pending, last_step
    return given - model.initial_rating, 0.0, 0.0


@inlined
def _step_size(elo: Record, row: Floats, gap: float) -> float:
    size = 1.0
    margin = abs(row[HOME_SCORE] - row[AWAY_SCORE])
    if elo.margin_of_victory and not math.isnan(margin) and row[RETIRED] == 0:
        size = math.log(max(margin, 1.0) + 1)
    if elo.autocorrelation > 0:
        # Favourites win by more, so their wins count for less. The floor keeps a huge upset finite.
        divisor = max(elo.autocorrelation + 0.001 * row[OUTCOME] * gap, 0.1 * elo.autocorrelation)
        size *= elo.autocorrelation / (divisor if row[OUTCOME] != 0 else 1.0)
    return size


@helper
def _batch_ended(batch: int, earlier: float, row: Floats) -> bool:
    """Where matches have no season labels, a season is a calendar year."""
    if batch == BY_SEASON and row[SEASON] != 0:
        return False
    return _period(batch, earlier) != _period(batch, row[TIME])


@helper
def _period(batch: int, time: float) -> int:
    """Numbers the days, the weeks from Monday, the months or the years, in UTC."""
    day = math.floor(time / DAY)
    if batch == BY_DAY:
        return day
    if batch == BY_WEEK:
        return (day + 3) // 7
    # Counting from 1 March of year 0 puts each leap day at the end of its year and century.
    century, quarter_days = divmod(4 * (day + 719_468) + 3, 146_097)
    year, quarter_days = divmod(quarter_days // 4 * 4 + 3, 1461)
    month = 1200 * century + 12 * year + (5 * (quarter_days // 4) + 2) // 153 + 2
    return month if batch == BY_MONTH else month // 12
