"""Added time, extra time, knockouts, set scores, scorelines, and recognising a sport."""

import functools

import numpy as np
import pytest
from scipy import stats

from stream.events.errors import ConfigError
from stream.models import config
from tests.support.driver import chances
from tests.support.live import League

league = functools.cache(League)


@pytest.fixture
def football():
    return league("football", "football")


@pytest.fixture
def tennis():
    return league("tennis", "tennis")


def test_a_sending_off_hurts_more_the_earlier_it_comes(football):
    costs = [
        football.live(period, 60, (0, 1))["p_home"] / football.live(period, 60, (0, 1), home_red=1)["p_home"]
        for period in (1, 2)
    ]
    assert min(costs) > 1.5
    both = football.live(2, 60, (0, 0), home_red=1, away_red=1)
    assert chances(both) == chances(football.live(2, 60, (0, 0)))


def test_half_time_moves_nothing_however_the_feed_tells_it(football):
    restart = football.live(2, 0, (1, 1))
    for snapshot in ((1, 2700), (1, 3500), (2, None), (None, 2700)):
        forecast = football.live(*snapshot, (1, 1))
        assert chances(forecast) == pytest.approx(chances(restart), abs=0.015)
        assert forecast["progress"] == 0.5


def test_other_kinds_of_clock():
    usual = chances(league("football").live(2, 900, (1, 0)))
    for clock, seconds in (("since_start", 3600), ("countdown", 1800)):
        assert (
            chances(League("football", sport={"like": "football", "clock": clock}).live(2, seconds, (1, 0)))
            == usual
        )


def test_extra_time_means_going_through_even_when_no_event_said_knockout(football):
    assert football.live(2, 2900, (1, 1))["horizon"] == "regulation"
    level, ahead, late = (football.live(*now) for now in ((3, 0, (1, 1)), (3, 0, (1, 2)), (4, 1200, (1, 2))))
    assert {(now["horizon"], now["p_draw"]) for now in (level, ahead, late)} == {("going_through", 0)}
    assert level["p_away"] < 0.5 < ahead["p_away"] < 0.99 < late["p_away"]
    assert football.live(5, None, (2, 2))["p_home"] == 0.5


def test_a_knockout_means_going_through_from_fixture_to_result(football):
    ordinary, tie = football.forecast(), football.forecast(knockout=True)
    assert (ordinary["horizon"], tie["horizon"], tie["p_draw"]) == ("regulation", "going_through", 0)
    assert ordinary["p_draw"] / 2 < tie["p_home"] - ordinary["p_home"] < ordinary["p_draw"]
    kick_off = football.live(1, 0, (0, 0), knockout=True)
    assert chances(kick_off) == chances(kick_off["prematch"]) == chances(tie)
    whistle, restart = (football.live(*now, (1, 1), knockout="yes") for now in ((2, 4000), (3, 0)))
    assert whistle["p_home"] == pytest.approx(restart["p_home"], abs=0.005)

    result = {"score": (3, 3), "finish": "shootout", "winner": "away"}
    decided, drawn = football.forecast(**result, knockout=True), football.forecast(**result)
    assert (chances(decided), decided["horizon"], chances(decided["prematch"])) == (
        (0, 0, 1),
        "going_through",
        chances(tie),
    )
    assert (chances(drawn), drawn["horizon"]) == ((0, 1, 0), "regulation")
    assert League("football", sport={"like": "football", "knockout": True}).forecast()["p_draw"] == 0


def test_a_second_leg_counts_the_first(football):
    assert football.forecast(head_start=-2)["p_home"] < football.forecast(knockout=True)["p_home"] - 0.2
    assert football.live(2, 4500, (1, 0), head_start=-2)["p_away"] > 0.999
    assert football.live(5, None, (2, 0), head_start=-2)["p_home"] == 0.5
    assert chances(football.forecast((1, 0), head_start=-2)) == (0, 0, 1)


def test_overtime_follows_the_sport():
    nba = league("basketball", "basketball")
    assert nba.live(4, 720, (99, 99))["p_home"] == pytest.approx(nba.live(5, 0, (99, 99))["p_home"], abs=0.01)
    assert nba.live(7, 300, (130, 131))["p_away"] > 0.999
    nfl = league("american-football", "american-football").live(5, 600, (20, 20))
    assert (nfl["horizon"], nfl["p_draw"]) == ("overtime", pytest.approx(1, abs=1e-5))
    hockey = League("elo", sport="ice hockey")
    assert hockey.live(4, 10, (2, 3))["p_away"] > 0.999
    assert 0.2 < hockey.live(4, 0, (2, 2))["p_draw"] < 0.5
    assert hockey.live(5, None, (2, 2))["horizon"] == "going_through"


@pytest.mark.parametrize("now", [None, (1, 0, (0, 0)), (2, 600, (1, 2))])
def test_scorelines_and_totals_agree_with_the_chances(football, now):
    forecast = football.live(*now) if now else football.forecast()
    home, away = np.indices((30, 30))
    grid = stats.poisson.pmf(home, forecast["expected_home_score"] - forecast.get("home_score", 0))
    grid *= stats.poisson.pmf(away, forecast["expected_away_score"] - forecast.get("away_score", 0))
    home, away = home + forecast.get("home_score", 0), away + forecast.get("away_score", 0)
    for sign, chance in zip((1, 0, -1), chances(forecast), strict=True):
        grid[np.sign(home - away) == sign] *= chance / grid[np.sign(home - away) == sign].sum()
    assert forecast["scorelines"] == [
        {"home": home.flat[at], "away": away.flat[at], "p": pytest.approx(grid.flat[at], abs=2e-6)}
        for at in np.argsort(-grid.ravel())[:5]
    ]
    lines = [home.min() + away.min() + step + 0.5 for step in range(6)]
    assert forecast["totals"] == {str(n): pytest.approx(grid[home + away > n].sum(), abs=2e-6) for n in lines}


