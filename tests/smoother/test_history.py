import random
from datetime import date

import numpy as np
import polars as pl
import pytest

from stream.analysis import simulated
from stream.analysis.history import Settings, fit, fit_leagues
from stream.events.errors import SkillstreamError
from stream.events.times import DAY, parse_time
from stream.files.reading import read_matches
from stream.files.source import Source
from stream.models import config, tape
from stream.models.columns import from_arrays
from stream.models.spec import Filter
from stream.numerics import layout
from tests.support.driver import match
from tests.support.models import MODELS, decoded, filter_model, frame_of, spec_of, term, varied_events

GENERIC = config.load("generic").model
FILTERS = [name for name in config.preset_names() if isinstance(config.load(name).model, Filter)]


def numbers(history):
    return history.log_marginal_likelihood, history.convergence, history.curves().rows()


@pytest.fixture(scope="module")
def league():
    return decoded(simulated.results(6000, teams=40))


@pytest.fixture(scope="module")
def history():
    days = [(0, "a", "b"), (10, "a", "c"), (10, "b", "d"), (900, "a", "b"), (1000, "e", "a")]
    return fit(GENERIC, decoded([match(f"m{n}", *game, (2, 0)) for n, game in enumerate(days)]))


@pytest.mark.parametrize("method", ["ep", "cvi"])
@pytest.mark.parametrize("name", [*FILTERS, "every-option"])
def test_every_preset_smooths_a_varied_league_in_any_form(name, method):
    spec, events, settings = spec_of(MODELS[name]), varied_events(150), Settings(method=method)
    history = fit(spec, frame_of(events[:130], spec.fields).reverse(), settings)
    assert history.convergence.converged
    curves = history.curves()
    assert curves["rating"].is_between(-4000, 7000).all() and (curves["sd"] > 0).all()

    listed = fit(spec, random.Random(0).sample(decoded(events[:130], spec.fields), 130), settings)
    assert listed.log_marginal_likelihood == pytest.approx(history.log_marginal_likelihood, abs=1e-3)
    chances = history.forecast(frame_of(events[130:], spec.fields))[:, : layout.P_AWAY + 1]
    assert chances.sum(axis=1) == pytest.approx(1) and (chances >= 0).all()
    assert listed.forecast(decoded(events[130:], spec.fields))[:, :3] == pytest.approx(chances, abs=1e-3)


def test_threads_change_no_bit(league):
    one, *others = (numbers(fit(GENERIC, league, Settings(threads=threads))) for threads in (1, 2, 5))
    assert others == [one, one]


@pytest.mark.parametrize("preset", ["generic", "football"])
def test_a_converged_fit_is_within_a_point_of_the_limit(league, preset):
    spec = config.load(preset).model
    usual, limit = (fit(spec, league[:2000], Settings(tolerance=tolerance)) for tolerance in (0.1, 1e-4))
    assert usual.convergence.converged and limit.convergence.converged
    assert (usual.curves()["rating"] - limit.curves()["rating"]).abs().max() < 1


def test_a_fit_that_is_cut_short_says_so(league):
    changes = []
    convergence = fit(GENERIC, league, Settings(max_iterations=6), changes.append).convergence
    assert (convergence.converged, convergence.iterations, convergence.change) == (False, 6, changes[5])
    assert convergence.change > convergence.tolerance and "did not converge in 6" in convergence.summary


def test_heavy_damping_is_not_mistaken_for_convergence(league):
    assert not fit(GENERIC, league, Settings(damping=0.999999, max_iterations=3)).convergence.converged


@pytest.mark.parametrize("method", ["ep", "cvi"])
@pytest.mark.parametrize("likelihood", ["probit", "poisson"])
def test_players_who_always_play_together_settle(likelihood, method):
    spec = spec_of(filter_model(term("skill", {"type": "constant", "sd": 1}), likelihood=likelihood))
    sides, chance = [[f"{side}{n}" for n in range(11)] for side in "abc"], random.Random(1)
    events = [match(f"m{n}", n, *chance.sample(sides, 2), (n % 3 * 2, 1)) for n in range(90)]
    history = fit(spec, decoded(events, spec.fields), Settings(method=method))
    assert history.convergence.converged
    assert len({round(row.rating) for row in history.table() if row.team in sides[0]}) == 1


@pytest.mark.parametrize("method", ["ep", "cvi"])
def test_an_unbeaten_team_settles(method):
    spec = config.load("esports").model
    wins = decoded([match(f"m{day:03}", day, "a", "b", (2, 0)) for day in range(200)], spec.fields)
    convergence = fit(spec, wins, Settings(method=method)).convergence
    assert convergence.converged and convergence.iterations < 100


