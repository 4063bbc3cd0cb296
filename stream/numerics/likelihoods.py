"""Likelihoods, each as the evidence for an observation when the latent value is N(mean, variance).

Every function returns the log evidence and its first two derivatives in the mean. The first number
is a forecast; the other two are the Kalman update that matches moments.
"""

import math
from typing import Final, TypeAlias

from stream.numerics.jit import helper, inlined
from stream.numerics.layout import LOGIT, POISSON, SKELLAM

Evidence: TypeAlias = tuple[float, float, float]

LOG_ROOT_TWO_PI: Final = 0.5 * math.log(2 * math.pi)
ROOT_HALF: Final = math.sqrt(0.5)
NARROWEST_DRAW: Final = 1e-3
"""A model without draws may still meet one; it is read as a very narrow draw."""
_LARGEST_EXPONENT: Final = 300.0
_NEGLIGIBLE: Final = 22.0  # Nats below the peak
_FARTHEST: Final = 1000.0  # Standard deviations; further out, a normal tail's ratios lose their digits
_FARTHEST_LOG_RATE: Final = 30.0
_MOST_NODES: Final = 4000
# Seven-point Gauss-Hermite quadrature, from the middle outwards, with each weight over its normal density.
_HERMITE_NODES: Final = (0.0, 1.1544053947399682, 2.366759410734541, 3.7504397177257425)
_HERMITE_WEIGHTS: Final = (1.145887211259886, 1.1719408232701085, 1.2688106295907386, 1.557516854473173)


@inlined
def normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z * ROOT_HALF)


@helper
def log_normal_cdf(z: float) -> float:
    if z > -30:
        return math.log(normal_cdf(z))
    inverse = 1 / (z * z)
    series = inverse * (-1 + inverse * (3 + inverse * (-15 + inverse * (105 - 945 * inverse))))
    return -0.5 * z * z - math.log(-z) - LOG_ROOT_TWO_PI + math.log1p(series)


@inlined
def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(min(-x, _LARGEST_EXPONENT)))


@inlined
def bounded_exp(x: float) -> float:
    return math.exp(min(x, _LARGEST_EXPONENT))


@helper
def gaussian(mean: float, variance: float, observed: float, noise: float) -> Evidence:
    total = variance + noise
    error = observed - mean
    return -0.5 * (error * error / total + math.log(total)) - LOG_ROOT_TWO_PI, error / total, -1 / total


@helper
def probit(mean: float, variance: float, outcome: float, margin: float, noise: float) -> Evidence:
    """The latent value plus noise is above `margin` (outcome 1), below −`margin` (−1), or between (0)."""
    total = variance + noise
    scale = math.sqrt(total)
    if outcome != 0:
        z = max((outcome * mean - margin) / scale, -_FARTHEST)
        log_evidence = log_normal_cdf(z)
        hazard = math.exp(-0.5 * z * z - LOG_ROOT_TWO_PI - log_evidence)
        return log_evidence, outcome * hazard / scale, -hazard * (z + hazard) / total
    margin = max(margin, NARROWEST_DRAW * math.sqrt(noise), 1e-6 * scale)
    # By symmetry, work in the lower tail, where the difference of two probabilities keeps its digits.
    upper = max((margin - abs(mean)) / scale, -_FARTHEST)
    lower = upper - 2 * margin / scale
    log_upper = log_normal_cdf(upper)
    log_evidence = log_upper + math.log(-math.expm1(log_normal_cdf(lower) - log_upper))
    at_upper = math.exp(-0.5 * upper * upper - LOG_ROOT_TWO_PI - log_evidence)
    at_lower = math.exp(-0.5 * lower * lower - LOG_ROOT_TWO_PI - log_evidence)
    pull = at_upper - at_lower
    slope = -pull / scale if mean > 0 else pull / scale
    narrowing = upper * at_upper - lower * at_lower + pull * pull
    return log_evidence, slope, -min(max(narrowing, 0.0), 1.0) / total


@helper
def logit(mean: float, variance: float, outcome: float, margin: float) -> Evidence:
    """The same with logistic noise."""
    if outcome != 0:
        return _integrate(LOGIT, mean, variance, outcome, margin)
    margin = max(margin, NARROWEST_DRAW)
    log_evidence, slope, curvature = _integrate(LOGIT, mean, variance, outcome, margin)
    return log_evidence + 2 * margin + math.log(-math.expm1(-2 * margin)), slope, curvature


@helper
def poisson(mean: float, variance: float, count: float) -> Evidence:
    """The latent value is the log of the rate."""
    log_evidence, slope, curvature = _integrate(POISSON, mean, variance, count, 0.0)
    return log_evidence - math.lgamma(count + 1), slope, curvature


