"""The ways in which one match can end, and what each is worth in the table."""

import math
from collections.abc import Sequence
from typing import Final

import numpy as np

from stream.events.inputs import Match
from stream.events.outputs import Forecast
from stream.models.rows import OUTCOMES
from stream.models.sport import Format
from stream.numerics.layout import Floats, Integers
from stream.numerics.season.table import AWARDED, DIFFERENCE, POINTS, SCORED, WINS

STEPS: Final = 1000
"""Tables count in thousandths."""
_NEGLIGIBLE: Final = 1e-5  # Of the chance of a win, a draw or a loss
_MOST_POISSON_RATE: Final = 12.0
_SPREADS: Final = np.linspace(-4, 4, 65)

# Outcomes are the columns of an array with these rows. A shoot-out's winner is the winner.
HOME, AWAY, WINNER, OVERTIME, CHANCE = range(5)


def of_results(results: Sequence[Match]) -> Floats:
    outcomes = np.ones((5, len(results)))
    outcomes[HOME] = [match.home_score or 0 for match in results]
    outcomes[AWAY] = [match.away_score or 0 for match in results]
    outcomes[WINNER] = [OUTCOMES[match.winner or "draw"] for match in results]
    outcomes[OVERTIME] = [match.finish in ("extra_time", "shootout") for match in results]
    return outcomes


def of_forecast(forecast: Forecast, sport: Format) -> Floats:
    """From the away side's best to the home side's, with exactly the forecast's three chances."""
    home, away, chance = _scores(forecast, sport)
    overtime = np.full(len(home), float((forecast.progress or 0) > 1))
    if sport.level != "draw" and sport.scoring != "sets":
        # A level score goes to overtime, where one more score settles it or else nothing does.
        level = home == away
        share = sport.overtime_pace * sport.overtime_minutes / (sport.periods * sport.minutes)
        settled = min(-math.expm1(-sport.total * share), 0.99)
        tied, won = home[level], chance[level] * settled / 2
        home, away = np.r_[home, tied + 1, tied], np.r_[away, tied, tied + 1]
        chance = np.r_[np.where(level, chance * (1 - settled), chance), won, won]
        overtime = np.r_[np.maximum(overtime, level), np.ones(2 * len(tied))]

    result = np.sign(home - away).astype(int) + 1
    chance = chance / (np.bincount(result, chance, 3)[result] + 1e-300)
    chance[chance < _NEGLIGIBLE] = 0
    wanted = np.array([forecast.p_away, forecast.p_draw, forecast.p_home])
    chance *= (wanted / (np.bincount(result, chance, 3) + 1e-300))[result]
    outcomes = np.array([home, away, result - 1, overtime, chance / chance.sum()])[:, chance > 0]
    if sport.overtime_points is not None:
        outcomes = _with_shoot_outs(outcomes)
    home, away, winner, overtime, _ = outcomes
    return outcomes[:, np.lexsort((-winner * overtime, winner, home - away))]


def _with_shoot_outs(outcomes: Floats) -> Floats:
    drawn = outcomes[WINNER] == 0
    halves = np.repeat(outcomes[:, drawn], 2, axis=1)
    halves[WINNER], halves[OVERTIME] = np.tile((-1, 1), drawn.sum()), 1
    halves[CHANCE] /= 2
    return np.hstack([outcomes[:, ~drawn], halves])


def _scores(forecast: Forecast, sport: Format) -> tuple[Floats, Floats, Floats]:
    """Scores at the end of regulation time, and roughly their chances."""
    home, away = forecast.home_score or 0, forecast.away_score or 0
    left = max(1 - (forecast.progress or 0), 0.02)
    coming = sport.total * left
    if forecast.expected_home_score is not None and forecast.expected_away_score is not None:
        coming = forecast.expected_home_score + forecast.expected_away_score - home - away
    drift = forecast.expected_margin - home + away
    rates = max((coming + drift) / 2, coming / 20, 0.01), max((coming - drift) / 2, coming / 20, 0.01)
    if sport.scoring == "goals" and max(rates) < _MOST_POISSON_RATE:
        chances = np.outer(*map(_poisson, rates))
        home_goals, away_goals = np.indices(chances.shape, float).reshape(2, -1)
        return home + home_goals, away + away_goals, chances.ravel()
    sd = max(sport.usual_margin * math.sqrt(left), 0.5)
    margins = np.union1d((forecast.expected_margin + sd * _SPREADS).round(), (-1, 0, 1))
    exponents = -0.5 * ((margins - forecast.expected_margin) / sd) ** 2
    lower = ((home + away + coming - abs(margins)) / 2).round().clip(0)
    density = np.exp(exponents.clip(-200)) * np.gradient(margins)
    return lower + margins.clip(0), lower - margins.clip(max=0), density


def _poisson(rate: float) -> Floats:
    """Up to a factor."""
    return np.cumprod(np.r_[1, rate / np.arange(1, rate + 4 * math.sqrt(rate) + 5)], dtype=float)


def awards(outcomes: Floats, sport: Format) -> Integers:
    """By outcome, side and column of the table."""
    home, away, winner, overtime, _ = outcomes
    if sport.overtime_points is None:
        winner = np.where((overtime > 0) & (home == away) & (sport.level != "play_on"), 0, winner)
    table = np.empty((len(home), 2, AWARDED))
    for side, (scored, conceded, result) in enumerate(((home, away, winner), (away, home, -winner))):
        points = np.array(sport.table_points)[(1 - result).astype(int)]
        wins = result > 0
        if sport.overtime_points is not None:
            points = np.where(overtime * result != 0, np.where(wins, *sport.overtime_points), points)
            wins &= overtime == 0
        table[:, side, POINTS], table[:, side, WINS] = points, wins
        table[:, side, DIFFERENCE], table[:, side, SCORED] = scored - conceded, scored
    return (table * STEPS).round().astype(np.int64)
