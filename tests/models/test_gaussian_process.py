"""With a Gaussian likelihood on one item, the filter is a dense Gaussian-process regression."""

import math

import numpy as np
import pytest

from stream.events.times import DAY, YEAR, parse_time
from stream.models import tape
from stream.models.parameters import rating_scale
from stream.numerics import layout
from tests.support.driver import START, match
from tests.support.models import KERNELS, columns_of, filter_model, spec_of, term

NOISE = 0.6
SEASON_DAYS = 200
CASES = {name: [kernel] for name, kernel in KERNELS.items()} | {
    "wiener from a date": [KERNELS["wiener"] | {"start": "2021-03-01"}],
    "affine from a date": [KERNELS["affine"] | {"start": "2025-03-01"}],
    "undying periodic": [{"type": "periodic", "sd": 0.7}],
    "sum of all": list(KERNELS.values()),
}


def covariance(kernel, one, other, born):
    """The textbook formula, at times in epoch seconds."""
    variance, apart = kernel["sd"] ** 2, abs(one - other) / YEAR
    origin = parse_time(kernel["start"]) if "start" in kernel else born
    scaled = apart / kernel.get("years", math.inf)
    match kernel["type"]:
        case "constant":
            return variance
        case "piecewise":
            jumps = [parse_time(jump) for jump in kernel["jumps"]]
            return variance * all((one < jump) == (other < jump) for jump in jumps)
        case "season":
            seasons = [(time - START) / DAY // SEASON_DAYS for time in (one, other)]
            return variance * kernel["carry"] ** abs(seasons[0] - seasons[1])
        case "wiener":
            return variance + kernel["drift"] ** 2 * (min(one, other) - origin) / YEAR
        case "affine":
            return variance + kernel["slope"] ** 2 * (one - origin) * (other - origin) / YEAR**2
        case "matern12":
            return variance * math.exp(-scaled)
        case "matern32":
            return variance * (1 + 3**0.5 * scaled) * math.exp(-(3**0.5) * scaled)
        case "matern52":
            return variance * (1 + 5**0.5 * scaled + 5 * scaled**2 / 3) * math.exp(-(5**0.5) * scaled)
        case "periodic":
            return variance * math.cos(2 * math.pi * apart / kernel.get("period", 1)) * math.exp(-scaled)


def regression(gram, noises, values, seen, at):
    weights = np.linalg.solve(gram[:seen, :seen] + np.diag(noises[:seen]), gram[:seen, at])
    return weights @ values[:seen], gram[at, at] - weights @ gram[:seen, at]


@pytest.mark.parametrize("name", CASES)
def test_the_filter_equals_dense_regression(name):
    """One team meets a new opponent each time, whose prior is then only more noise."""
    kernels, chance = CASES[name], np.random.default_rng(1)
    days = np.cumsum(chance.choice([0, 0.01, 3, 25, 90], 50)).tolist()
    margins = chance.normal(0.5, 1, 50).round(3)
    events = [
        match(f"{number:02}", day, "A", f"B{number}", (10 + margin, 10), season=str(day // SEASON_DAYS))
        for number, (day, margin) in enumerate(zip(days, margins.tolist(), strict=True))
    ]
    spec = spec_of(filter_model(term("skill", *kernels), likelihood="gaussian", noise=NOISE))
    beliefs, standings = tape.run(spec, columns_of(events, spec), fields=layout.BELIEF_SIZE, rounded=False)

    times = [event["time"] for event in events]
    gram = sum(np.array([[covariance(k, s, t, times[0]) for s in times] for t in times]) for k in kernels)
    opponents = np.array([sum(covariance(kernel, t, t, t) for kernel in kernels) for t in times])
    for index, time in enumerate(times):
        mean, variance = regression(gram, opponents + NOISE**2, margins, times.index(time), index)
        assert beliefs[index, layout.GAP] == pytest.approx(mean, abs=1e-9)
        assert beliefs[index, layout.GAP_VARIANCE] == pytest.approx(variance + opponents[index], abs=1e-9)
    mean, variance = regression(gram, opponents + NOISE**2, margins, len(times), -1)
    scale = rating_scale(spec)
    assert standings[0, :2] == pytest.approx((1500 + scale * mean, scale * variance**0.5), abs=0.006)


def test_shared_terms_are_a_bayesian_linear_regression():
    chance = np.random.default_rng(2)
    features = np.c_[chance.random(80) < 0.7, chance.normal(0, 2, 80).round(2)]
    margins = (features @ (0.8, -0.3) + chance.normal(0, NOISE, 80)).round(3)
    events = [
        match(f"{day:02}", day, score=(10 + margin, 10), neutral=not at_home, wind=wind)
        for day, (at_home, wind, margin) in enumerate(np.c_[features, margins].tolist())
    ]
    model = filter_model(
        term("skill", {"type": "constant", "sd": 0}),
        term("home", KERNELS["constant"], per="league", feature="home", mean=0.2),
        term("wind", KERNELS["constant"], per="league", field="wind"),
        likelihood="gaussian",
        noise=NOISE,
    )
    spec = spec_of(model)
    gaps = tape.run(spec, columns_of(events, spec), fields=layout.BELIEF_SIZE).beliefs[:, layout.GAP]
    prior, gram = 0.2 * features[:, 0], 0.7**2 * features @ features.T
    expected = [regression(gram, np.full(80, NOISE**2), margins - prior, seen, seen)[0] for seen in range(80)]
    np.testing.assert_allclose(gaps, prior + expected, atol=1e-9)
