"""The same seeded problems through kickscore, in its units: years, and skill rather than Elo points."""

import math

import kickscore
import numpy as np
import pytest
from kickscore import kernel as kernels
from kickscore import observation as observations
from scipy import integrate, special, stats

from stream.analysis.history import Settings, fit
from stream.events.times import DAY, YEAR
from stream.models.columns import from_arrays
from stream.models.parameters import rating_scale
from stream.numerics import layout
from tests.support.models import filter_model, spec_of, term

TEAMS, MATCHES, DRAW_MARGIN, NOISE, LOG_RATE = 4, 24, 0.3, 1.5, 0.2
TIMES = np.linspace(0.1, 4, 9)
SINCE = {"start": "1970-01-01"}
KERNELS = {
    "constant": ([{"type": "constant", "sd": 0.5}], kernels.Constant(0.25)),
    "piecewise": (
        [{"type": "piecewise", "sd": 0.5, "jumps": ["1971-01-01", "1972-01-01"]}],
        kernels.PiecewiseConstant(0.25, np.array([364.9, 729.9]) * DAY / YEAR),
    ),
    "wiener": ([{"type": "wiener", "sd": 0.3, "drift": 0.4, **SINCE}], kernels.Wiener(0.16, 0, 0.09)),
    "affine": ([{"type": "affine", "sd": 0.5, "slope": 0.2, **SINCE}], kernels.Affine(0.25, 0.04, 0)),
    "matern12": ([{"type": "matern12", "sd": 0.5, "years": 0.8}], kernels.Exponential(0.25, 0.8)),
    "matern32": ([{"type": "matern32", "sd": 0.5, "years": 0.8}], kernels.Matern32(0.25, 0.8)),
    "matern52": ([{"type": "matern52", "sd": 0.5, "years": 0.8}], kernels.Matern52(0.25, 0.8)),
}
KERNELS["sum"] = (
    KERNELS["wiener"][0] + KERNELS["matern32"][0],
    KERNELS["wiener"][1] + KERNELS["matern32"][1],
)
LIKELIHOODS = ("probit", "probit-draws", "logit", "logit-draws", "gaussian", "poisson", "skellam")
NODES, WEIGHTS = special.roots_hermitenorm(120)


class Periodic(kernels.PeriodicExponential):
    """kickscore's own periodic kernel is another function, with no state-space form."""

    def k_mat(self, ts1, ts2=None):
        lag = self.distances(ts1, ts1 if ts2 is None else ts2)
        return self.var * np.exp(-lag / self.lscale) * np.cos(2 * math.pi * lag / self.period)


def integrated_logit(mean, variance):
    chances = WEIGHTS * special.expit(mean + math.sqrt(variance) * NODES) / WEIGHTS.sum()
    first, second = (chances @ NODES**power / chances.sum() for power in (1, 2))
    return math.log(chances.sum()), first / math.sqrt(variance), (second - first**2 - 1) / variance


def expected_gaussian(self, mean, variance):
    values = (
        WEIGHTS * -0.5 * (self._diff - mean - math.sqrt(variance) * NODES) ** 2 / self._var / WEIGHTS.sum()
    )
    constant = -0.5 * math.log(2 * math.pi * self._var)
    return (
        constant + values.sum(),
        values @ NODES / math.sqrt(variance),
        values @ (NODES**2 - 1) / variance / 2,
    )


@pytest.fixture
def mended(monkeypatch):
    """kickscore only approximates the logit's moments, and has no variational Gaussian: integrate both."""
    monkeypatch.setattr(
        observations.LogitWinObservation,
        "match_moments",
        lambda self, mean, variance: integrated_logit(mean - self._margin, variance),
    )
    monkeypatch.setattr(observations.GaussianObservation, "cvi_expectations", expected_gaussian)


def problem(likelihood, seed):
    """Years, teams, scores and outcomes; some matches share a day."""
    random = np.random.default_rng(seed)
    years = np.sort(30 * random.integers(3, 40, MATCHES)) * DAY / YEAR
    home = random.integers(0, TEAMS, MATCHES)
    away = (home + random.integers(1, TEAMS, MATCHES)) % TEAMS
    scores = random.poisson(1.4 * np.exp(np.outer([1, -1], home - away) / 6))
    if likelihood in ("probit", "logit"):
        scores[0] += scores[0] == scores[1]
    return years, home, away, scores, np.sign(scores[0] - scores[1])


def ours(likelihood, own_kernels, method, matches):
    years, home, away, scores, outcomes = matches
    name, _, draws = likelihood.partition("-")
    # kickscore's Skellam takes a fixed rate, and its Poisson a base rate as one more item.
    shared = {"feature": "home"}
    if name in ("poisson", "skellam"):
        shared = {"affects": "pace", "mean": LOG_RATE * (name == "skellam")}
    spec = spec_of(
        filter_model(
            term("skill", *own_kernels),
            term("shared", {"type": "constant", "sd": 0.4}, per="league", **shared),
            likelihood=name,
            draw_margin=DRAW_MARGIN if draws else 0,
            noise=NOISE if name == "gaussian" else 1,
        )
    )
    columns = from_arrays(years * YEAR, home, away, outcomes, scores=tuple(scores))
    return fit(spec, columns, Settings(method=method, tolerance=1e-5)), rating_scale(spec)


