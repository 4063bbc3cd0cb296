"""What holds for every preset, likelihood and kernel, through the state machine."""

import itertools
import math

import msgspec
import pytest

from stream.league.processor import Processor
from stream.league.stored import Stored
from stream.models.kernels import Constant
from stream.models.spec import Filter
from stream.numerics.layout import GAP_VARIANCE
from tests.support.driver import Driver, chances, match, of_type
from tests.support.models import MODELS, decoded, varied_events


@pytest.fixture(params=MODELS)
def new_driver(request):
    return lambda: Driver(None, now=4e9, model=MODELS[request.param])


def prematch(outputs):
    """Each match's forecast from before it began."""
    return {f["match_id"]: chances(f.get("prematch") or f) for f in of_type("forecast", outputs)}


def states(driver):
    driver.processor.mark_all_changed()
    return {(b.kind, b.name): b.state for b in driver.processor.take_changes().blocks if b.matches}


def assert_valid(outputs):
    assert not of_type("rejected", outputs)
    for home, draw, away in prematch(outputs).values():
        assert 0 < home < 1 and 0 <= draw < 1 and 0 < away < 1
        assert home + draw + away == pytest.approx(1, abs=1e-9)
    assert all(math.isfinite(forecast["expected_margin"]) for forecast in of_type("forecast", outputs))
    for rating in of_type("rating", outputs):
        assert math.isfinite(rating["rating"])
        assert rating["sd"] is None or 0 < rating["sd"] < math.inf


def test_chances_are_valid_in_a_league_of_ten_matches(new_driver):
    pairs = enumerate(itertools.combinations("ABCDE", 2))
    outputs = new_driver().send(*(match(day, day, *pair, (day % 3, day % 2)) for day, pair in pairs))
    assert_valid(outputs)
    assert len(prematch(outputs)) == 10


def test_chances_are_valid_after_a_huge_upset(new_driver):
    driver = new_driver()
    driver.send(*(match(f"{day:03}", day, score=(9, 0)) for day in range(150)), match("before", 150))
    before, loser = prematch(driver.outputs)["before"], driver.ratings["x", "B"][0]
    driver.send(match("before", 150, score=(0, 999)), match("after", 151))
    assert_valid(driver.outputs)
    assert before[0] > 0.8
    assert driver.ratings["x", "B"][0] > loser


def test_winning_makes_a_favourite(new_driver):
    driver = new_driver()
    driver.send(match("won", 0, score=(3, 0), neutral=True), match("next", 7, "B", "A", neutral=True))
    assert driver.ratings["x", "A"][0] > driver.ratings["x", "B"][0]
    home, _, away = prematch(driver.outputs)["next"]
    assert away > home


def test_forecasting_changes_nothing(new_driver):
    quiet, asked = new_driver(), new_driver()
    results = [event for event in varied_events(40) if event.get("status") != "scheduled"]
    quiet.send(*results)
    for event in results:
        fixture = {key: event[key] for key in ("league", "time", "home", "away")}
        asked.send(fixture | {"match_id": f"{event['match_id']}-again", "time": event["time"] + 5000}, event)
        asked.processor.view("x").forecast("b", "stranger")
    assert states(asked) == states(quiet)
    assert prematch(quiet.outputs).items() <= prematch(asked.outputs).items()


def test_saving_and_loading_changes_nothing(new_driver):
    events, unbroken, broken = varied_events(60), new_driver(), new_driver()
    unbroken.send(*events)
    broken.send(*events[:33])
    saved = msgspec.msgpack.encode(broken.processor.snapshot())
    broken.processor = Processor(broken.config)
    broken.processor.restore(msgspec.msgpack.decode(saved, type=list[Stored]))
    broken.send(*events[33:])
    assert broken.outputs == unbroken.outputs
    assert states(broken) == states(unbroken)


def test_a_late_result_is_as_if_it_came_in_order(new_driver):
    events, in_order, late = varied_events(60), new_driver(), new_driver()
    in_order.send(*events)
    late.send(*events[10:], *events[:10])
    assert states(late) == states(in_order)


def test_an_idle_team_grows_less_certain_if_its_skill_can_move(new_driver):
    driver = new_driver()
    driver.send(*(match(f"{day:02}", day, score=(2 + day % 2, 3 - day % 3), season="1") for day in range(40)))
    spec = driver.config.model
    fixtures = decoded([match("soon", 40, season="1"), match("much later", 1500, season="5")])
    soon, later = (belief[GAP_VARIANCE] for belief in driver.processor.view("x").beliefs(fixtures))
    kernels = [kernel for term in spec.terms for kernel in term.kernels] if isinstance(spec, Filter) else []
    if all(isinstance(kernel, Constant) for kernel in kernels):
        assert later == pytest.approx(soon)
    else:
        assert later > 1.2 * soon


@pytest.mark.parametrize(
    "change", [{"home_score": 0, "away_score": 7}, {"odds_home": 30, "odds_draw": 9, "odds_away": 1.05}]
)
def test_a_result_and_its_odds_change_no_forecast_at_or_before_its_time(new_driver, change):
    """The result is the first of three at one time, which share its teams and its league."""
    days = [0, 1, 2, 200, 200, 200, 210]
    pairs = ["AB", "BC", "CA", "AB", "BA", "CD", "AB"]
    events = [
        match(number, day, *pair, (2, 1), odds_home=2, odds_draw=3, odds_away=4)
        for number, (day, pair) in enumerate(zip(days, pairs, strict=True))
    ]
    original = list(prematch(new_driver().send(*events)).values())
    events[3] |= change
    driver = new_driver()
    changed = list(prematch(driver.send(*events)).values())
    assert changed[:6] == original[:6]
    reads_it = "home_score" in change or bool(getattr(driver.config.model, "odds", None))
    assert (changed[6] != original[6]) == reads_it
