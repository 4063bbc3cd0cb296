"""The Gaussian-process filter: a Kalman filter for each team, pair and league, updated by moment matching."""

import math

from stream.events.times import DAY
from stream.numerics import kalman, observations, skills, stakes, tallies
from stream.numerics.blocks import season_changed
from stream.numerics.jit import helper, inlined
from stream.numerics.kalman import Moments
from stream.numerics.layout import (
    ABSENCE,
    ALWAYS,
    AT_HOME,
    CONTEXTS,
    DEBUT,
    EXPERIENCE,
    GAVE_UP,
    INJURY,
    LEAGUE,
    MATCHES,
    MEMBERS,
    OUTCOME,
    RETIRED,
    STAKES,
    TEAM,
    TIME,
    UPDATED,
    VENUE,
    Floats,
    Record,
    Records,
)


@inlined
def forecast(
    model: Record, states: Floats, row: Floats, cast: Records, count: int, draws: float, belief: Floats
) -> None:
    _set_loadings(model, states, row, cast, count)
    observations.predict(model, _gather(model, states, row, cast, count, False), draws, belief)


@inlined
def update(model: Record, states: Floats, row: Floats, cast: Records, count: int, draws: float) -> None:
    """Follows `forecast` for the same row, and uses what that left in `cast`."""
    league = cast[count - 1].slot
    prior = _gather(model, states, row, cast, count, True)
    lesson = observations.observe(model, prior, row, draws, tallies.typical_margin(states, league))
    for index in range(count):
        participant = cast[index]
        block = model.blocks[participant.kind]
        kalman.store(block, participant, lesson, states)
        if participant.kind == TEAM and block.header > GAVE_UP:
            states[participant.slot + GAVE_UP] = row[RETIRED] * (participant.weight * row[OUTCOME] < 0)
    if model.newcomers.placed:
        skills.tally(model, states, row, cast[:count])
    if model.keeps_table:
        stakes.tally(states, row, cast[:count])


@helper
def _gather(model: Record, states: Floats, row: Floats, cast: Records, count: int, current: bool) -> Moments:
    """Brings every participant to the match's time, from its current half or from the one a forecast sees."""
    time = row[TIME]
    total = Moments(0.0, 0.0, 0.0, 0.0, 0.0)
    for index in range(count):
        participant = cast[index]
        block = model.blocks[participant.kind]
        if current and participant.seen == participant.slot:
            total = kalman.add_share(block, participant, total)  # The forecast has already done the rest.
            continue
        half = participant.slot if current else participant.seen
        kalman.advance(block, states, half, participant, time, season_changed(states, half, row))
        if participant.kind == TEAM:
            skills.place(model, states, half, cast[:count], row, participant)
        total = kalman.project(block, participant, time, total)
    return total


@helper
def _set_loadings(model: Record, states: Floats, row: Floats, cast: Records, count: int) -> None:
    """How much of each component this match involves."""
    league = cast[count - 1].seen
    for index in range(count):
        participant = cast[index]
        block = model.blocks[participant.kind]
        for position in range(block.component_count):
            component = block.components[position]
            if participant.kind != LEAGUE:
                loading = _team_loading(states, row, component, participant, league)
            elif component.feature == ALWAYS:
                loading = 1.0
            elif component.feature == AT_HOME:
                loading = row[VENUE]
            else:
                loading = 0.0
                for member in range(int(row[MEMBERS])):
                    loading += _team_loading(states, row, component, cast[member], league)
            if component.context >= 0:
                loading *= row[CONTEXTS + component.context]
            participant.loading[position] = loading


@inlined
def _team_loading(states: Floats, row: Floats, component: Record, team: Record, league: int) -> float:
    weight: float = abs(team.weight) if component.on_pace else team.weight
    if component.feature == ALWAYS:
        return weight
    if component.feature == STAKES:
        return weight * stakes.at_stake(states, team.seen, league, row, component)
    return weight * _feature(states, team.seen, row, component, team.weight > 0)


@inlined
def _feature(states: Floats, half: int, row: Floats, component: Record, at_home: bool) -> float:
    matches = states[half + MATCHES]
    if component.feature == AT_HOME:
        return float(row[VENUE]) if at_home else 0.0
    if component.feature == EXPERIENCE:
        return math.log1p(matches)
    if component.feature == DEBUT:
        return 1.0 if matches == 0 else 0.0
    if component.feature == INJURY:
        return float(states[half + GAVE_UP])
    if matches == 0:
        return 0.0
    idle_days = max(row[TIME] - states[half + UPDATED], 0.0) / DAY
    if component.feature == ABSENCE:
        return math.log1p(idle_days / component.days)
    return 1.0 if idle_days <= component.days else 0.0
