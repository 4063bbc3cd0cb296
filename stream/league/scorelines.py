"""Adds the likeliest scorelines and the totals to a Poisson model's forecast."""

from functools import lru_cache

import numpy as np

from stream.events.outputs import Forecast, Scoreline
from stream.league.engine import Belief
from stream.numerics.inplay.races import Split
from stream.numerics.inplay.scorelines import LINES, MOST_RATE, SCORELINES, likeliest
from stream.numerics.layout import EXPECTED_AWAY, EXPECTED_HOME


class Scorelines:
    def __init__(self) -> None:
        self._scores = np.zeros((2, SCORELINES), np.int64)
        self._chances = np.empty(SCORELINES + LINES)

    def add(self, forecast: Forecast, belief: Belief, result: Split, head_start: int) -> None:
        """`forecast` has its scores so far and its expected scores, and `result` its three chances."""
        home, away = int(forecast.home_score or 0), int(forecast.away_score or 0)
        home_rate = (forecast.expected_home_score or 0.0) - home
        away_rate = (forecast.expected_away_score or 0.0) - away
        if home_rate > MOST_RATE or away_rate > MOST_RATE:
            return
        lowest = max(int(belief[EXPECTED_HOME] + belief[EXPECTED_AWAY]) - LINES // 2, home + away)
        now = home, away, head_start, lowest
        count = likeliest.quickest((home_rate, away_rate), now, result, self._scores, self._chances)
        chances = self._chances.tolist()
        forecast.scorelines = list(map(Scoreline, *self._scores.tolist(), chances[:count]))
        forecast.totals = dict(zip(_lines(lowest), chances[SCORELINES:], strict=True))


@lru_cache(maxsize=256)
def _lines(lowest: int) -> tuple[str, ...]:
    return tuple(f"{line}.5" for line in range(lowest, lowest + LINES))