@helper
def skellam(mean: float, variance: float, difference: float, log_rate: float) -> Evidence:
    """A difference of two Poisson counts, whose log rates are `log_rate` plus and minus the latent value."""
    log_evidence, slope, curvature = _integrate(SKELLAM, mean, variance, difference, math.exp(log_rate))
    return log_evidence + _log_bessel(abs(difference), log_rate), slope, curvature


@helper
def _log_bessel(order: float, log_rate: float) -> float:
    """log I(order, 2·rate), from its power series."""
    squared = math.exp(2 * log_rate)
    log_scale = order * log_rate - math.lgamma(order + 1)
    term, total, index = 1.0, 1.0, 1.0
    while term > 1e-17 * total:
        term *= squared / (index * (index + order))
        total += term
        index += 1
        if total > 1e100:
            log_scale, term, total = log_scale + math.log(total), term / total, 1.0
    return log_scale + math.log(total)


@inlined
def _pointwise(likelihood: int, x: float, observed: float, parameter: float) -> Evidence:
    """The log likelihood at `x`, less any constant, and its two derivatives."""
    if likelihood == POISSON:
        rate = bounded_exp(x)
        return observed * x - rate, observed - rate, -rate
    if likelihood == SKELLAM:
        up, down = parameter * bounded_exp(x), parameter * bounded_exp(-x)
        return observed * x - up - down, observed - up + down, -up - down
    # A draw's likelihood is proportional to the product of a win's and a loss's.
    value = slope = curvature = 0.0
    for side in (1.0, -1.0):
        if observed != -side:
            lead = side * x - parameter
            tail = math.exp(-abs(lead))
            miss = (tail if lead > 0 else 1.0) / (1 + tail)
            value += min(lead, 0.0) - math.log1p(tail)
            slope += side * miss
            curvature -= miss * (1 - miss)
    return value, slope, curvature


@helper
def _find_peak(likelihood: int, mean: float, variance: float, observed: float, parameter: float) -> float:
    """Newton's method on the concave log posterior, with steps that grow until they overshoot."""
    peak, reach, previous = mean, 1.0, 0.0
    for _ in range(400):
        _, slope, curvature = _pointwise(likelihood, peak, observed, parameter)
        precision = 1 / variance - curvature
        step = (slope - (peak - mean) / variance) / precision
        if step * step * precision < 0.01:
            return peak + step
        reach = reach / 2 if step * previous < 0 else reach * 1.5
        previous = max(-reach, min(reach, step))
        peak += previous
    return peak


@helper
def _integrate(likelihood: int, mean: float, variance: float, observed: float, parameter: float) -> Evidence:
    """Quadrature around the posterior's peak, so that it is as good in the tails."""
    if likelihood != LOGIT:
        mean = min(max(mean, -_FARTHEST_LOG_RATE), _FARTHEST_LOG_RATE)
    if variance < 1e-10:
        value, slope, curvature = _pointwise(likelihood, mean, observed, parameter)
        return value, slope / (1 - variance * curvature), curvature / (1 - variance * curvature)
    peak = _find_peak(likelihood, mean, variance, observed, parameter)
    top, _, curvature = _pointwise(likelihood, peak, observed, parameter)
    top -= 0.5 * (peak - mean) * (peak - mean) / variance
    width = 1 / math.sqrt(1 / variance - curvature)
    # These likelihoods' third derivatives are no larger than their second, so this bounds the skew.
    # A posterior that is all but normal takes Gauss-Hermite's few nodes; any other, the trapezoid rule,
    # spaced for the posterior and for the likelihood's shoulder, which matters less under a wide prior.
    nearly_normal = width < 0.5 and -curvature * width * width * width < 0.03
    spacing = max(min(0.8 * width, 0.8 if likelihood == LOGIT else 0.4), width / 100)
    mass, first, second = _HERMITE_WEIGHTS[0] * width if nearly_normal else spacing, 0.0, 0.0
    for side in (1.0, -1.0):
        for node in range(1, len(_HERMITE_NODES) if nearly_normal else _MOST_NODES):
            shift = side * (_HERMITE_NODES[node] * width if nearly_normal else node * spacing)
            distance = peak + shift - mean
            value = _pointwise(likelihood, peak + shift, observed, parameter)[0]
            drop = value - 0.5 * distance * distance / variance - top
            share = bounded_exp(drop) * (_HERMITE_WEIGHTS[node] * width if nearly_normal else spacing)
            mass += share
            first += share * shift
            second += share * shift * shift
            if drop < -_NEGLIGIBLE:
                break
    first /= mass
    narrowed = max(second / mass - first * first, 0.0)
    log_evidence = top + math.log(mass / math.sqrt(variance)) - LOG_ROOT_TWO_PI
    return log_evidence, (peak + first - mean) / variance, min(narrowed / variance - 1, 0.0) / variance
