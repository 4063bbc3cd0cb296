"""Each likelihood against numerical integration of its textbook definition."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from stream.numerics import goals, likelihoods

VARIANCES = [1e-4, 0.02, 0.2, 1.0, 9.0, 400.0]


def integrated(log_likelihood, mean, variance):
    """The log evidence and its two derivatives, on a dense grid that closes in on the posterior."""
    low, high = -300 + min(mean, 0) - 12 * variance**0.5, 300 + max(mean, 0) + 12 * variance**0.5
    for _ in range(4):
        grid = np.linspace(low, high, 8001)
        logs = log_likelihood(grid) + stats.norm.logpdf(grid, mean, variance**0.5)
        inside = np.flatnonzero(logs > logs.max() - 45)
        low, high = grid[max(inside[0] - 1, 0)], grid[min(inside[-1] + 1, len(grid) - 1)]
    weights = special.softmax(logs)
    centre = weights @ grid
    spread = weights @ (grid - centre) ** 2
    log_evidence = special.logsumexp(logs) + math.log(grid[1] - grid[0])
    return log_evidence, (centre - mean) / variance, (spread / variance - 1) / variance


def assert_agrees(evidence, log_likelihood, mean, variance):
    """In what the numbers are used for: the evidence, and the posterior's mean and variance."""
    log_evidence, slope, curvature = integrated(log_likelihood, mean, variance)
    narrowing = 1 + variance * curvature
    case = f"mean {mean}, variance {variance}"
    assert evidence[0] == pytest.approx(log_evidence, abs=1e-5, rel=1e-9), case
    assert evidence[1] == pytest.approx(slope, abs=1e-5 * (narrowing / variance) ** 0.5), case
    assert 1 + variance * evidence[2] == pytest.approx(narrowing, rel=1e-4), case


def ordered(log_cdf, outcome, margin):
    def log_likelihood(x):
        if outcome:
            return log_cdf(outcome * x - margin)
        upper, lower = log_cdf(margin - abs(x)), log_cdf(-margin - abs(x))
        return upper + np.log(-np.expm1(lower - upper))

    return log_likelihood


@pytest.mark.parametrize(("outcome", "margin"), [(1, 0.0), (-1, 0.4), (0, 0.4), (0, 0.01), (0, 3.0)])
def test_probit_and_logit(outcome, margin):
    probit = ordered(lambda x: special.log_ndtr(x / 1.5), outcome, margin)
    logit = ordered(special.log_expit, outcome, margin)
    for mean, variance in itertools.product([-150.0, -45.0, -6.0, -0.7, 0.0, 2.0, 60.0], VARIANCES):
        assert_agrees(likelihoods.probit(mean, variance, outcome, margin, 1.5**2), probit, mean, variance)
        assert_agrees(likelihoods.logit(mean, variance, outcome, margin), logit, mean, variance)


def test_gaussian():
    for mean, variance in itertools.product([-200.0, 0.0, 3.0], VARIANCES):
        evidence = likelihoods.gaussian(mean, variance, 7.0, 4.0)
        assert_agrees(evidence, lambda x: stats.norm.logpdf(7.0, x, 2.0), mean, variance)


@pytest.mark.parametrize("count", [0, 1, 4, 31, 2000])
def test_poisson(count):
    def log_likelihood(x):
        return count * x - np.exp(np.minimum(x, 600)) - special.gammaln(count + 1)

    for mean, variance in itertools.product([-20.0, -2.0, 0.3, 3.0, 9.0], VARIANCES):
        assert_agrees(likelihoods.poisson(mean, variance, count), log_likelihood, mean, variance)


@pytest.mark.parametrize(("difference", "log_rate"), [(0, 0.0), (2, 0.3), (-9, -1.0), (150, 0.3), (-12, 4.6)])
def test_skellam(difference, log_rate):
    rate = math.exp(log_rate)
    log_bessel = float(mpmath.log(mpmath.besseli(abs(difference), 2 * rate)))

    def log_likelihood(x):
        return difference * x - 2 * rate * np.cosh(np.clip(x, -600, 600)) + log_bessel

    assert log_likelihood(0.2) == pytest.approx(
        stats.skellam.logpmf(difference, rate * math.exp(0.2), rate * math.exp(-0.2))
    )
    for mean, variance in itertools.product([-8.0, -0.5, 0.0, 2.0], VARIANCES):
        evidence = likelihoods.skellam(mean, variance, difference, log_rate)
        assert_agrees(evidence, log_likelihood, mean, variance)


@pytest.mark.parametrize("rates", [(1.5, 1.1), (0.02, 9.0), (110.0, 95.0), (400.0, 420.0)])
def test_outcome_chances_of_two_poisson_counts(rates):
    difference = stats.skellam(*rates)
    expected = difference.sf(0), difference.pmf(0), difference.cdf(-1)
    assert goals.outcome_chances(*rates) == pytest.approx(expected, abs=1e-3 if rates[0] > 200 else 1e-7)


@pytest.mark.parametrize(("gap", "variance"), [(0.2, 0.02), (-0.9, 0.1)])
def test_outcome_chances_under_an_uncertain_gap(gap, variance):
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    gaps = gap + variance**0.5 * nodes
    difference = stats.skellam(np.exp(0.3 + gaps), np.exp(0.3 - gaps))
    expected = np.array([difference.sf(0), difference.pmf(0), difference.cdf(-1)]) @ weights / weights.sum()
    assert goals.uncertain_chances(gap, variance, 0.3) == pytest.approx(expected, abs=1e-4)
