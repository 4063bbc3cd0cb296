"""Smooths each block over its sites: a Kalman filter forwards, then the Bryson–Frazier recursion backwards.

That recursion gives what Rauch–Tung–Striebel's does, but inverts no matrix, so a kernel without noise
needs no care. As in the filter, a covariance is held as its excess over the prior's.
"""

import math
from typing import Final, NamedTuple

from stream.events.times import YEAR
from stream.numerics.jit import EntryPoint, helper, inlined
from stream.numerics.kernels import decay, prior_covariance, transition
from stream.numerics.layout import Floats, Record, Records
from stream.numerics.smoother.layout import CURVATURE, MEAN, SLOPE, VARIANCE, Sites

# After its forecast's mean and variance, a site's line in the trail holds its pseudo-observation...
_PRECISION: Final = 2
_PULL: Final = 3  # Precision times mean
GAIN: Final = 4  # ...and its covariance with each state variable.
_LEAST_SHARE: Final = 1e-12


class Findings(NamedTuple):
    """What fixes every pseudo-observation, and so the whole posterior."""

    messages: Floats
    answers: Floats
    variational: bool


@EntryPoint
def smooth(
    models: Records,
    workspaces: Records,
    chains: Records,
    sites: Sites,
    findings: Findings,
    trail: Floats,
    states: Floats,
) -> float:
    """Leaves each site's new message at the start of its line in `trail`, counting from the first chain's.

    The chains are neighbours, and of one kind. Given `states`, it also stores where each block ends,
    and returns the chains' part of the log marginal likelihood.
    """
    block, work = models[0].blocks[chains[0].kind], workspaces[0]
    total = 0.0
    for index in range(len(chains)):
        chain = chains[index]
        lines = trail[chain.start - chains[0].start :]
        for line in range(chain.stop - chain.start):
            _pseudo_observe(findings, sites.observation[chain.start + line], chain.start + line, lines[line])
        _filter(block, work, chain, sites, lines)
        if len(states):
            total += _log_evidence(chain, findings, lines)
            _store(block, work, states[chain.slot :])
        _look_back(block, work, chain, sites, lines, findings.variational)
    return total


@inlined
def _pseudo_observe(findings: Findings, observation: int, site: int, line: Floats) -> None:
    slope, curvature = findings.answers[observation, SLOPE], findings.answers[observation, CURVATURE]
    share = 1.0
    if not findings.variational:
        share = max(1 + curvature * findings.messages[site, VARIANCE], _LEAST_SHARE)
    line[_PRECISION] = -curvature / share
    line[_PULL] = (slope - curvature * findings.messages[site, MEAN]) / share


@inlined
def _filter(block: Record, work: Record, chain: Record, sites: Sites, lines: Floats) -> None:
    state, excess, loading, gain = work.vector, work.matrix, work.loading, work.gain
    order = _clear(work)
    earlier = sites.time[chain.start]
    for site in range(chain.start, chain.stop):
        time, line = sites.time[site], lines[site - chain.start]
        if time > earlier or sites.new_season[site]:
            _carry(block, work, earlier, time, sites.new_season[site], False)
        earlier = time
        state[0] += sites.shift[site]
        for row in range(order):
            loading[row] = sites.loadings[site, row]
        for index in range(block.component_count):
            component = block.components[index]
            for variable in range(component.order):
                prior = prior_covariance(component, variable, chain.born, time)
                gain[component.offset + variable] = loading[component.offset] * prior
        mean = variance = 0.0
        for row in range(order):
            total = gain[row]
            for column in range(order):
                total += excess[row, column] * loading[column]
            line[GAIN + row] = gain[row] = total
            mean += loading[row] * state[row]
            variance += loading[row] * total
        line[MEAN], line[VARIANCE] = mean, max(variance, 0.0)
        _, surprise, information = _innovation(line)
        for row in range(order):
            state[row] += gain[row] * surprise
            for column in range(order):
                excess[row, column] -= gain[row] * gain[column] * information


