"""Season odds against exact enumeration, and which matches a season is made of."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from stream.analysis.season import SeasonOptions, season_odds
from stream.analysis.season.strengths import Strengths
from stream.events.errors import SkillstreamError
from stream.events.times import YEAR
from stream.models import config, doubt
from tests.support.driver import DAY, START, Driver, chances, match, of_type
from tests.support.models import KERNELS, filter_model, term

MANY = 200_000
CLOSE = 0.004  # Over three standard errors


def league(events, preset="football", **model):
    driver = Driver(None, model=model if "type" in model else {"preset": preset, **model})
    driver.send(*events)
    return driver


def odds(driver, **options):
    matches = [entry.match for entry in driver.processor.league("x").matches.values()]
    return season_odds(driver.processor.view("x"), matches, SeasonOptions(**{"seasons": 200} | options))


def by_team(result, field):
    return {row.team: getattr(row, field) for row in result.teams}


def latest_forecasts(driver):
    return {forecast["match_id"]: forecast for forecast in of_type("forecast", driver.outputs)}


def round_robin(teams, day=0, times=2, **fields):
    pairs = list(itertools.permutations(teams, 2) if times == 2 else itertools.combinations(teams, 2))
    return [match(f"{day}-{n}", day + n, *pair, (n % 3, 1), **fields) for n, pair in enumerate(pairs)]


def unplayed(events):
    return [{name: value for name, value in event.items() if "_score" not in name} for event in events]


def positions(results, teams, tie_breaks):
    """Each team's chance of each place, with the remaining ties drawn by lot."""

    def tally(team, among):
        scores = [(a, b) if team == home else (b, a) for home, away, a, b in results
                  if team in (home, away) and {home, away} <= among]  # fmt: skip
        return {
            "points": sum(3 if a > b else a == b for a, b in scores),
            "difference": sum(a - b for a, b in scores),
            "scored": sum(a for a, _ in scores),
            "wins": sum(a > b for a, b in scores),
        }

    keys = {team: [tally(team, set(teams))["points"]] for team in teams}
    for rule in tie_breaks:
        level = {team: {other for other in teams if keys[other] == keys[team]} for team in teams}
        for team in teams:
            own = tally(team, level[team] if rule == "head_to_head" else set(teams))
            keys[team] += [own["points"], own["difference"]] if rule == "head_to_head" else [own[rule]]
    places = np.zeros((len(teams), len(teams)))
    for row, team in zip(places, teams, strict=True):
        above, level = (
            sum(test(keys[team], key) for key in keys.values()) for test in (list.__lt__, list.__eq__)
        )
        row[above : above + level] = 1 / level
    return places


def scorelines(forecast):
    now = forecast.get("home_score", 0), forecast.get("away_score", 0)
    rates = forecast["expected_home_score"] - now[0], forecast["expected_away_score"] - now[1]
    grid = {
        (now[0] + a, now[1] + b): np.prod(stats.poisson.pmf((a, b), rates))
        for a in range(8)
        for b in range(8)
    }
    totals = Counter()
    for (a, b), chance in grid.items():
        totals[np.sign(b - a) + 1] += chance
    return {
        (a, b): p * chances(forecast)[np.sign(b - a) + 1] / totals[np.sign(b - a) + 1]
        for (a, b), p in grid.items()
    }


@pytest.mark.parametrize(
    "tie_breaks", [("difference", "scored", "head_to_head"), ("head_to_head", "difference"), ("wins",), ()]
)
def test_a_last_round_agrees_with_every_pair_of_scorelines(tie_breaks):
    played = [("A", "B", 1, 0), ("C", "D", 3, 0), ("B", "C", 2, 0), ("D", "A", 1, 1)]
    known = filter_model(
        term("skill", {"type": "constant", "sd": 1e-4}),
        term("home", {"type": "constant", "sd": 1e-4}, per="league", feature="home", mean=0.2),
        likelihood="poisson",
        draw_inflation=1.2,
        sport="football",
    )
    events = [match(n, n, home, away, score) for n, (home, away, *score) in enumerate(played)]
    live = match("live", 9, "D", "B", (1, 0), period=2, clock=600)
    driver = league([*events, match("last", 9, "C", "A"), live], **known)
    forecasts = latest_forecasts(driver)
    expected = sum(
        p * q * positions([*played, ("C", "A", *one), ("D", "B", *other)], "ABCD", tie_breaks)
        for (one, p), (other, q) in itertools.product(
            *(scorelines(forecasts[n]).items() for n in ("last", "live"))
        )
        if p * q > 1e-6
    )
    result = odds(driver, seasons=MANY, tie_breaks=tie_breaks, top=2, relegated=1)
    assert (result.played, result.remaining, result.added) == (4, 2, 0)
    for row in result.teams:
        exact = expected["ABCD".index(row.team)]
        assert row.positions == pytest.approx(exact, abs=CLOSE)
        assert (row.p_title, row.p_top, row.p_relegation) == pytest.approx(
            (exact[0], sum(exact[:2]), exact[3]), abs=CLOSE
        )


