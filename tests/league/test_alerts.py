import pytest

from tests.support.driver import DAY, START, Driver, match, of_type

# A is far stronger than B.
HISTORY = [match(f"h{n}", n - 40, *(("A", "B", (4, 0)) if n % 2 else ("B", "A", (0, 2)))) for n in range(12)]


@pytest.fixture
def driver():
    driver = Driver("football", alerts={"rules": ["upset_brewing", "upset", "swing", "favourite_change"]})
    driver.send(*HISTORY, match(1, 1))
    return driver


def live(score, minute):
    return match(1, 1, score=score, status="live", period=1 + (minute >= 45), clock=60 * (minute % 45))


def news(driver, *events):
    return {(alert["rule"], alert["state"]) for alert in of_type("alert", driver.send(*events))}


def rules(driver):
    return sorted(alert["rule"] for alert in driver.alerts)


def test_an_upset_brews_and_completes(driver):
    assert news(driver, live((0, 0), 0), live((0, 0), 40), live((0, 0), 80)) == set()
    driver.send(live((0, 1), 85))
    assert rules(driver) == ["favourite_change", "swing", "upset_brewing"]
    assert news(driver, live((0, 1), 88), match(1, 1, score=(0, 1))) == {("upset", "raised")}
    assert driver.alerts[-1]["message"].startswith("Upset: B beat A")


def test_a_disallowed_goal_retracts_its_alerts_and_the_same_ids_come_back(driver):
    driver.send(live((0, 0), 80), live((0, 1), 85))
    ids = {alert["alert_id"] for alert in driver.alerts}
    assert {state for _, state in news(driver, live((0, 0), 86))} == {"retracted"}
    assert driver.alerts == []
    driver.send(live((0, 1), 87))
    assert {alert["alert_id"] for alert in driver.alerts} == ids


def test_an_equaliser_ends_the_upset_but_the_swing_happened(driver):
    driver.send(live((0, 0), 80), live((0, 1), 85), live((1, 1), 88), match(1, 1, score=(1, 1)))
    assert rules(driver) == ["swing", "swing"]


@pytest.mark.parametrize(
    "ending", [{"status": "void"}, {"score": (2, 0)}, {"score": (3, 0), "finish": "awarded"}]
)
def test_withdrawing_the_result_retracts_everything(driver, ending):
    driver.send(live((0, 0), 80), live((0, 1), 85), match(1, 1, score=(0, 1)), match(1, 1, **ending))
    assert driver.alerts == []


def test_hysteresis_stops_flapping(driver):
    outputs = driver.send(*(live((0, 1), minute) for minute in range(1, 90)))
    minute = (
        next(a["offset"] for a in of_type("alert", outputs) if a["rule"] == "upset_brewing")
        - outputs[0]["offset"]
    )
    wobble = [live((0, 1), minute + 1 - step) for step in (0, 1, 0, 1, 0, 1)]
    assert not {rule for rule, _ in news(driver, *wobble)} & {"upset_brewing"}


def test_history_raises_nothing_but_the_same_result_as_news_does():
    upset = match(1, 1, score=(0, 9))
    history, fresh = Driver("football"), Driver("football", now=START + DAY + 7200)
    assert news(history, *HISTORY, upset) == set()
    assert ("upset", "raised") in news(fresh, *HISTORY, upset)


def test_a_rating_jump_and_a_new_leader_are_retracted_with_their_result():
    options = {"rules": ["rating_jump", "new_leader"], "settled_after": 2, "jump": 30}
    driver = Driver(None, now=START + DAY, model={"type": "elo", "k": 60}, alerts=options)
    driver.send(match("a", -9, score=(1, 0)), match("b", -8, score=(1, 1)))
    driver.send(match(1, 1, score=(0, 1)))
    assert [alert["message"] for alert in driver.alerts] == [
        "A's rating moves -34 to 1491 (A 0–1 B)",
        "B's rating moves +34 to 1509 (A 0–1 B)",
        "B now lead the ratings, on 1509",
    ]
    assert news(driver, match(1, 1, score=(0, 2))) == set()
    driver.send(match(1, 1, score=(1, 1)))
    assert driver.alerts == []


def test_a_leader_is_retracted_when_an_earlier_result_is():
    options = {"rules": ["new_leader"], "settled_after": 1}
    driver = Driver(None, now=START + DAY, model={"type": "elo"}, alerts=options)
    driver.send(
        match("a", -9, "A", "B", (1, 0)), match("b", -8, "C", "D", (1, 0)), match(1, 1, "C", "B", (1, 0))
    )
    assert rules(driver) == ["new_leader"]
    driver.send(match("b", -8, "C", "D", (0, 1)))
    assert driver.alerts == []
