"""What each kind of term, and each option of the filter, is for."""

import itertools
import random

import pytest

from stream.events.errors import ConfigError
from stream.models.parameters import pack
from tests.support.driver import Driver, match
from tests.support.models import KERNELS, filter_model, spec_of, term

SKILL = term("skill", KERNELS["constant"])


def played(model, events):
    driver = Driver(None, now=4e9, model=model)
    driver.send(*events)
    return driver


def what_if(driver, home="A", away="B", **settings):
    return driver.processor.view("x").forecast(home, away, **settings)


def rating(driver, team):
    return driver.ratings["x", team][0]


def test_head_to_head_terms_learn_a_cycle():
    pairs = itertools.islice(itertools.cycle(["AB", "BC", "CA"]), 60)
    events = [match(day, day, *pair, winner="home") for day, pair in enumerate(pairs)]
    driver = played(filter_model(SKILL, term("pair", KERNELS["constant"], per="pair")), events)
    for winner, loser in ("AB", "BC", "CA"):
        assert what_if(driver, winner, loser).p_home == what_if(driver, loser, winner).p_away > 0.85


def test_skills_by_surface():
    surfaces = {"clay": "home", "Grass": "away"}
    events = [
        match(f"{day}{name}", day, surface=name, winner=surfaces[name])
        for day in range(20)
        for name in surfaces
    ]
    by_surface = term("surface", KERNELS["constant"], field="surface", each=["clay", "grass"])
    driver = played(filter_model(SKILL, by_surface), events)
    clay, grass, unknown = (
        what_if(driver, context={"surface": name}).p_home for name in ("CLAY", "grass", "ice")
    )
    assert clay > 0.85 and grass < 0.15
    assert unknown == what_if(driver).p_home == pytest.approx(0.5, abs=0.05)


def test_players_share_the_credit_by_weight():
    driver = played(filter_model(SKILL), [match("m", 0, {"A": 0.75, "B": 0.25}, ["C"], winner="home")])
    gain = rating(driver, "A") - 1500
    assert (rating(driver, "B") - 1500, rating(driver, "C") - 1500) == pytest.approx(
        (gain / 3, -gain * 4 / 3), abs=0.02
    )


@pytest.mark.parametrize(
    ("feature", "keys", "loading"),
    [
        ("experience", {}, 1.0986 - 0.6931),  # log(1 + 2) − log(1 + 1)
        ("debut", {}, 0),
        ("absence", {"days": 10}, 0.0953 - 0.7419),  # log(1 + 1/10) − log(1 + 11/10)
        ("short_rest", {"days": 1.5}, 1),
        ("home", {}, 1),
    ],
)
def test_features(feature, keys, loading):
    known = {"type": "constant", "sd": 0}
    effect = term("effect", known, per="league", feature=feature, mean=5, **keys)
    events = [match(1, 0, score=(1, 1)), match(2, 10, "A", "C", (1, 1))]
    driver = played(filter_model(term("skill", known), effect, likelihood="gaussian"), events)
    time = match(3, 11)["time"]
    assert what_if(driver, time=time).expected_margin == pytest.approx(5 * loading, abs=0.01)
    assert feature != "debut" or what_if(driver, "A", "new", time=time).expected_margin == -5


def test_closing_odds_move_ratings_to_the_markets_view():
    model = filter_model(SKILL, likelihood="gaussian", noise=100, odds={"scale": 2, "noise": 0.01})
    driver = played(model, [match("m", 0, score=(0, 1), odds_home=1.5, odds_away=6)])
    assert what_if(driver).expected_margin == pytest.approx(2 * 1.3863, abs=0.01)


def test_a_given_rating_is_where_a_team_starts():
    model = filter_model(term("skill", {"type": "constant", "sd": 0.001}))
    assert rating(played(model, [match("m", 0, score=(1, 0), home_rating=1750)]), "A") == 1750


def test_practice_adds_up():
    model = filter_model(
        term("skill", {"type": "constant", "sd": 0}),
        likelihood="gaussian",
        practice={"gain": 6, "matches": 1},
    )
    driver = played(model, [match(day, day, score=(1, 1)) for day in range(3)])
    assert what_if(driver, "A", "new").expected_margin == 6 / 2 + 6 / 3 + 6 / 4


def test_age_counts_from_a_teams_first_match():
    skill = term("skill", {"type": "constant", "sd": 0})
    model = filter_model(skill, likelihood="gaussian", practice={"gain": 0, "ageing": 0.5})
    driver = played(model, [match(day, day, score=(1, 1)) for day in (0, 100, 700)])
    assert what_if(driver, "A", "new", time=match(0, 4 * 365.25)["time"]).expected_margin == -0.5 * 4**2


