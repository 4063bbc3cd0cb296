"""Runs the filter over a tape, and writes down the observations and sites that each result makes.

So loadings, the learned draw rate and newcomers' starts are the filter's own, and its forecasts are the
first messages.
"""

import math
from typing import Final, NamedTuple

from stream.numerics import blocks, goals, kalman, rating, tallies
from stream.numerics.jit import EntryPoint, helper, inlined
from stream.numerics.layout import (
    AWAY_SCORE,
    GAUSSIAN,
    HOME_SCORE,
    LOGIT,
    ODDS_AWAY,
    ODDS_HOME,
    OUTCOME,
    PACE,
    POISSON,
    PROBIT,
    RETIRED,
    SKELLAM,
    TIME,
    Floats,
    Integers,
    Record,
    Records,
    record_type,
)
from stream.numerics.observations import observed_margin
from stream.numerics.smoother.layout import MEAN, VARIANCE, Sites

SLOTS_PER_KIND: Final = 2**48
ARRIVAL: Final = record_type(level=float, excess=float, new_season=bool)
"""A participant as it comes to a match, before the filter places it."""

_run_filter = helper(rating.run.interpreted)


class Transcript(NamedTuple):
    """Room for what a tape yields. Sites are in the order of their observations."""

    observations: Records
    sites: Sites
    messages: Floats
    keys: Integers
    """Each site's block: its kind times `SLOTS_PER_KIND`, plus its slot."""


class Scratch(NamedTuple):
    cast: Records
    arrivals: Records
    beliefs: Floats
    """One row."""
    directions: Floats
    """How much of the gap, and of the pace, each of a result's observations sees."""


@EntryPoint
def transcribe(
    models: Records, states: Floats, tape: Floats, scratch: Scratch, out: Transcript
) -> tuple[int, int]:
    """Returns how many observations and sites it wrote."""
    model, cast, beliefs = models[0], scratch.cast, scratch.beliefs
    start = observed = sited = 0
    while start < len(tape):
        row = tape[start:]
        start += blocks.row_size(model, row)
        if math.isnan(row[OUTCOME]):
            continue
        count = blocks.enlist(model, row, cast)
        for index in range(count):
            _arrive(model, states, row, cast[index], scratch.arrivals[index])
        league = cast[count - 1].slot
        draws = tallies.draw_factor(model, states, blocks.visible(model, states, cast[count - 1], row[TIME]))
        _run_filter(models, cast, states, row, beliefs, beliefs[:0], states[:0], False)
        margin = observed_margin(model, row, tallies.typical_margin(states, league))
        for position in range(_describe(model, row, scratch, draws, margin, out.observations[observed:])):
            observation = out.observations[observed]
            for index in range(count):
                block = model.blocks[cast[index].kind]
                if block.order:
                    observation.prior_mean += _add_site(
                        block, cast[index], scratch.directions[position], out, sited
                    )
                    observation.site_count += 1
                    out.sites.observation[sited], out.sites.time[sited] = observed, row[TIME]
                    if position == 0:
                        _note_arrival(cast[index], scratch.arrivals[index], out.sites, sited)
                    sited += 1
            observed += 1
    return observed, sited


@inlined
def _arrive(model: Record, states: Floats, row: Floats, participant: Record, arrival: Record) -> None:
    arrival.new_season = blocks.season_changed(states, participant.slot, row)
    block = model.blocks[participant.kind]
    kalman.advance(block, states, participant.slot, participant, row[TIME], arrival.new_season)
    arrival.level, arrival.excess = participant.state[0], participant.excess[0, 0]


@inlined
def _note_arrival(participant: Record, arrival: Record, sites: Sites, site: int) -> None:
    sites.new_match[site], sites.new_season[site] = True, arrival.new_season
    sites.shift[site] = participant.state[0] - arrival.level
    sites.doubt[site] = participant.excess[0, 0] - arrival.excess


@helper
def _describe(model: Record, row: Floats, scratch: Scratch, draws: float, margin: float, out: Records) -> int:
    """Lists what `observations.observe` learns from, and returns how many observations that is."""
    directions, count = scratch.directions, 0
    pace = min(max(scratch.beliefs[0, PACE], -goals.MOST_LOG_RATE), goals.MOST_LOG_RATE)
    for position in range(len(directions)):
        directions[position, 0], directions[position, 1] = 1.0, 0.0
    if not math.isnan(model.odds_noise + row[ODDS_HOME] + row[ODDS_AWAY]):
        implied = model.odds_scale * math.log(row[ODDS_AWAY] / row[ODDS_HOME])
        _fill(out[0], GAUSSIAN, implied, model.odds_noise, 1.0)
        count = 1

    weight = tallies.by_context(model, model.weight, row) * (model.retired_weight if row[RETIRED] else 1.0)
    scored = not math.isnan(row[HOME_SCORE]) and row[RETIRED] == 0
    if scored and model.likelihood == POISSON:
        _fill(out[count], POISSON, row[HOME_SCORE], 0.0, weight)
        _fill(out[count + 1], POISSON, row[AWAY_SCORE], 0.0, weight)
        directions[count, 1], directions[count + 1, 0], directions[count + 1, 1] = 1.0, -1.0, 1.0
        return count + 2
    if scored and model.likelihood == GAUSSIAN:
        _fill(out[count], GAUSSIAN, margin, model.noise, weight)
    elif scored and model.likelihood == SKELLAM:
        _fill(out[count], SKELLAM, row[HOME_SCORE] - row[AWAY_SCORE], pace, weight)
    elif model.likelihood == POISSON or model.likelihood == SKELLAM:
        expected_goals = 2 * goals.rate(pace)
        _fill(out[count], PROBIT, row[OUTCOME], 1 / expected_goals, weight)
        out[count].draw_margin = 0.5 / expected_goals
    else:
        _fill(out[count], LOGIT if model.likelihood == LOGIT else PROBIT, row[OUTCOME], model.noise, weight)
        out[count].draw_margin = model.draw_margin * draws
    if scored and not math.isnan(model.total_noise):
        count += 1
        _fill(out[count], GAUSSIAN, row[HOME_SCORE] + row[AWAY_SCORE], model.total_noise, weight)
        directions[count, 0], directions[count, 1] = 0.0, 1.0
    return count + 1


@inlined
def _fill(observation: Record, likelihood: int, value: float, noise: float, weight: float) -> None:
    observation.likelihood, observation.value = likelihood, value
    observation.noise, observation.weight = noise, weight


@inlined
def _add_site(block: Record, participant: Record, direction: Floats, out: Transcript, site: int) -> float:
    """Writes the site's block, loadings and first message, and returns its prior mean."""
    prior_mean = mean = variance = 0.0
    for index in range(block.component_count):
        component = block.components[index]
        variable = component.offset
        loading = participant.loading[index] * direction[1 if component.on_pace else 0]
        out.sites.loadings[site, variable] = loading
        prior_mean += loading * component.prior_mean
        mean += loading * participant.state[variable]
        gain = direction[0] * participant.gap_gain[variable] + direction[1] * participant.pace_gain[variable]
        variance += loading * gain
    out.messages[site, MEAN], out.messages[site, VARIANCE] = mean, max(variance, 0.0)
    out.keys[site] = participant.kind * SLOTS_PER_KIND + participant.slot
    return prior_mean
