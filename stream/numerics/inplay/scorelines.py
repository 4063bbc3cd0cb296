"""The likeliest final scores and totals, when each side has a Poisson count to come."""

import math
from typing import Final

from stream.numerics.inplay.anchor import TINY
from stream.numerics.inplay.layout import PerSnapshot
from stream.numerics.inplay.races import Split, poisson_split
from stream.numerics.jit import inlined
from stream.numerics.layout import Floats, Integers
from stream.numerics.rating import CHANCE_STEPS, rounded

SCORELINES: Final = 5
LINES: Final = 6
MOST_RATE: Final = 50.0
"""Past this no scoreline is likely enough to be worth the search."""
_NEGLIGIBLE: Final = 1e-8


@PerSnapshot
def likeliest(
    rates: tuple[float, float],
    now: tuple[int, int, int, int],
    result: Split,
    scores: Integers,
    chances: Floats,
) -> int:
    """`now` is the two scores, the home side's head start, and the whole part of the lowest line.

    Writes `scores[side, place]`, likeliest first, and to `chances` theirs and then that of each line being
    passed. Each outcome's scorelines add up to its chance in `result`. Returns how many have any chance.
    """
    (home_rate, away_rate), (home_score, away_score, head_start, lowest) = rates, now
    unweighted = poisson_split(float(home_score - away_score + head_start), home_rate, away_rate)
    weights = (
        result[0] / (unweighted[0] + TINY),
        result[1] / (unweighted[1] + TINY),
        result[2] / (unweighted[2] + TINY),
    )
    for index in range(len(chances)):
        chances[index] = 0.0
    home, home_has, away_has_none = home_score, math.exp(-home_rate), math.exp(-away_rate)
    while home - home_score <= home_rate or home_has > _NEGLIGIBLE:
        away, both_have = away_score, home_has * away_has_none
        while away - away_score <= away_rate or both_have > _NEGLIGIBLE:
            margin = home - away + head_start
            chance = both_have * weights[0 if margin > 0 else 1 if margin == 0 else 2]
            if chance > chances[SCORELINES - 1]:
                _insert(scores, chances, home, away, chance)
            if home + away > lowest:
                chances[SCORELINES + min(home + away - lowest, LINES) - 1] += chance
            away += 1
            both_have *= away_rate / (away - away_score)
        home += 1
        home_has *= home_rate / (home - home_score)

    for index in range(len(chances) - 2, SCORELINES - 1, -1):
        chances[index] += chances[index + 1]
    count = 0
    for index in range(len(chances)):
        chances[index] = rounded(min(chances[index], 1.0), CHANCE_STEPS)
        count += index < SCORELINES and chances[index] > 0
    return count


@inlined
def _insert(scores: Integers, chances: Floats, home: int, away: int, chance: float) -> None:
    place = SCORELINES - 1
    while place > 0 and chance > chances[place - 1]:
        scores[0, place], scores[1, place] = scores[0, place - 1], scores[1, place - 1]
        chances[place] = chances[place - 1]
        place -= 1
    scores[0, place], scores[1, place], chances[place] = home, away, chance
