import json
import math
from pathlib import Path

import numpy as np
import pytest

from stream.analysis import simulated
from stream.analysis.backtest import backtest
from stream.analysis.tuning import TuneOptions, tune
from stream.analysis.tuning.writing import to_toml
from stream.events.errors import SkillstreamError
from stream.models import config
from tests.support.driver import match
from tests.support.models import MODELS, filter_model, frame_of, term

SURFACES = ("clay", "grass")


def duels(count, drift=0.0, surface_sd=0.0, scored=True):
    """Twenty players meet a match a day. The margin is their skills' gap plus noise with an sd of 10."""
    chance = np.random.default_rng(0)
    skills, by_surface = chance.normal(0, 6, 20), chance.normal(0, surface_sd, (2, 20))
    for day in range(count):
        skills += chance.normal(0, drift / 365**0.5, 20)
        (home, away), surface = chance.choice(20, 2, replace=False).tolist(), day % 2
        ready = skills + by_surface[surface]
        margin = float(ready[home] - ready[away] + chance.normal(0, 10))
        event = match(f"{day:05}", day - count, home, away, neutral=True, ground=SURFACES[surface])
        yield event | (
            {"home_score": 200 + margin, "away_score": 200}
            if scored
            else {"winner": "home" if margin > 0 else "away"}
        )


def test_fitting_finds_the_numbers_that_made_the_matches():
    start = filter_model(
        term("skill", {"type": "wiener", "sd": 3, "drift": 0.8}), likelihood="gaussian", noise=20
    )
    tuned = tune(frame_of(duels(6000, drift=3)), config.from_dict({"model": start}))
    (fit,) = tuned.fits
    assert fit.values["noise"] == pytest.approx(10, rel=0.05)
    assert fit.values["skill.1.drift"] == pytest.approx(3, rel=0.25)
    assert fit.log_loss_after < fit.log_loss_before - 0.02


def test_nothing_from_the_last_date_on_is_used():
    events = list(duels(400))
    changed = events[:300] + [event | {"home_score": 0} for event in events[300:]]
    options = TuneOptions(until=events[300]["time"])
    one, other = (tune(frame_of(e), config.load("elo"), options) for e in (events, changed))
    assert one == other
    assert one.fits[0].matches == 300


@pytest.mark.parametrize("choose", [False, True])
def test_small_files_are_not_overfitted(choose):
    start, gains = config.load("generic" if choose else "football"), []
    for seed in range(3):
        frame = frame_of(simulated.results(1500, seed=seed))
        until = frame["time"][120]
        tuned = tune(frame, start, TuneOptions(until=until, choose=choose)).config
        report = backtest(frame, {"start": start, "tuned": tuned}, since=until).report
        gains.append(report.comparisons[0].difference.log_loss)
    assert np.mean(gains) > -0.003


def test_a_search_picks_poisson_for_goals():
    model = tune(frame_of(simulated.results(2500)), config.load(), TuneOptions(choose=True)).config.model
    assert model.likelihood == "poisson"


def test_the_command_finds_skills_by_context_in_a_sport_without_scores(run, feed):
    path = feed(duels(2500, surface_sd=8, scored=False))
    text = run("tune", path, "--context", "ground", "--out", "duels.toml")
    model = config.load(path="duels.toml").model
    assert "skill by ground.1.sd" in text
    assert model.likelihood in ("probit", "logit")
    assert model.draw_margin == 0
    assert not {"home advantage", "head to head"} & {term.name for term in model.terms}
    report = json.loads(run("backtest", path, "--config", "duels.toml", "--preset", "generic", "--json"))
    assert report["comparisons"][0]["difference"]["high"] < 0


def test_the_rest_of_a_configuration_is_kept(run, feed):
    Path("in.toml").write_text(
        'preset = "elo"\njournal_size = 77\n[leagues]\nleague-1 = "football"\nnba = "basketball"'
    )
    path = feed(simulated.results(600, leagues=2))
    fits = json.loads(run("tune", path, "--config", "in.toml", "--out", "out.toml", "--json"))
    given, tuned = config.load(path="in.toml"), config.load(path="out.toml")
    assert [fit["leagues"] for fit in fits] == [["league-0"], ["league-1"]]
    assert (tuned.journal_size, tuned.leagues["nba"]) == (77, given.leagues["nba"])
    assert tuned.model.k == fits[0]["values"]["k"] != given.model.k
    assert tuned.leagues["league-1"].odds == given.leagues["league-1"].odds  # No match had odds.
    assert tuned.leagues["league-1"].sport == "football"


def test_only_and_keep_select_numbers():
    options = TuneOptions(only=("strength.*",), keep=("*.years",))
    (fit,) = tune(frame_of(simulated.results(300)), config.load("football"), options).fits
    assert list(fit.values) == ["strength.1.sd", "strength.2.sd", "strength.3.sd"]
    assert math.isfinite(fit.log_loss_after)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_is_written_as_it_is_read(name, tmp_path):
    model = MODELS[name] | {"sport": {"like": "football", "minutes": 20}}
    settings = config.from_dict({"model": model, "leagues": {'a "b".c': "elo"}, "fixture_days": 5})
    (tmp_path / "model.toml").write_text(to_toml(settings))
    assert config.load(path=tmp_path / "model.toml") == settings


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--until", "2000-01-01"], "no results to fit in the period"),
        (["--until", "2023-11-16"], "all the results have one time"),
        (["--preset", "elo", "--only", "kay"], "matches none of the model's numbers, which are: k,"),
        (["--context", "weather"], "no match has the field 'weather'"),
        (["--context", "winner"], "one of the event's own fields"),
    ],
)
def test_mistakes_are_named(run, feed, arguments, problem):
    path = feed(match(number, number // 2, score=(1, 0)) for number in range(4))
    with pytest.raises(SkillstreamError, match=problem):
        run("tune", path, "--out", "out.toml", *arguments)
    assert not Path("out.toml").exists()