@inlined
def _look_back(
    block: Record, work: Record, chain: Record, sites: Sites, lines: Floats, variational: bool
) -> None:
    """Carries back the gradient and negated Hessian of the later sites' log evidence in the state."""
    gradient, hessian, loading, bent = work.vector, work.matrix, work.loading, work.gain
    order = _clear(work)
    for site in range(chain.stop - 1, chain.start - 1, -1):
        line = lines[site - chain.start]
        later_slope = later_information = 0.0
        for row in range(order):
            loading[row] = sites.loadings[site, row]
            total = 0.0
            for column in range(order):
                total += hessian[row, column] * line[GAIN + column]
            bent[row] = total
            later_slope += line[GAIN + row] * gradient[row]
            later_information += line[GAIN + row] * total
        kept, surprise, information = _innovation(line)
        overlap = 1 + information * later_information
        for row in range(order):
            gradient[row] += loading[row] * (surprise - information * later_slope)
            for column in range(order):
                crossed = loading[row] * bent[column] + bent[row] * loading[column]
                hessian[row, column] += information * (loading[row] * loading[column] * overlap - crossed)

        mean = line[MEAN] + line[VARIANCE] * surprise + kept * later_slope
        remaining = max(line[VARIANCE] - kept * later_information, 0.0)
        if variational:
            line[MEAN], line[VARIANCE] = mean, remaining * kept
        else:
            line[VARIANCE] = remaining / overlap
            line[MEAN] = mean - line[VARIANCE] * (line[_PULL] - line[_PRECISION] * mean)
        if site > chain.start and (sites.time[site] > sites.time[site - 1] or sites.new_season[site]):
            _carry(block, work, sites.time[site - 1], sites.time[site], sites.new_season[site], True)


@inlined
def _innovation(line: Floats) -> tuple[float, float, float]:
    """The share of its forecast's variance that a site leaves, and the slope and information it gives."""
    kept = 1 / (1 + line[_PRECISION] * line[VARIANCE])
    return kept, (line[_PULL] - line[_PRECISION] * line[MEAN]) * kept, line[_PRECISION] * kept


@inlined
def _clear(work: Record) -> int:
    order = len(work.vector)
    for row in range(order):
        work.vector[row] = 0.0
        for column in range(order):
            work.matrix[row, column] = 0.0
    return order


@inlined
def _carry(block: Record, work: Record, earlier: float, later: float, new_season: bool, back: bool) -> None:
    """Takes the vector to A v and the matrix to A M Aᵀ, with A transposed on the way back."""
    vector, matrix, factors = work.vector, work.matrix, work.gain
    order = len(vector)
    for index in range(block.component_count):
        component = block.components[index]
        if component.order == 1:
            factors[component.offset] = decay(component, earlier, later, new_season)
            continue
        transition(component, (later - earlier) / YEAR, work.transition)
        _mix(work.transition, component.order, back, vector[component.offset :])
        for row in range(order):
            _mix(work.transition, component.order, back, matrix[row, component.offset :])
        for column in range(order):
            _mix(work.transition, component.order, back, matrix[component.offset :, column])
        for variable in range(component.order):
            factors[component.offset + variable] = 1.0
    for row in range(order):
        vector[row] *= factors[row]
        for column in range(order):
            matrix[row, column] *= factors[row] * factors[column]


@inlined
def _mix(matrix: Floats, order: int, transposed: bool, vector: Floats) -> None:
    a = matrix.T if transposed else matrix
    first, second = vector[0], vector[1]
    third = vector[2] if order == 3 else 0.0
    for row in range(order):
        vector[row] = a[row, 0] * first + a[row, 1] * second + a[row, 2] * third


@helper
def _log_evidence(chain: Record, findings: Findings, lines: Floats) -> float:
    """The evidence of the pseudo-observations, less what their observations already count."""
    total = 0.0
    for site in range(chain.start, chain.stop):
        line = lines[site - chain.start]
        mean, variance = findings.messages[site, MEAN], findings.messages[site, VARIANCE]
        total += _log_overlap(line, line[MEAN], line[VARIANCE])
        if findings.variational:
            total -= line[_PULL] * mean - line[_PRECISION] * (mean * mean + variance) / 2
        else:
            total -= _log_overlap(line, mean, variance)
    return total


@inlined
def _log_overlap(line: Floats, mean: float, variance: float) -> float:
    """The log of a pseudo-observation's mean over N(mean, variance)."""
    precision, pull = line[_PRECISION], line[_PULL]
    exponent: float = (pull * pull * variance + 2 * pull * mean - precision * mean * mean) / (
        1 + precision * variance
    )
    return (exponent - math.log1p(precision * variance)) / 2


@helper
def _store(block: Record, work: Record, states: Floats) -> None:
    """Writes the last state over both halves of the filter's block, for forecasts."""
    position = block.header + block.order
    for row in range(block.order):
        states[block.header + row] = work.vector[row]
        for column in range(row + 1):
            states[position] = work.matrix[row, column]
            position += 1
    for position in range(block.half):
        states[block.half + position] = states[position]