def theirs(likelihood, kernel, method, matches, fitter="recursive"):
    name, _, draws = likelihood.partition("-")
    model = {
        "gaussian": lambda: kickscore.DifferenceModel(NOISE**2),
        "poisson": kickscore.CountModel,
        "skellam": lambda: kickscore.CountDiffModel(LOG_RATE),
    }.get(name, lambda: kickscore.TernaryModel(DRAW_MARGIN if draws else 0, name))()
    for team in range(TEAMS):
        model.add_item(team, kernel, fitter)
    model.add_item("shared", kernels.Constant(0.16), fitter)
    years, home, away, scores, outcomes = (array.T.tolist() for array in matches)
    for year, host, guest, (scored, conceded), outcome in zip(
        years, home, away, scores, outcomes, strict=True
    ):
        if name == "poisson":
            model.observe([host, "shared"], [guest], scored, t=year)
            model.observe([guest, "shared"], [host], conceded, t=year)
        elif name in ("gaussian", "skellam"):
            model.observe(
                [host] if name == "skellam" else [host, "shared"], [guest], scored - conceded, t=year
            )
        else:
            sides = ([host, "shared"], [guest])
            model.observe(*(sides[::-1] if outcome < 0 else sides), t=year, tie=outcome == 0)
    assert model.fit("ep" if method == "ep" else "kl", lr=0.7, tol=1e-7, max_iter=2000)
    return model


def distance(history, scale, model):
    """The largest difference in a mean, a variance or the log marginal likelihood."""
    assert history.convergence.converged
    differences = [history.log_marginal_likelihood - model.log_likelihood]
    for team in range(TEAMS):
        ratings, sds = history.curve(str(team), TIMES * YEAR)
        means, variances = model.item[team].predict(TIMES)
        differences += [*((ratings - 1500) / scale - means), *((sds / scale) ** 2 - variances)]
    return np.abs(differences).max()


@pytest.mark.parametrize("method", ["ep", "cvi"])
@pytest.mark.parametrize("likelihood", LIKELIHOODS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_means_variances_and_marginal_likelihood_agree(mended, kernel, likelihood, method):
    matches = problem(likelihood, seed=list(KERNELS).index(kernel))
    own, peer = KERNELS[kernel]
    assert distance(*ours(likelihood, own, method, matches), theirs(likelihood, peer, method, matches)) < 1e-4


def test_the_periodic_kernel_agrees_with_the_dense_fitter():
    matches = problem("probit", seed=0)
    own = [{"type": "periodic", "sd": 0.5, "period": 0.9, "years": 3}]
    model = theirs("probit", Periodic(0.25, 3, 0.9), "ep", matches, "batch")
    assert distance(*ours("probit", own, "ep", matches), model) < 1e-4


def test_forecasts_agree():
    matches, (own, peer) = problem("probit-draws", seed=0), KERNELS["sum"]
    history, _ = ours("probit-draws", own, "ep", matches)
    model = theirs("probit-draws", peer, "ep", matches)
    beliefs = history.forecast(from_arrays([4 * YEAR] * 2, [0, 3], [2, 1], [1, np.nan]))
    expected = [model.probabilities([home, "shared"], [away], t=4) for home, away in ((0, 2), (3, 1))]
    assert beliefs[:, : layout.P_AWAY + 1] == pytest.approx(np.array(expected), abs=1e-5)


def test_integration_sides_with_us_on_one_logit_result():
    """With one result, expectation propagation is exact, so the whole answer is one integral."""
    spec = spec_of(
        filter_model(term("skill", {"type": "constant", "sd": 1}), likelihood="logit", draw_margin=3)
    )
    history = fit(spec, from_arrays([0], [0], [1], [1]), Settings(tolerance=1e-6))
    model = kickscore.TernaryModel(3, "logit")
    for team in (0, 1):
        model.add_item(team, kernels.Constant(1.0))
    model.observe([0], [1], t=0)
    assert model.fit()

    evidence, moment = (
        integrate.quad(lambda x, n=n: x**n * stats.norm.pdf(x, 0, 2**0.5) * special.expit(x - 3), -20, 20)[0]
        for n in (0, 1)
    )
    exact = np.array([math.log(evidence), moment / evidence / 2])
    found = [history.log_marginal_likelihood, (history.curve("0", [0])[0][0] - 1500) / rating_scale(spec)]
    assert np.abs(found - exact).max() < 1e-6
    assert np.abs([model.log_likelihood, model.item[0].scores[1][0]] - exact).max() > 1e-4
