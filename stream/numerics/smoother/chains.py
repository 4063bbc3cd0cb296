"""Smooths each block over its sites: a Kalman filter forwards, then the Bryson–Frazier recursion backwards.

That recursion gives what Rauch–Tung–Striebel's does, but inverts no matrix, so a kernel without noise
needs no care. As in the filter, a covariance is held as its excess over the prior's.
"""

import math
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream.numerics.jit import EntryPoint, helper, inlined
from stream.numerics.layout import Floats, Record, Records
from stream.numerics.smoother.dynamics import carry, set_factors, set_priors
from stream.numerics.smoother.layout import CURVATURE, MEAN, SLOPE, VARIANCE, Sites

# After its forecast's mean and variance, a site's line in the trail holds its pseudo-observation...
_PRECISION: Final = 2
_PULL: Final = 3  # Precision times mean
_GAIN: Final = 4  # ...its covariance with each state variable, and how each has decayed since the last site.
_LEAST_SHARE: Final = 1e-12


class Findings(NamedTuple):
    """What fixes every pseudo-observation, and so the whole posterior."""

    messages: Floats
    answers: Floats
    variational: bool


def new_trail(sites: int, order: int) -> Floats:
    return np.empty((sites, _GAIN + 2 * order))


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
        lines = trail[chain.start - chains[0].start : chain.stop - chains[0].start]
        messages = findings.messages[chain.start :]
        _pseudo_observe(findings, sites.observation[chain.start :], messages, lines)
        _filter(block, work, chain, sites, lines)
        if len(states):
            total += _log_evidence(messages, lines, findings.variational)
            _store(block, work, states[chain.slot :])
        _look_back(block, work, chain, sites, lines, findings.variational)
    return total


@inlined
def _pseudo_observe(
    findings: Findings, observations: NDArray[np.int32], messages: Floats, lines: Floats
) -> None:
    for site in range(len(lines)):
        answer = findings.answers[observations[site]]
        slope, curvature, scale = answer[SLOPE], answer[CURVATURE], 1.0
        if not findings.variational:
            scale = 1 / max(1 + curvature * messages[site, VARIANCE], _LEAST_SHARE)
        lines[site, _PRECISION] = -curvature * scale
        lines[site, _PULL] = (slope - curvature * messages[site, MEAN]) * scale


@inlined
def _filter(block: Record, work: Record, chain: Record, sites: Sites, lines: Floats) -> None:
    state, excess, loading, gain = work.vector, work.matrix, work.loading, work.gain
    times, new_seasons = sites.time[chain.start :], sites.new_season[chain.start :]
    shifts, doubts = sites.shift[chain.start :], sites.doubt[chain.start :]
    order, loadings, earlier = _clear(work), sites.loadings[chain.start :], times[0]
    set_priors(block, work, chain.born, earlier)
    for site in range(len(lines)):
        time, line = times[site], lines[site]
        if time > earlier or new_seasons[site]:
            set_factors(block, earlier, time, new_seasons[site], line[_GAIN + order :])
            carry(block, work, line[_GAIN + order :], time - earlier, False)
            set_priors(block, work, chain.born, time)
        earlier = time
        state[0] += shifts[site]
        excess[0, 0] += doubts[site]
        for row in range(order):
            loading[row] = loadings[site, row]
        mean = variance = 0.0
        for row in range(order):
            total = work.prior[row] * loading[work.value_of[row]]
            for column in range(order):
                total += excess[row, column] * loading[column]
            line[_GAIN + row] = gain[row] = total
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
    times, new_seasons = sites.time[chain.start :], sites.new_season[chain.start :]
    order, loadings = _clear(work), sites.loadings[chain.start :]
    for site in range(len(lines) - 1, -1, -1):
        line = lines[site]
        later_slope = later_information = 0.0
        for row in range(order):
            loading[row] = loadings[site, row]
            total = 0.0
            for column in range(order):
                total += hessian[row, column] * line[_GAIN + column]
            bent[row] = total
            later_slope += line[_GAIN + row] * gradient[row]
            later_information += line[_GAIN + row] * total
        kept, surprise, information = _innovation(line)
        overlap = 1 + information * later_information
        for row in range(order):
            gradient[row] += loading[row] * (surprise - information * later_slope)
            for column in range(row + 1):
                crossed = loading[row] * bent[column] + bent[row] * loading[column]
                hessian[row, column] += information * (loading[row] * loading[column] * overlap - crossed)
                hessian[column, row] = hessian[row, column]

        mean = line[MEAN] + line[VARIANCE] * surprise + kept * later_slope
        remaining = max(line[VARIANCE] - kept * later_information, 0.0)
        if variational:
            line[MEAN], line[VARIANCE] = mean, remaining * kept
        else:
            line[VARIANCE] = remaining / overlap
            line[MEAN] = mean - line[VARIANCE] * (line[_PULL] - line[_PRECISION] * mean)
        if site > 0 and (times[site] > times[site - 1] or new_seasons[site]):
            carry(block, work, line[_GAIN + order :], times[site] - times[site - 1], True)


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


@helper
def _log_evidence(messages: Floats, lines: Floats, variational: bool) -> float:
    """The evidence of the pseudo-observations, less what their observations already count."""
    total = 0.0
    for site in range(len(lines)):
        line, mean, variance = lines[site], messages[site, MEAN], messages[site, VARIANCE]
        total += _log_overlap(line, line[MEAN], line[VARIANCE])
        if variational:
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