def test_uncertain_ratings_agree_with_integration_over_them():
    played = [("A", "B", 1, 0), ("B", "C", 1, 0)]
    coming = [("A", "C"), ("C", "A"), ("B", "A"), ("C", "B"), ("C", "A"), ("B", "C")]
    events = [match(n, n, home, away, score) for n, (home, away, *score) in enumerate(played)]
    events += [match(f"f{n}", 5 + n, *pair) for n, pair in enumerate(coming)]
    driver = league(
        events, **filter_model(term("skill", {"type": "constant", "sd": 1.2}), sport="basketball")
    )
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    grid = np.array(list(itertools.product(nodes, repeat=3)))
    weight = np.prod(list(itertools.product(weights / weights.sum(), repeat=3)), axis=1)
    skill = {
        rating.team: (rating.rating + rating.sd * grid[:, index]) / doubt.POINTS_PER_LUCK
        for index, rating in enumerate(driver.processor.table("x"))
    }
    expected = independent = 0
    for signs in itertools.product((1, -1), repeat=len(coming)):
        each = stats.norm.cdf(
            [sign * (skill[a] - skill[b]) for sign, (a, b) in zip(signs, coming, strict=True)]
        )
        table = positions(
            played + [(*pair, sign, 0) for sign, pair in zip(signs, coming, strict=True)], "ABC", ()
        )
        expected += each.prod(axis=0) @ weight * table
        independent += (each @ weight).prod() * table
    found = by_team(odds(driver, seasons=MANY, tie_breaks=(), meetings=0), "positions")
    assert np.array([found[team] for team in "ABC"]) == pytest.approx(expected, abs=CLOSE)
    assert abs(expected - independent).max() > 10 * CLOSE


def _matern32(gap):
    return 0.49 * (1 + 3**0.5 * gap / 0.8) * np.exp(-(3**0.5) * gap / 0.8)


@pytest.mark.parametrize(
    ("kernel", "covariance"),
    [
        ("matern12", lambda s, t: 0.49 * np.exp(-abs(s - t) / 0.8)),
        ("matern32", lambda s, t: _matern32(abs(s - t))),
        ("wiener", lambda s, t: 0.25 + 0.16 * np.minimum(s, t)),
        ("affine", lambda s, t: 0.25 + 0.09 * s * t),
        ("season", lambda s, t: 0.49 * np.where((s > 1) == (t > 1), 1, 0.6)),
    ],
)
def test_strengths_drift_as_the_dense_gaussian_process_does(kernel, covariance):
    past, future = np.array([0, 40, 90, 200]) * DAY / YEAR, np.array([1.1, 1.3, 2.0])
    events = [
        match(n, years * YEAR / DAY, "A", f"new-{n}", (1, 0), season="1") for n, years in enumerate(past)
    ]
    view = league(
        events, **filter_model(term("skill", KERNELS[kernel]), likelihood="gaussian")
    ).processor.view("x")
    seen = covariance(past[:, None], past) + (1 + covariance(0.0, 0.0)) * np.eye(len(past))
    cross = covariance(future[:, None], past)
    expected = covariance(future[:, None], future) - cross @ np.linalg.solve(seen, cross.T)
    strengths = Strengths(view, ["A"], START + future * YEAR, np.zeros((1, 3)), "2")
    assert strengths.variances[0] == pytest.approx(expected.diagonal(), rel=1e-6)
    assert np.cov(strengths.draw(np.random.default_rng(0), MANY)[0]) == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize("preset", config.preset_names())
def test_every_model_keeps_each_forecasts_chances_and_draws_its_doubt(preset):
    fixtures = [match(f"f{n}", 20 + 7 * n, *"AB"[:: (-1) ** n]) for n in range(20)]
    driver = league(round_robin("ABC") + fixtures, preset)
    forecasts = [latest_forecasts(driver)[fixture["match_id"]] for fixture in fixtures]
    wins = np.array([forecast["p_home" if forecast["home"] == "A" else "p_away"] for forecast in forecasts])
    options = {"seasons": 40_000, "points": (1, 0, 0), "meetings": 0}
    a = next(row for row in odds(driver, **options).teams if row.team == "A")
    assert a.expected_points == pytest.approx(a.points + wins.sum(), abs=0.06)

    # A passes C only by winning so many that independent matches would seldom do it.
    needed = int(wins.sum() + 2 * np.sqrt(wins @ (1 - wins)))
    points = by_team(odds(driver, **options), "points")
    handicaps = {"C": points["A"] - points["C"] + needed + 0.5, "B": -100}
    passes = by_team(odds(driver, **options, adjustments=handicaps), "p_title")["A"]
    assert passes > 1.2 * stats.poisson_binom(wins).sf(needed)