def test_a_stream_of_weak_newcomers_leaves_each_era_at_the_filters_level():
    skill = term("skill", {"type": "wiener", "sd": 0.5, "drift": 0.1})
    spec, random = spec_of(filter_model(skill, newcomers={"offset": -0.5})), np.random.default_rng(0)
    days = np.arange(8000)
    home = random.integers(0, 10 + days // 40)
    away = (home + random.integers(1, 10 + days // 40)) % (10 + days // 40)
    outcomes = np.sign((away - home) / 30 + random.normal(size=len(days)))
    history = fit(spec, from_arrays(days * DAY, home, away, outcomes))
    for end in (1000, 8000):
        live = tape.run(spec, from_arrays(days[:end] * DAY, home[:end], away[:end], outcomes[:end])).standings
        smoothed = [row.rating for row in history.table(end * DAY)]
        assert np.mean(smoothed) == pytest.approx(live[live[:, 2] > 0, 0].mean(), abs=60)


def test_later_results_revise_earlier_ratings():
    start = [match("m0", 0, "a", "b", (1, 1), neutral=True)]
    wins = [match(f"m{day}", day, "a", f"t{day}", (3, 0), neutral=True) for day in range(1, 9)]
    before, after = (fit(GENERIC, decoded(events)) for events in (start, start + wins))
    when = before.match_times("a")
    assert after.curve("a", when)[0] > after.curve("b", when)[0] > before.curve("b", when)[0] + 10
    assert after.curve("a", when)[1] < before.curve("a", when)[1]


def test_forecasts_neither_read_results_nor_change_anything(history):
    wins, losses = (
        [match(f"n{n}", 1001 + n, "a", "new", score) for n in range(3)] for score in ((5, 0), (0, 5))
    )
    before = numbers(history), history.teams
    expected = history.forecast(decoded(wins))
    np.testing.assert_array_equal(history.forecast(frame_of(losses)), expected)
    assert (numbers(history), history.teams) == before


def test_the_table_is_as_of_its_date(history):
    first, last = history.span("a")
    table = history.table(first + 10 * DAY)
    assert {row.team: row.matches for row in table} == {"a": 2, "b": 2, "c": 1, "d": 1}
    assert [row.rating for row in table] == sorted((row.rating for row in table), reverse=True)
    assert table[0].rating == pytest.approx(history.curve(table[0].team, [first + 10 * DAY])[0][0], abs=0.005)
    assert history.table(first - 1) == [] and history.table() == history.table(last)
    assert {row.team for row in history.table(idle_days=365)} == {"a", "b", "e"}


def test_a_curve_takes_times_in_any_order_and_spelling(history):
    ratings, sds = history.curve(
        "a", ["2030-01-01", date(2024, 6, 1), parse_time("2030-01-01"), "1900-01-01"]
    )
    assert ratings[0] == ratings[2] and sds[1] < sds[0] and np.isfinite(sds[3])
    assert history.curve("a", np.array(["2024-06-01"], "datetime64[D]"))[0] == pytest.approx(ratings[1])
    assert len(history.curve("a", [])[0]) == 0


def test_stepped_curves_line_up_within_each_teams_span(history):
    first, _ = history.span("a")
    curves = history.curves(["b", "c", "a"], start=first + 5 * DAY, step_days=450)
    days = [(team, (time - first) / DAY) for team, time in curves.select("team", "time").rows()]
    assert days == [("b", 5), ("b", 455), ("a", 5), ("a", 455), ("a", 905)]


def test_no_results_leave_the_prior():
    fixture = [match("m", 0, "a", "b", (0, 0)) | {"status": "postponed"}]
    for matches in ([], frame_of([]), frame_of(fixture), from_arrays([], [], [], [])):
        history = fit(GENERIC, matches)
        assert (history.teams, history.table(), history.log_marginal_likelihood) == ([], [], 0)
        assert history.convergence.converged and history.curves().is_empty()
        assert history.forecast(decoded(fixture))[0, :3].sum() == pytest.approx(1)


def test_each_league_has_its_own_history_and_model():
    settings = config.from_dict({"leagues": {"y": "esports"}})
    frame = frame_of(varied_events(60, leagues=("x", "y")))
    histories = fit_leagues(settings, frame)
    assert numbers(histories["y"]) == numbers(fit(settings.model_for("y"), frame.filter(league="y")))
    with pytest.raises(SkillstreamError, match="one league"):
        fit(GENERIC, frame)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda _: fit(config.load("elo").model, []), "Elo has no uncertainty"),
        (lambda _: Settings(damping=1), "damping"),
        (lambda _: Settings(tolerance=float("nan")), "tolerance"),
        (lambda _: Settings(threads=0), "threads"),
        (lambda history: history.curve("z", [0]), "no result for a team 'z'"),
        (lambda history: history.curve("a", "2024-01-01"), "list of times"),
        (lambda history: history.curves(step_days=0), "step"),
        (lambda history: history.curves(step_days=2e-5), "more than 10,000,000 points"),
        (
            lambda history: history.forecast(decoded([match("m", 5, "a", "b")])),
            "before its last result",
        ),
    ],
)
def test_mistakes_are_named(history, mistake, message):
    with pytest.raises(SkillstreamError, match=message):
        mistake(history)


@pytest.mark.parametrize(("name", "target"), [("wol", 0.526), ("hots", 0.481)])
def test_esports_forecasts_starcraft_as_well_as_kickscore(shared_data, name, target):
    settings = config.load("esports")
    frame = read_matches(Source([shared_data / f"{name}.csv.gz"]), settings)
    is_later = pl.col("time") >= parse_time("2015-01-02")
    beliefs = fit(settings.model, frame.filter(~is_later)).forecast(frame.filter(is_later))
    home_share = beliefs[:, layout.P_HOME] / (1 - beliefs[:, layout.P_DRAW])
    home_won = frame.filter(is_later)["winner"].eq("home").to_numpy()
    assert -np.log(np.where(home_won, home_share, 1 - home_share)).mean() <= target
