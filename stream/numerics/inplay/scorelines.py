"""The likeliest final scores and totals, when each side has a Poisson count to come."""

import math
from typing import Final

from stream.numerics.inplay.anchor import TINY
from stream.numerics.inplay.layout import BriefEntryPoint
from stream.numerics.inplay.races import Split, poisson_split
from stream.numerics.jit import inlined
from stream.numerics.layout import Floats
from stream.numerics.rating import CHANCE_STEPS, rounded

SCORELINES: Final = 5
LINES: Final = 6
SIZE: Final = 3 * SCORELINES + LINES
MOST_RATE: Final = 50.0
"""Past this no scoreline is likely enough to be worth the search."""
_NEGLIGIBLE: Final = 1e-8


@BriefEntryPoint
def likeliest(rates: tuple[float, float], lead: int, chances: Split, fewest: int, out: Floats) -> None:
    """Writes the home and away goals to come and their chance, for each scoreline, likeliest first; then
    the chances of more than `fewest` goals to come, of more than one more than that, and so on.

    Each outcome's scorelines are scaled to add up to its entry in `chances`.
    """
    home_rate, away_rate = rates
    unweighted = poisson_split(float(lead), home_rate, away_rate)
    for index in range(SIZE):
        out[index] = 0.0
    weights = (
        chances[0] / (unweighted[0] + TINY),
        chances[1] / (unweighted[1] + TINY),
        chances[2] / (unweighted[2] + TINY),
    )
    home_goals, home_has, away_has_none = 0, math.exp(-home_rate), math.exp(-away_rate)
    while home_goals <= home_rate or home_has > _NEGLIGIBLE:
        away_goals, both_have = 0, home_has * away_has_none
        while away_goals <= away_rate or both_have > _NEGLIGIBLE:
            margin = lead + home_goals - away_goals
            chance = both_have * weights[0 if margin > 0 else 1 if margin == 0 else 2]
            if chance > out[3 * SCORELINES - 1]:
                _insert(out, home_goals, away_goals, chance)
            if home_goals + away_goals > fewest:
                out[3 * SCORELINES + min(home_goals + away_goals - fewest, LINES) - 1] += chance
            away_goals += 1
            both_have *= away_rate / away_goals
        home_goals += 1
        home_has *= home_rate / home_goals
    over = 0.0
    for index in range(SIZE - 1, 3 * SCORELINES - 1, -1):
        over += out[index]
        out[index] = rounded(min(over, 1.0), CHANCE_STEPS)
    for index in range(2, 3 * SCORELINES, 3):
        out[index] = rounded(out[index], CHANCE_STEPS)


@inlined
def _insert(out: Floats, home_goals: int, away_goals: int, chance: float) -> None:
    place = 3 * (SCORELINES - 1)
    while place > 0 and chance > out[place - 1]:
        out[place], out[place + 1], out[place + 2] = out[place - 3], out[place - 2], out[place - 1]
        place -= 3
    out[place], out[place + 1], out[place + 2] = home_goals, away_goals, chance