def test_only_models_of_goals_have_scorelines():
    assert "scorelines" not in league("basketball", "basketball").forecast()
    assert "totals" not in league("generic", "football").live(1, 60, (0, 0))


def test_the_ways_of_sending_one_tennis_score_agree(tennis):
    sets, games = {"home_sets": 0, "away_sets": 1}, {"home_games": 4, "away_games": 1}
    full = chances(tennis.live(2, None, (7, 7), **sets, **games))
    for fields in (
        {**sets, **games},
        {"period": 2, "score": (7, 7), **games},
        {"score": (7, 7), **games},
        {"period": 2, "score": (0, 1), **games},
        {"period": 2, "score": (4, 1), **sets},
        {"score": (0, 1), **{name: str(value) for name, value in (sets | games).items()}},
    ):
        assert chances(tennis.live(**fields)) == full, fields
    between = chances(tennis.live(**sets))
    assert chances(tennis.live(2, None, (0, 1))) == between
    assert chances(tennis.live(**sets, home_games=3, away_games=6)) == between
    assert chances(tennis.live(1, None, (3, 6))) == pytest.approx(between, abs=0.025)
    assert chances(tennis.live(1, None, (0, 1))) == chances(tennis.live(home_games=0, away_games=1))


def test_a_third_set_at_two_sets_to_love_shows_a_best_of_five(tennis):
    assert tennis.live(home_sets=0, away_sets=2)["p_away"] > 0.99999
    assert tennis.live(3, home_sets=0, away_sets=2, best_of=3)["p_away"] > 0.99999
    assert 0.5 < tennis.live(3, home_sets=0, away_sets=2)["p_away"] < 0.99
    assert 0.5 < tennis.live(3, None, (4, 12))["p_away"] < 0.99


def test_volleyball_counts_rallies():
    volleyball = League("elo", sport="volleyball", home_advantage=0, draw_margin=0)
    assert volleyball.live(5, None, (2, 2), home_points=14, away_points=13)["p_home"] == pytest.approx(
        0.75, abs=0.02
    )
    assert volleyball.live(4, None, (2, 1), home_points=14, away_points=13)["p_home"] < 0.85


@pytest.mark.parametrize("preset", ["generic", "elo"])
@pytest.mark.parametrize(
    ("history", "snapshot", "sport"),
    [
        (None, (1, 300, (1, 0)), "football"),
        (None, (2, 840, (4, 1)), "football"),
        (None, (None, None, (2, 0)), "football"),
        (None, (4, 300, (1, 1)), "football"),
        (None, (3, 900, (3, 1)), "ice-hockey"),
        (None, (2, 400, (44, 40)), "basketball"),
        (None, (3, 850, (17, 10)), "american-football"),
        (None, (2, None, (9, 5)), "tennis"),
        ("football", (1, 900, (4, 1)), "football"),
        ("football", (2, None, (1, 0)), "football"),
        ("basketball", (1, 300, (2, 0)), "basketball"),
        ("american-football", (2, 60, (3, 0)), "american-football"),
        ("handball", (2, 60, (15, 13)), "handball"),
        ("tennis", (1, 900, (2, 1)), "tennis"),
        ("series", (2, None, (1, 0)), "series"),
    ],
)
def test_a_model_without_a_sport_recognises_it(preset, history, snapshot, sport):
    assert league(preset, history).live(*snapshot)["sport"] == sport


def test_an_event_can_tell_its_sport_or_progress():
    assert league().live(1, 60, (1, 0), sport="Field Hockey")["sport"] == "field-hockey"
    assert (
        league("elo", "american-football").live(1, 60, (0, 0), sport="football")["sport"]
        == "american-football"
    )
    assert league().live(1, 60, (1, 0), sport={"id": 1})["sport"] == "football"
    early, late = (league().live(score=(0, 1), progress=share) for share in (0.1, 0.99))
    assert (late["progress"], early["p_away"] < 0.8, late["p_away"] > 0.95) == (0.99, True, True)


@pytest.mark.parametrize(
    ("sport", "message"),
    [
        ("curling", "`sport`: 'curling' is unknown; the sports are american-football, "),
        ({"like": "curling"}, "`sport`: 'curling' is unknown"),
        ({"like": "football", "minuets": 40}, "model.sport: unknown key `minuets`"),
        ({"like": "football", "periods": 0}, "model.sport.periods"),
        ({"minutes": 40}, "`sport`: without `like`, it needs `scoring`"),
        ({"scoring": "points", "total": 80, "minutes": 20}, "needs a `spread`"),
        ({"like": "tennis", "best_of": 4}, "`best_of` must be odd"),
    ],
)
@pytest.mark.parametrize("preset", ["elo", "generic"])
def test_a_mistake_in_a_format_names_its_key(preset, sport, message):
    with pytest.raises(ConfigError, match=message):
        config.from_dict({"preset": preset, "model": {"sport": sport}})


def test_a_format_survives_being_stored():
    settings = config.from_dict(
        {"model": {"sport": {"like": "football", "added_minutes": 0, "table_points": [2, 1, 0]}}}
    )
    assert config.loads(config.dumps(settings)) == settings
