"""A filter's skills: reading them, and the shifts that kernels cannot express, such as a newcomer's start.

The first component of a team's block is always a skill, so it takes every shift.
"""

import math
from typing import Final

from stream.events.times import DAY, YEAR
from stream.numerics.jit import helper, inlined
from stream.numerics.kernels import prior_covariance
from stream.numerics.layout import (
    AWAY_RATING,
    BORN,
    HOME_RATING,
    LEAGUE_HEADER,
    LIFTED,
    MATCHES,
    MEMBERS,
    TEAM,
    TIME,
    UPDATED,
    Floats,
    Record,
    Records,
)

FOUNDING_PERIOD: Final = 120 * DAY
"""Teams that appear this soon after their league's first match are founders, not newcomers."""
_TYPICAL_MEMORY: Final = 500.0  # Matches
_LIFT_MATCHES: Final = 1000.0
_SETTLING_MATCHES: Final = 30
_NEWCOMER_MEMORY: Final = 200.0  # Newcomers

# A league's further tallies, in a model that places newcomers.
TYPICAL_SKILL: Final = LEAGUE_HEADER
SKILL_VARIANCE: Final = LEAGUE_HEADER + 1
NEWCOMERS: Final = LEAGUE_HEADER + 2
NEWCOMER_SHIFT: Final = LEAGUE_HEADER + 3
LIFT: Final = LEAGUE_HEADER + 4
PLACING_HEADER: Final = LEAGUE_HEADER + 5


@helper
def level(block: Record, means: Floats, start: int) -> float:
    """The mean of a team's skill, when the means of its state are at `start`."""
    total = 0.0
    for index in range(block.component_count):
        component = block.components[index]
        if component.is_skill:
            total += component.prior_mean + means[start + component.offset]
    return total


@inlined
def skill(model: Record, states: Floats, slot: int) -> tuple[float, float]:
    """The mean and standard deviation of a team's skill just after its latest match."""
    block = model.blocks[TEAM]
    means = slot + block.header
    variance = 0.0
    for index in range(block.component_count):
        component = block.components[index]
        if component.is_skill:
            variance += prior_covariance(component, 0, states[slot + BORN], states[slot + UPDATED])
            triangle_row = means + block.order + component.offset * (component.offset + 1) // 2
            variance += states[triangle_row + component.offset]
            for earlier in range(index):
                if block.components[earlier].is_skill:
                    variance += 2 * states[triangle_row + block.components[earlier].offset]
    return level(block, states, means), math.sqrt(max(variance, 0.0))


@inlined
def place(model: Record, states: Floats, half: int, cast: Records, row: Floats, team: Record) -> None:
    """Adds practice, age and lift, then moves a team to a given rating, or to where newcomers stand."""
    played, league = states[half + MATCHES], cast[-1].seen
    if played > 0 and model.practice_gain + model.ageing > 0:
        age, last_age = (row[TIME] - team.born) / YEAR, (states[half + UPDATED] - team.born) / YEAR
        team.state[0] += model.practice_gain / (played + model.practice_matches)
        team.state[0] -= model.ageing * max(age - last_age, 0.0) * (age + last_age)
    if played > 0 and model.newcomers.placed:
        team.state[0] += states[league + LIFT] - states[half + LIFTED]
    given = row[HOME_RATING if team.weight > 0 else AWAY_RATING]
    if not math.isnan(given):
        target, pull = (given - model.initial_rating) / model.rating_scale, 1.0
    elif not model.newcomers.placed or states[league + MATCHES] == 0:
        return
    elif played == 0:
        team.excess[0, 0] += model.newcomers.doubt * states[league + SKILL_VARIANCE]
        if _is_founder(states, league, row[TIME]):
            return
        first = model.blocks[TEAM].components[0]
        team.excess[0, 0] -= model.newcomers.certainty * prior_covariance(first, 0, row[TIME], row[TIME])
        target, pull = _newcomers_level(model, states, cast, team), 1.0
    elif states[league + UPDATED] - states[half + UPDATED] > model.newcomers.absent_days * DAY:
        target, pull = _newcomers_level(model, states, cast, team), model.newcomers.pull
    else:
        return
    team.state[0] += pull * (target - level(model.blocks[TEAM], team.state, 0))


@inlined
def _is_founder(states: Floats, league: int, debut: float) -> bool:
    return bool(states[league + MATCHES] == 0 or debut - states[league + BORN] <= FOUNDING_PERIOD)


@helper
def _newcomers_level(model: Record, states: Floats, cast: Records, team: Record) -> float:
    league, block = cast[-1].seen, model.blocks[TEAM]
    typical = states[league + TYPICAL_SKILL]
    opponents_lead = known = 0.0
    for index in range(len(cast)):
        other = cast[index]
        if other.kind == TEAM and other.weight * team.weight < 0 and states[other.seen + MATCHES] > 0:
            lift = states[league + LIFT] - states[other.seen + LIFTED]
            opponents_lead += level(block, states, other.seen + block.header) + lift - typical
            known += 1
    offset = (
        model.newcomers.offset * math.sqrt(states[league + SKILL_VARIANCE]) + states[league + NEWCOMER_SHIFT]
    )
    return float(typical + offset + model.newcomers.matching * opponents_lead / max(known, 1.0))


@helper
def tally(model: Record, states: Floats, row: Floats, cast: Records) -> None:
    """Counts teams, just updated, towards the league's typical skill and spread, and newcomers' start.

    Weak newcomers would drag every rating down over the years, so the league also lifts all its teams
    alike, each when it next plays, to keep the typical skill near 0.
    """
    block, league, members = model.blocks[TEAM], cast[-1].slot, int(row[MEMBERS])
    lifted = states[cast[-1].seen + LIFT]
    step = 1 / (members * min(1 + states[league + MATCHES] / 3, _TYPICAL_MEMORY))
    for index in range(members):
        team = cast[index]
        states[team.slot + LIFTED] = lifted
        played, after = states[team.slot + MATCHES], level(block, states, team.slot + block.header)
        lead = after + states[league + LIFT] - lifted - states[league + TYPICAL_SKILL]
        states[league + TYPICAL_SKILL] += step * lead
        states[league + SKILL_VARIANCE] += step * (lead * lead - states[league + SKILL_VARIANCE])
        if played < _SETTLING_MATCHES and not _is_founder(states, league, team.born):
            # Newcomers start in the right place once, on average, their first results leave them there.
            if played == 0:
                states[league + NEWCOMERS] = min(states[league + NEWCOMERS] + 1, _NEWCOMER_MEMORY)
            change = after - level(block, team.state, 0)
            states[league + NEWCOMER_SHIFT] += change / (states[league + NEWCOMERS] + model.newcomers.prior)
    lift = -states[league + TYPICAL_SKILL] / _LIFT_MATCHES
    states[league + LIFT] += lift
    states[league + TYPICAL_SKILL] += lift
