"""Interpreted and compiled code give the same bits, and no model or match within the limits breaks either."""

import random

import numpy as np
import pytest

from stream.events import limits
from stream.models import tape
from stream.models.parameters import pack
from stream.numerics import layout, rating
from tests.support.driver import match
from tests.support.models import (
    EVERY_ELO_OPTION,
    EVERY_OPTION,
    KERNELS,
    LIKELIHOODS,
    MODELS,
    columns_of,
    spec_of,
    term,
    varied_events,
)


def run(function, spec, matches):
    models = pack(spec)
    slots, size = tape.new_slots(models, matches)
    rows, states = tape.write(spec, matches, slots), np.zeros(size)
    beliefs = np.zeros((len(matches), layout.BELIEF_SIZE))
    standings = np.zeros((4 * len(matches), layout.STANDING_SIZE))
    function(models, np.zeros(6, layout.PARTICIPANT), states, rows, beliefs, standings, np.zeros(0), True)
    return states, beliefs, standings


def assert_sound(model, events, interpret):
    spec = spec_of(model)
    matches = columns_of(events, spec)
    states, beliefs, standings = compiled = run(rating.run.compiled, spec, matches)
    assert np.isfinite(states).all()
    assert np.isfinite(standings[:, 0]).all()
    assert np.isfinite(np.delete(beliefs, [layout.EXPECTED_HOME, layout.EXPECTED_AWAY], axis=1)).all()
    assert (beliefs[:, [layout.P_HOME, layout.P_AWAY]] > 0).all()
    assert (beliefs[:, layout.P_DRAW] >= 0).all()
    np.testing.assert_allclose(beliefs[:, :3].sum(axis=1), 1, atol=1e-12)
    if not interpret:
        return
    with np.errstate(all="ignore"):
        interpreted = run(rating.run.interpreted, spec, matches)
    for one, other in zip(compiled, interpreted, strict=True):
        np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("name", MODELS)
def test_on_ordinary_matches(name):
    assert_sound(MODELS[name], varied_events(60), interpret=True)


SIZES = (1e-6, 0.01, 1.0, 300.0, 1e6)
SIZE_KEYS = {
    *("sd", "drift", "slope", "years", "period", "days", "mean", "noise", "total_noise", "scale", "gain"),
    *("margin_cap", "winner_bonus", "surprise_cap", "draw_margin", "draw_prior", "sharpness", "sharpening"),
    *("offset", "prior", "doubt", "matches", "ageing", "k", "home_k", "autocorrelation"),
}
SCORES = (0, 1, 0.001, 150, limits.MAX_SCORE)
EXTRAS = (
    {},
    {"home_score": None, "away_score": None, "winner": "draw"},
    {"home_score": None, "away_score": None, "winner": "away"},
    {"home_rating": limits.MAX_RATING, "away_rating": -limits.MAX_RATING},
    {"odds_home": 1.001, "odds_away": limits.MAX_ODDS},
    {"altitude": limits.MAX_CONTEXT_VALUE, "surface": "clay"},
    {"home": {"A": limits.MAX_WEIGHT, "D": 1e-6}, "away": {"B": limits.MAX_WEIGHT, "C": 1}},
)


def distorted(chance, value, key=None):
    if isinstance(value, dict):
        return {key: distorted(chance, inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [distorted(chance, inner) for inner in value]
    return chance.choice(SIZES) if key in SIZE_KEYS and chance.random() < 0.4 else value


def extreme_model(chance):
    likelihood = chance.choice([*LIKELIHOODS, "elo"])
    if likelihood == "elo":
        return distorted(chance, EVERY_ELO_OPTION | {"k": 20})
    skill = term("skill", chance.choice(list(KERNELS.values())))
    others = [other for other in EVERY_OPTION["terms"][1:] if chance.random() < 0.5]
    model = EVERY_OPTION | {"likelihood": likelihood, "terms": [skill, *others], "noise": 1.0}
    dropped = {key for key in ("surprise_cap", "margin_cap", "odds", "newcomers") if chance.random() < 0.5}
    dropped |= set() if likelihood == "gaussian" else {"total_noise"}
    return distorted(chance, {key: value for key, value in model.items() if key not in dropped})


def extreme_events(chance, count):
    days = sorted(chance.choices([-370_000, 0, 1e-5, 200, 350_000], k=count))
    return [
        match(f"m{number:04}", day, *chance.sample("ABC", 2), chance.choices(SCORES, k=2))
        | chance.choice(EXTRAS)
        for number, day in enumerate(days)
    ]


def test_at_the_limits():
    for seed in range(100):
        chance = random.Random(seed)
        assert_sound(extreme_model(chance), extreme_events(chance, 10), interpret=True)
        assert_sound(extreme_model(chance), extreme_events(chance, 300), interpret=False)
