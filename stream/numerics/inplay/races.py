"""Contests made of repeated trials: goals in the time left, kicks, points, games and sets."""

import math
from typing import Final, TypeAlias

from stream.numerics.jit import helper, inlined
from stream.numerics.likelihoods import normal_cdf

Split: TypeAlias = tuple[float, float, float]
"""The chances that the home side ends ahead, level and behind."""

NEGLIGIBLE: Final = 1e-10
MOST_TRIALS: Final = 50
"""With chances kept `_SUREST` from 0 and 1, a binomial of this many trials cannot underflow."""
_SUREST: Final = 1e-6
_NORMAL_ABOVE: Final = 100.0


@inlined
def settled(lead: float) -> Split:
    return 1.0 if lead > 0 else 0.0, 1.0 if lead == 0 else 0.0, 1.0 if lead < 0 else 0.0


@helper
def normal_split(mean: float, variance: float) -> Split:
    """A whole-number margin that is about normal."""
    sd = math.sqrt(variance + NEGLIGIBLE)
    home, away = normal_cdf((mean - 0.5) / sd), normal_cdf((-mean - 0.5) / sd)
    return home, normal_cdf((0.5 - abs(mean)) / sd) - normal_cdf((-0.5 - abs(mean)) / sd), away


@helper
def poisson_split(lead: float, home_rate: float, away_rate: float) -> Split:
    """The home side has a whole-number `lead`, and both sides have Poisson counts to come."""
    if max(home_rate, away_rate, abs(lead)) > _NORMAL_ABOVE:
        return normal_split(lead + home_rate - away_rate, home_rate + away_rate)
    leader_rate, chaser_rate = (home_rate, away_rate) if lead >= 0 else (away_rate, home_rate)
    leader_has, chaser_has, chaser_has_fewer = math.exp(-leader_rate), math.exp(-chaser_rate), 0.0
    for needed in range(1, int(abs(lead)) + 1):
        chaser_has_fewer += chaser_has
        chaser_has *= chaser_rate / needed
    holds = level = goals = 0.0
    while goals <= leader_rate or leader_has > NEGLIGIBLE:
        holds += leader_has * chaser_has_fewer
        level += leader_has * chaser_has
        goals += 1
        chaser_has_fewer += chaser_has
        leader_has *= leader_rate / goals
        chaser_has *= chaser_rate / (goals + abs(lead))
    loses = max(1 - holds - level, 0.0)
    return (holds, level, loses) if lead >= 0 else (loses, level, holds)


@helper
def power(base: float, times: int) -> float:
    """`**` rounds differently once compiled."""
    product = 1.0
    for _ in range(times):
        product *= base
    return product


@helper
def binomial_split(par: int, trials: int, chance: float, other_trials: int, other_chance: float) -> Split:
    """The chances of more than `par` wins, exactly `par` and fewer, over two kinds of trial."""
    chance = min(max(chance, _SUREST), 1 - _SUREST)
    other_chance = min(max(other_chance, _SUREST), 1 - _SUREST)
    against, other_odds = (1 - chance) / chance, other_chance / (1 - other_chance)
    has, other_has = power(chance, trials), power(1 - other_chance, other_trials)
    fewer = level = other_has_fewer = 0.0
    other_wins = 0
    # As wins of the first kind count down, the wins that the other kind needs count up.
    for wins in range(trials, -1, -1):
        while other_wins < par - wins and other_wins <= other_trials:
            other_has_fewer += other_has
            other_has *= other_odds * (other_trials - other_wins) / (other_wins + 1)
            other_wins += 1
        if wins <= par:
            fewer += has * other_has_fewer
            level += has * other_has
        has *= against * wins / (trials - wins + 1)
    return max(1 - level - fewer, 0.0), level, fewer


@helper
def shoot_out(kicks: int, conversion: float, lead: int, home_taken: int, away_taken: int) -> float:
    """The home side's chance. Both sides convert alike, so it is even once they are level."""
    rounds = max(kicks, home_taken, away_taken)
    home_left, away_left = min(rounds - home_taken, MOST_TRIALS), min(rounds - away_taken, MOST_TRIALS)
    ahead, level, _ = binomial_split(away_left - lead, home_left, conversion, away_left, 1 - conversion)
    return ahead + level / 2
