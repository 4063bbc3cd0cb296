"""The Gaussian-process filter: a Kalman filter for each team, pair and league, updated by moment matching."""

import math
from typing import Final

from stream.events.times import DAY
from stream.numerics import kalman, observations, tallies
from stream.numerics.blocks import season_changed, visible
from stream.numerics.jit import helper, inlined
from stream.numerics.kalman import Moments
from stream.numerics.kernels import prior_covariance
from stream.numerics.layout import (
    ABSENCE,
    ALWAYS,
    AT_HOME,
    AWAY_RATING,
    BORN,
    CONTEXTS,
    DEBUT,
    EXPERIENCE,
    HOME_RATING,
    LEAGUE,
    MATCHES,
    MEMBERS,
    TEAM,
    TIME,
    TYPICAL_SKILL,
    UPDATED,
    VENUE,
    Floats,
    Record,
    Records,
)

FOUNDING_PERIOD: Final = 120 * DAY
"""Teams that appear this soon after their league's first match are founders, not newcomers."""
_TYPICAL_SKILL_MEMORY: Final = 500.0  # Matches


@inlined
def forecast(
    model: Record, states: Floats, row: Floats, cast: Records, count: int, draws: float, belief: Floats
) -> None:
    _set_loadings(model, states, row, cast, count)
    observations.predict(model, _gather(model, states, row, cast, count, False), draws, belief)


@inlined
def update(model: Record, states: Floats, row: Floats, cast: Records, count: int, draws: float) -> None:
    """Follows `forecast` for the same row, and uses its loadings."""
    league = cast[count - 1].slot
    prior = _gather(model, states, row, cast, count, True)
    lesson = observations.observe(model, prior, row, draws, tallies.typical_margin(states, league))
    for index in range(count):
        participant = cast[index]
        block = model.blocks[participant.kind]
        kalman.store(block, participant, lesson, states)
        if participant.kind == TEAM and not math.isnan(model.newcomer_offset):
            drift = _skill(block, participant) - states[league + TYPICAL_SKILL]
            states[league + TYPICAL_SKILL] += drift / (_TYPICAL_SKILL_MEMORY * row[MEMBERS])


@helper
def skill(model: Record, states: Floats, slot: int) -> tuple[float, float]:
    """The mean and standard deviation of a team's skill just after its latest match."""
    block = model.blocks[TEAM]
    means = slot + block.header
    mean = variance = 0.0
    for index in range(block.component_count):
        component = block.components[index]
        if component.is_skill:
            mean += component.prior_mean + states[means + component.offset]
            variance += prior_covariance(component, 0, states[slot + BORN], states[slot + UPDATED])
            triangle_row = means + block.order + component.offset * (component.offset + 1) // 2
            variance += states[triangle_row + component.offset]
            for earlier in range(index):
                if block.components[earlier].is_skill:
                    variance += 2 * states[triangle_row + block.components[earlier].offset]
    return mean, math.sqrt(max(variance, 0.0))


@helper
def _gather(model: Record, states: Floats, row: Floats, cast: Records, count: int, current: bool) -> Moments:
    """Brings every participant to the match's time, from its current half or from the one a forecast sees."""
    time = row[TIME]
    total = Moments(0.0, 0.0, 0.0, 0.0, 0.0)
    league = visible(model, states, cast[count - 1], time)
    for index in range(count):
        participant = cast[index]
        block = model.blocks[participant.kind]
        half = participant.slot if current else visible(model, states, participant, time)
        kalman.advance(block, states, half, participant, time, season_changed(states, half, row))
        if participant.kind == TEAM:
            _place(model, states, half, league, row, participant)
        total = kalman.project(block, participant, time, total)
    return total


@inlined
def _place(model: Record, states: Floats, half: int, league: int, row: Floats, team: Record) -> None:
    """Moves a team to a rating that the event gives, or to where new and returning teams tend to stand."""
    given = row[HOME_RATING if team.weight > 0 else AWAY_RATING]
    if not math.isnan(given):
        target, pull = (given - model.initial_rating) / model.rating_scale, 1.0
    elif math.isnan(model.newcomer_offset) or states[league + MATCHES] == 0:
        return
    else:
        target = states[league + TYPICAL_SKILL] + model.newcomer_offset
        if states[half + MATCHES] == 0 and row[TIME] - states[league + BORN] > FOUNDING_PERIOD:
            pull = 1.0
        elif states[half + MATCHES] > 0 and _missed_days(states, half, league) > model.returning_days:
            pull = model.returning_pull
        else:
            return
    # The first component of a team's block is always a skill.
    team.state[0] += pull * (target - _skill(model.blocks[TEAM], team))


@inlined
def _missed_days(states: Floats, team: int, league: int) -> float:
    """How long the league played on without the team."""
    return float(states[league + UPDATED] - states[team + UPDATED]) / DAY


@helper
def _skill(block: Record, team: Record) -> float:
    total = 0.0
    for index in range(block.component_count):
        component = block.components[index]
        if component.is_skill:
            total += component.prior_mean + team.state[component.offset]
    return total


@helper
def _set_loadings(model: Record, states: Floats, row: Floats, cast: Records, count: int) -> None:
    """How much of each component this match involves."""
    for index in range(count):
        participant = cast[index]
        block = model.blocks[participant.kind]
        for position in range(block.component_count):
            component = block.components[position]
            if participant.kind != LEAGUE:
                loading = _team_loading(model, states, row, component, participant)
            elif component.feature == ALWAYS:
                loading = 1.0
            elif component.feature == AT_HOME:
                loading = row[VENUE]
            else:
                loading = 0.0
                for member in range(int(row[MEMBERS])):
                    loading += _team_loading(model, states, row, component, cast[member])
            if component.context >= 0:
                loading *= row[CONTEXTS + component.context]
            participant.loading[position] = loading


@inlined
def _team_loading(model: Record, states: Floats, row: Floats, component: Record, team: Record) -> float:
    weight: float = abs(team.weight) if component.on_pace else team.weight
    if component.feature == ALWAYS:
        return weight
    return weight * _feature(states, visible(model, states, team, row[TIME]), row, component, team.weight > 0)


@helper
def _feature(states: Floats, half: int, row: Floats, component: Record, at_home: bool) -> float:
    matches = states[half + MATCHES]
    if component.feature == AT_HOME:
        return float(row[VENUE]) if at_home else 0.0
    if component.feature == EXPERIENCE:
        return math.log1p(matches)
    if component.feature == DEBUT:
        return 1.0 if matches == 0 else 0.0
    if matches == 0:
        return 0.0
    idle_days = max(row[TIME] - states[half + UPDATED], 0.0) / DAY
    if component.feature == ABSENCE:
        return math.log1p(idle_days / component.days)
    return 1.0 if idle_days <= component.days else 0.0