def test_an_injury_lasts_one_match():
    known = {"type": "constant", "sd": 0}
    injury = term("injury", known, per="league", feature="injury", mean=-3)
    model = filter_model(term("skill", known), injury, likelihood="gaussian")
    driver = played(model, [match(1, 0, winner="away", finish="retired")])
    assert what_if(driver).expected_margin == -3
    driver.send(match(2, 5, "A", "C", winner="away"))
    assert what_if(driver).expected_margin == 0


def test_flukes_give_any_side_a_chance():
    driver = played(filter_model(flukes=0.04), [match("m", 0, winner="home", home_rating=5000)])
    assert what_if(driver).p_away == pytest.approx(0.02, abs=1e-5)


def test_a_freak_score_is_capped():
    def gain(margin, **keys):
        return (
            rating(
                played(filter_model(likelihood="gaussian", **keys), [match("m", 0, score=(margin, 0))]), "A"
            )
            - 1500
        )

    assert gain(1, surprise_cap=5) == pytest.approx(gain(1), rel=0.02)
    assert gain(1000, surprise_cap=5) < gain(8)


def test_occasions_and_retirements_weigh_less():
    model = filter_model(
        retired_weight=0.25, occasions=[{"field": "tier", "values": ["friendly"], "weight": 0.5}]
    )
    full, friendly, retired = (
        rating(played(model, [match("m", 0, winner="home", **extra)]), "A") - 1500
        for extra in ({}, {"tier": "Friendly"}, {"finish": "retired"})
    )
    assert (friendly, retired) == pytest.approx((full / 2, full / 4), abs=0.01)


def league_with_newcomers(strength):
    """Six founders, of skills −2.5 to 2.5, and from the second year a new team every twenty days."""
    chance, skills, events = random.Random(0), {team: ord(team) - 67.5 for team in "ABCDEF"}, []
    for day in range(1600):
        home, away = chance.sample("ABCDEF", 2)
        if day > 400 and day % 2:
            away = f"new {day // 20}"
        margin = skills[home] - skills.get(away, strength) + chance.gauss(0, 1)
        events.append(match(f"{day:04}", day, home, away, (20 + margin, 20)))
    return events


@pytest.mark.parametrize("strength", [-3, 2])
def test_a_league_learns_where_its_newcomers_start(strength):
    def start(**newcomers):
        skill = term("skill", {"type": "constant", "sd": 1.5})
        model = filter_model(skill, likelihood="gaussian", newcomers={"offset": -1, **newcomers})
        driver = played(model, league_with_newcomers(strength))
        return -sum(what_if(driver, team, "unseen").expected_margin for team in "ABCDEF") / 6

    assert start(prior=2) == pytest.approx(strength, abs=0.5)
    assert abs(start() - strength) > abs(start(prior=2) - strength)


def test_ratings_level_off_under_a_stream_of_newcomers_who_catch_up():
    """Each team loses its first five matches, and is then as good as any."""
    chance, events = random.Random(0), []
    for day in range(8000):
        newest = 6 + day // 40
        home, away = chance.sample(range(newest - 6, newest), 2)
        score = chance.choice([(3, 1), (1, 3)])
        if day % 40 < 5:
            away, score = newest, (6, 0)
        events.append(match(f"{day:04}", day - 8000, home, away, score, neutral=True))
    driver, levels = played({"preset": "generic"}, []), []
    for half in (events[:4000], events[4000:]):
        driver.send(*half)
        levels.append(sum(rating(driver, str(event["home"])) for event in half[-20:]) / 20)
    assert abs(levels[1] - levels[0]) < abs(levels[0] - 1500) / 4


def test_a_returning_team_is_pulled_towards_a_newcomers_start():
    events = [match(f"{day:03}", day, *("AB" if day < 20 else "CD"), (day % 2, 0)) for day in range(300)]
    margins = [
        what_if(
            played(
                filter_model(SKILL, likelihood="gaussian", newcomers={"offset": -2, "pull": pull}), events
            ),
            "A",
            "C",
        ).expected_margin
        for pull in (0, 0.5, 1)
    ]
    assert margins[0] > margins[1] > margins[2]
    assert margins[1] == pytest.approx((margins[0] + margins[2]) / 2, abs=0.01)


@pytest.mark.parametrize(("preset", "score"), [("football", (4, 2)), ("basketball", (71, 65))])
def test_expected_scores_follow_the_league(preset, score):
    driver = played({"preset": preset}, [match(f"{day:03}", 3 * day, score=score) for day in range(200)])
    forecast = what_if(driver)
    assert (forecast.expected_home_score, forecast.expected_away_score) == pytest.approx(score, rel=0.08)


def test_a_model_with_too_much_state_is_refused():
    with pytest.raises(ConfigError, match="more than 24 state variables"):
        pack(spec_of(filter_model(term("skill", *[KERNELS["matern52"]] * 9))))
