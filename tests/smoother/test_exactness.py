"""Cases with a known answer: a dense Gaussian-process regression, or the filter itself."""

import numpy as np
import pytest

from stream.analysis.history import Settings, fit
from stream.events.inputs import members
from stream.events.times import YEAR
from stream.models import tape
from stream.models.parameters import rating_scale
from tests.support.driver import match
from tests.support.models import (
    EVERY_OPTION,
    KERNELS,
    LIKELIHOODS,
    columns_of,
    decoded,
    filter_model,
    spec_of,
    term,
    varied_events,
)

TIGHT = Settings(tolerance=1e-5)


def dense_regression(matches, team):
    """The team's mean skill at each of its matches, with every process written out as a covariance."""
    years = np.array([game.time for game in matches]) / YEAR
    lag = np.abs(years[:, None] - years)
    at_home, clay = np.array([(not m.neutral, (m.context or {}).get("surface") == "clay") for m in matches]).T
    total, skills = np.outer(at_home, at_home) * 0.3**2 + np.eye(len(matches)), {}
    for name in {name for game in matches for name in game.teams}:
        weights = np.array([members(m.home).get(name, 0) - members(m.away).get(name, 0) for m in matches])
        changes, last = np.zeros(len(matches)), None
        for index in np.flatnonzero(weights):
            changes[index:] += None not in (last, matches[index].season) and last != matches[index].season
            last = matches[index].season or last
        skill = 0.7**2 * (0.6 ** np.abs(changes[:, None] - changes) + np.exp(-lag / 0.8))
        total += np.outer(weights, weights) * (skill + np.outer(clay, clay) * 0.4**2)
        skills[name] = (skill * weights)[weights != 0]
    duels = [(m.home, m.away) if len(m.teams) == 2 else () for m in matches]
    total += 0.5**2 * np.array([[bool(a) * ((a == b) - (a == b[::-1])) for a in duels] for b in duels])
    margins = np.array([game.home_score - game.away_score for game in matches]) - 0.2 * at_home
    return skills[team] @ np.linalg.solve(total, margins)


@pytest.mark.parametrize("method", ["ep", "cvi"])
def test_gaussian_means_are_those_of_a_dense_regression(method):
    spec = spec_of(
        filter_model(
            term("skill", KERNELS["season"], KERNELS["matern12"]),
            term("clay", {"type": "constant", "sd": 0.4}, field="surface", values=["clay"]),
            term("rivalry", {"type": "constant", "sd": 0.5}, per="pair"),
            term("home", {"type": "constant", "sd": 0.3}, per="league", feature="home", mean=0.2),
            likelihood="gaussian",
        )
    )
    plain = [e for e in varied_events(120) if not {"finish", "winner", "away_rating"} & e.keys()]
    matches = [game for game in decoded(plain, spec.fields) if game.rated]
    history = fit(spec, matches, Settings(method=method, tolerance=1e-5))
    for team in ("b", "t1"):
        ratings, _ = history.curve(team, history.match_times(team))
        assert (ratings - 1500) / rating_scale(spec) == pytest.approx(
            dense_regression(matches, team), abs=1e-6
        )


def assert_ends_as_the_filter_does(spec, events, team):
    columns = columns_of(events, spec)
    filtered = tape.run(spec, columns).standings[columns.team_names.index(team)]
    (row,) = (row for row in fit(spec, columns, TIGHT).table() if row.team == team)
    assert (row.rating, row.sd, row.matches) == pytest.approx(tuple(filtered[:3]), abs=0.011)


def test_a_team_that_meets_only_strangers_ends_where_the_filter_leaves_it():
    """No later result says anything of an earlier opponent, so one pass is exact, with all its shifts."""
    model = filter_model(
        term("skill", KERNELS["wiener"], KERNELS["matern32"], mean=0.3),
        likelihood="gaussian",
        newcomers=EVERY_OPTION["newcomers"],
        practice=EVERY_OPTION["practice"],
    )
    events = [match(f"m{day:03}", day, "hub", f"t{day}", (day % 4, day % 3)) for day in range(0, 400, 25)]
    events[7]["home_rating"] = 1800
    assert_ends_as_the_filter_does(spec_of(model), events, "hub")


@pytest.mark.parametrize("likelihood", LIKELIHOODS)
@pytest.mark.parametrize(
    "result",
    [
        {},
        {"home_score": None, "away_score": None, "winner": "draw"},
        {"finish": "retired", "winner": "away"},
        {"surface": "grass"},
    ],
)
def test_one_result_teaches_what_it_teaches_the_filter(likelihood, result):
    options = ("retired_weight", "draw_margin", "occasions", "margin_cap", "winner_bonus", "surprise_cap")
    # Two scores are observed one after the other in the filter, which matters less under a narrow prior.
    skill = term("skill", {"type": "constant", "sd": 0.02 if likelihood == "poisson" and not result else 0.5})
    model = filter_model(skill, likelihood=likelihood, **{key: EVERY_OPTION[key] for key in options})
    if likelihood == "poisson" and "surface" in result:
        result = result | {"home_score": None, "away_score": None, "winner": "home"}
    assert_ends_as_the_filter_does(spec_of(model), [match("m", 0, "a", "b", (3, 1)) | result], "a")


def test_odds_and_totals_count_as_they_do_in_the_filter():
    narrow = {"type": "constant", "sd": 0.02}
    model = filter_model(
        term("skill", narrow),
        term("pace", narrow, affects="pace", mean=1),
        likelihood="gaussian",
        total_noise=1.5,
        odds={"scale": 0.5, "noise": 0.3},
    )
    events = [match("m", 0, "a", "b", (30, 1), odds_home=1.2, odds_away=9)]
    assert_ends_as_the_filter_does(spec_of(model), events, "a")
    what_if = fit(spec_of(model), decoded(events), TIGHT).view.forecast("a", "b")
    assert what_if.expected_home_score + what_if.expected_away_score == pytest.approx(2.01, abs=0.011)
