"""Weighs each observation against the messages from its sites."""

import math
from typing import Final

import numpy as np
from numpy.typing import NDArray

from stream.numerics.jit import EntryPoint, helper, inlined
from stream.numerics.layout import GAUSSIAN, LOGIT, POISSON, PROBIT, Floats, Record, Records
from stream.numerics.likelihoods import Evidence, gaussian, logit, poisson, probit, skellam
from stream.numerics.observations import capped
from stream.numerics.smoother.layout import CURVATURE, LOG_EVIDENCE, MEAN, SLOPE, VARIANCE

_REACH: Final = 6.5  # Standard deviations
_MOST_STEPS: Final = 200


@EntryPoint
def weigh(
    models: Records,
    observations: Records,
    members: NDArray[np.int32],
    messages: Floats,
    answers: Floats,
    variational: bool,
) -> None:
    """Writes each observation's answer. `members` starts with the first observation's sites."""
    # Sites lie far apart in memory. In a loop of their own, many are fetched at once.
    start = 0
    for index in range(len(observations)):
        mean, variance = observations[index].prior_mean, 0.0
        stop = start + observations[index].site_count
        for member in range(start, stop):
            mean += messages[members[member], MEAN]
            variance += messages[members[member], VARIANCE]
        answers[index, MEAN], answers[index, VARIANCE] = mean, variance
        start = stop
    for index in range(len(observations)):
        observation, mean, variance = observations[index], answers[index, MEAN], answers[index, VARIANCE]
        if variational:
            log_evidence, slope, curvature = _expected(observation, mean, variance)
        else:
            log_evidence, slope, curvature = _evidence(observation, mean, variance)
        answers[index, LOG_EVIDENCE] = observation.weight * log_evidence
        answers[index, SLOPE] = observation.weight * capped(models[0], slope, curvature)
        answers[index, CURVATURE] = observation.weight * min(curvature, 0.0)


@inlined
def _evidence(observation: Record, mean: float, variance: float) -> Evidence:
    if observation.likelihood == PROBIT:
        return probit(mean, variance, observation.value, observation.draw_margin, observation.noise)
    if observation.likelihood == GAUSSIAN:
        return gaussian(mean, variance, observation.value, observation.noise)
    if observation.likelihood == LOGIT:
        return logit(mean, variance, observation.value, observation.draw_margin)
    if observation.likelihood == POISSON:
        return poisson(mean, variance, observation.value)
    return skellam(mean, variance, observation.value, observation.noise)


@helper
def _expected(observation: Record, mean: float, variance: float) -> Evidence:
    """The mean of the log likelihood and its derivatives. At no variance, evidence is the likelihood."""
    if observation.likelihood == GAUSSIAN:
        value, slope, curvature = _evidence(observation, mean, 0.0)
        return value + curvature * variance / 2, slope, curvature
    # The trapezoid rule, in steps that are small beside both the spread and the likelihood's own bend.
    spread = math.sqrt(variance)
    bend = math.sqrt(observation.noise) if observation.likelihood == PROBIT else 1.0
    steps = int(min(_REACH * max(1.0, 1.25 * spread / bend) + 1, _MOST_STEPS))
    mass = value = slope = curvature = 0.0
    for step in range(-steps, steps + 1):
        z = _REACH * step / steps
        density = math.exp(-z * z / 2)
        at_node = _evidence(observation, mean + spread * z, 0.0)
        mass += density
        value += density * at_node[0]
        slope += density * at_node[1]
        curvature += density * at_node[2]
    return value / mass, slope / mass, curvature / mass
