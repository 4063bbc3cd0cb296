"""The chances of each outcome when both scores are Poisson counts."""

import math
from typing import Final

from stream.numerics.jit import helper, inlined
from stream.numerics.likelihoods import normal_cdf

MOST_LOG_RATE: Final = 12.0
_NORMAL_ABOVE: Final = 200.0
# Five-point Gauss-Hermite quadrature for a standard normal.
NODES: Final = (-2.8569700138728056, -1.355626179974266, 0.0, 1.355626179974266, 2.8569700138728056)
WEIGHTS: Final = (0.011257411327720691, 0.2220759220056126, 8 / 15, 0.2220759220056126, 0.011257411327720691)


@inlined
def rate(log_rate: float) -> float:
    return math.exp(min(max(log_rate, -MOST_LOG_RATE), MOST_LOG_RATE))


@helper
def outcome_chances(home_rate: float, away_rate: float) -> tuple[float, float, float]:
    """Home win, draw and away win."""
    larger = max(home_rate, away_rate)
    if larger > _NORMAL_ABOVE:
        lead, spread = home_rate - away_rate, math.sqrt(home_rate + away_rate)
        home, away = normal_cdf((lead - 0.5) / spread), normal_cdf((-lead - 0.5) / spread)
        return home, max(1 - home - away, 0.0), away
    home_has, away_has = math.exp(-home_rate), math.exp(-away_rate)
    home = draw = away = home_has_fewer = away_has_fewer = 0.0
    for goals in range(1, int(larger + 6 * math.sqrt(larger)) + 7):
        home += home_has * away_has_fewer
        draw += home_has * away_has
        away += away_has * home_has_fewer
        home_has_fewer += home_has
        away_has_fewer += away_has
        share = 1 / goals
        home_has *= home_rate * share
        away_has *= away_rate * share
    return home, draw, away


@helper
def uncertain_chances(gap: float, gap_variance: float, log_rate: float) -> tuple[float, float, float]:
    """The same when the log rates are `log_rate` plus and minus a Gaussian gap."""
    home = draw = away = 0.0
    for index in range(len(NODES)):
        node = gap + math.sqrt(gap_variance) * NODES[index]
        home_win, level, away_win = outcome_chances(rate(log_rate + node), rate(log_rate - node))
        home += WEIGHTS[index] * home_win
        draw += WEIGHTS[index] * level
        away += WEIGHTS[index] * away_win
    return home, draw, away