def test_the_seed_alone_decides():
    driver = league(round_robin("ABCD")[:5])
    assert odds(driver, seed=3) == odds(driver, seed=3) != odds(driver, seed=4)


def test_points_follow_the_sport():
    events = [
        match(1, 0, "A", "B", (3, 2), finish="extra_time"),
        match(2, 1, "A", "C", (2, 2), finish="shootout", winner="away"),
        match(3, 2, "B", "C", (1, 0)),
        match(4, 3, "B", "A", finish="awarded", winner="home"),
        match(5, 4, "A", "B", (9, 0), knockout=True),
    ]
    expected = {"ice-hockey": (3, 5, 2), "football": (4, 6, 1), "american-football": (1.5, 2, 0.5)}
    for sport, points in expected.items():
        assert by_team(odds(league(events, "elo", sport=sport), meetings=0), "points") == dict(
            zip("ABC", points, strict=True)
        )
    hockey = odds(league([*events, match(6, 9)], "elo", sport="ice-hockey"), seasons=20_000)
    assert 2.15 < sum(row.expected_points - row.points for row in hockey.teams) < 2.4


LAST_SEASON = round_robin("ABCE", -200)
THIS_SEASON = round_robin("ABCD")


@pytest.mark.parametrize(
    ("events", "options", "counts"),
    [
        (THIS_SEASON, {}, (12, 0, 0)),
        (THIS_SEASON[:7], {}, (7, 5, 5)),
        (THIS_SEASON[:7] + unplayed(THIS_SEASON[7:9]), {}, (7, 5, 3)),
        (THIS_SEASON[:7] + unplayed(THIS_SEASON[7:9]), {"meetings": 0}, (7, 2, 0)),
        (THIS_SEASON[:7], {"meetings": 3}, (7, 11, 11)),
        (unplayed(round_robin("ABCD", times=1)), {}, (0, 6, 0)),
        (LAST_SEASON + THIS_SEASON[:7], {}, (7, 5, 5)),
        (LAST_SEASON + unplayed(THIS_SEASON), {}, (0, 12, 0)),
        (LAST_SEASON + THIS_SEASON[:7], {"since": START - 300 * DAY, "meetings": 0}, (19, 0, 0)),
        (round_robin("ABCE", -200, times=1) + THIS_SEASON[:3], {}, (3, 3, 3)),
        (THIS_SEASON[:6] + [e | {"time": e["time"] + 70 * DAY} for e in THIS_SEASON[6:9]], {}, (9, 3, 3)),
        (round_robin("ABCE", -13, season=1) + round_robin("ABCD", season=2)[:7], {}, (7, 5, 5)),
        (round_robin("ABCE", -13, season=1) + round_robin("ABCD", season=2)[:7], {"season": "1"}, (12, 0, 0)),
        ([THIS_SEASON[0] | {"status": "postponed"}, *THIS_SEASON[1:]], {}, (11, 1, 0)),
    ],
)
def test_which_matches_make_up_the_season(events, options, counts):
    result = odds(league(events), **options)
    assert (result.played, result.remaining, result.added) == counts
    assert sum(row.p_title for row in result.teams) == pytest.approx(1)


def test_a_season_that_is_no_round_robin_is_taken_as_listed():
    assert odds(league(THIS_SEASON[:5] + unplayed(THIS_SEASON[5:7]), "basketball")).remaining == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seasons": 0}, "seasons: expected int >= 1"),
        ({"seasons": 10**9}, "seasons: expected int <= 10000000"),
        ({"tie_breaks": ("coin",)}, "tie_breaks.*'coin'"),
        ({"season": "1999"}, "there is no season '1999'"),
        ({"since": 4e9}, "the season has no matches"),
        ({"adjustments": {"Z": -3}}, "'Z', which is not in this season"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(SkillstreamError, match=message):
        odds(league(THIS_SEASON), **options)


def test_too_large_a_season_is_refused():
    crowd = [match(n, 0, f"home-{n}", f"away-{n}", (1, 0)) for n in range(200)]
    with pytest.raises(SkillstreamError, match="400 teams and 159,600 matches"):
        odds(league(crowd), meetings=2)
