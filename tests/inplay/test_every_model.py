"""What holds in play whatever the model and the format."""

import functools
import json
import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream.events import limits
from stream.models import config
from stream.models.sport import format_fields, shipped_names
from stream.numerics.inplay import scorelines, sets, timed
from tests.support.driver import chances, match, of_type
from tests.support.live import League

league = functools.cache(League)
PRESETS = config.preset_names()


def own_sport(preset):
    return config.load(preset).model.sport


@pytest.mark.parametrize("history", [None, "football", "basketball", "tennis"])
@pytest.mark.parametrize("preset", PRESETS)
def test_kick_off_is_the_pre_match_forecast(preset, history):
    before = league(preset, history).forecast()
    for start in ((1, 0, (0, 0)), (1, None, (0, 0)), (None, 0, None), (None, None, None)):
        now = league(preset, history).live(*start)
        assert chances(now) == pytest.approx(chances(before), abs=2e-6)
        assert chances(now["prematch"]) == chances(before)
        assert now["progress"] == 0
        for key in ("expected_margin", "expected_home_score", "expected_away_score"):
            assert now.get(key) == pytest.approx(before.get(key), abs=0.011)


@pytest.mark.parametrize("sport", shipped_names())
@pytest.mark.parametrize("preset", ["elo", "football", "basketball"])
def test_kick_off_causes_no_jump_even_in_the_wrong_sport(preset, sport):
    played = League(preset, sport=sport)
    assert chances(played.live(1, 0, (0, 0))) == pytest.approx(chances(played.forecast()), abs=2e-6)
    assert chances(played.live(1, 1, (0, 0))) == pytest.approx(chances(played.forecast()), abs=0.002)


ENDINGS = {
    "football": [(2, clock, (0, 1)) for clock in (0, 900, 1800, 2700, 3000, 3600, 4500)],
    "basketball": [(4, clock, (77 + clock // 27, 80 + clock // 27)) for clock in (0, 360, 660, 710, 720)],
    "american-football": [(4, clock, (17, 20)) for clock in (0, 450, 780, 880, 900)],
    "tennis": [(2, None, (2, 6 + games)) for games in range(6)] + [(2, None, (0, 12))],
}


@pytest.mark.parametrize(
    ("preset", "sport"),
    [(preset, sport) for preset in PRESETS for sport in ENDINGS if own_sport(preset) in (sport, None)],
)
def test_an_outsiders_lead_becomes_a_certainty_as_time_runs_out(preset, sport):
    forecasts = [league(preset, sport).live(*snapshot) for snapshot in ENDINGS[sport]]
    away = [forecast["p_away"] for forecast in forecasts]
    assert away == sorted(away)
    assert away[0] < 0.8 and away[-1] > 0.999
    home_score, away_score = ENDINGS[sport][-1][2]
    assert forecasts[-1]["expected_margin"] == pytest.approx(home_score - away_score, abs=0.6)
    assert {forecast.get("sport") for forecast in forecasts} == {None if own_sport(preset) else sport}


@pytest.mark.parametrize("preset", [preset for preset in PRESETS if own_sport(preset) in ("football", None)])
def test_a_level_score_becomes_a_draw(preset):
    assert league(preset, "football").live(2, 4500, (1, 1))["p_draw"] > 0.999


SCORE = st.integers(0, 8) | st.integers(0, 130) | st.integers(0, limits.MAX_SCORE) | st.floats(0, 9)
FIELD = (
    st.integers(0, 8)
    | st.floats(-limits.MAX_CONTEXT_VALUE, limits.MAX_CONTEXT_VALUE)
    | st.floats(0, 1)
    | st.booleans()
    | st.sampled_from(["", "AD", "40", "nan", "inf", "-3", "home", "F", "é", *shipped_names()])
)
SNAPSHOTS = st.fixed_dictionaries(
    {},
    optional={
        "score": st.tuples(SCORE, SCORE),
        "period": st.integers(1, 6) | st.integers(1, limits.MAX_PERIOD),
        "clock": st.floats(0, 3000) | st.floats(0, limits.MAX_CLOCK_SECONDS),
        "home_red": st.integers(0, limits.MAX_RED_CARDS),
        "away_red": st.integers(0, 2),
        "home_rating": st.sampled_from([-limits.MAX_RATING, 2300, limits.MAX_RATING]),
    },
)
EXTRAS = st.dictionaries(st.sampled_from(sorted(format_fields(None))), FIELD, max_size=6)
SETTINGS = [(preset, own_sport(preset), None) for preset in PRESETS] + [
    ("generic", "basketball", None),
    ("football", "basketball", None),
    ("football", "football", "ice-hockey"),
    ("basketball", "football", "volleyball"),
]


def setting(preset, history, sport):
    return league(preset, history, **({"sport": sport} if sport else {}))


@settings(max_examples=600)
@given(st.sampled_from(SETTINGS), SNAPSHOTS, EXTRAS)
def test_any_valid_snapshot_gets_the_same_valid_forecast_compiled_or_not(chosen, snapshot, extras):
    forecasts = []
    for way in ("interpreted", "compiled"):
        with pytest.MonkeyPatch.context() as patch:
            for entry in (timed.outlook, sets.outlook, scorelines.likeliest):
                patch.setattr(entry, "quickest", getattr(entry, way))
            forecasts.append(setting(*chosen).live(**snapshot, **extras) | {"match_id": 0, "offset": 0})
    forecast = forecasts[0]
    assert forecast == forecasts[1]
    assert sum(chances(forecast)) == pytest.approx(1, abs=1e-12)
    assert all(0 <= chance <= 1 and round(chance, 6) == chance for chance in chances(forecast))
    assert math.isfinite(forecast["expected_margin"]) and forecast["progress"] >= 0
    assert None not in [value for key, value in forecast.items() if key != "revision"]
    assert forecast["p_draw"] == 0 or forecast["horizon"] != "going_through" or forecast["prematch"]["p_draw"]


def test_a_missing_clock_or_a_disallowed_goal_leaves_the_forecast_as_it_was():
    played = League("football", "football")

    def send(**fields):
        return chances(of_type("forecast", played.send(match("m", 95, status="live", **fields)))[0])

    before = send(score=(1, 0), period=1, clock=2790, revision=1)
    assert send(score=(1, 0), revision=2) == before
    assert send(score=(1, 1), revision=3) != before
    assert send(score=(1, 0), revision=4) == before
    assert send(period=2, revision=5) == pytest.approx(before, abs=0.01)


def test_warming_up_reaches_all_that_an_event_can():
    script = """
import json
from stream.league.processor import warm_up
from stream.models import config
from stream.numerics.inplay import scorelines, sets, timed
from tests.support.live import League
entries = timed.outlook, sets.outlook, scorelines.likeliest
warm_up(config.from_dict({"leagues": {"epl": "football"}}))
before = [len(entry.compiled.signatures) for entry in entries]
for preset in ("generic", "football"):
    League(preset).live(2, 60.5, (1.5, 0), head_start=1), League(preset).forecast(knockout=True)
League().live(2, None, (7, 4), home_games=1, away_games=0, home_points=15, server="home")
print(json.dumps([before, [len(entry.compiled.signatures) for entry in entries]]))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert json.loads(printed) == [[1, 1, 1], [1, 1, 1]]
