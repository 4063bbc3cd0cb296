import pytest

from stream.events import limits
from tests.support.driver import DAY, NOW, START, Driver, chances, match, of_type

HISTORY = [match(f"h{day}", day, "A", "B", (2, day % 3)) for day in range(-9, 0)]


@pytest.fixture
def driver():
    driver = Driver("football")
    driver.send(*HISTORY)
    return driver


def live(score, minute, **fields):
    return match(1, 1, score=score, status="live", period=1, clock=60 * minute, **fields)


def forecast(driver, event):
    return of_type("forecast", driver.send(event))[0]


def test_a_result_refreshes_both_teams_coming_matches_and_no_others(driver):
    driver.send(match("a", 5, "A", "C"), match("b", 4, "D", "B"), match("c", 6, "C", "D"), match("d", 0.5))
    outputs = driver.send(match(1, 1, score=(0, 4)))
    assert [(o["type"], o.get("match_id") or o["team"]) for o in outputs] == [
        ("forecast", "1"),
        ("rating", "A"),
        ("rating", "B"),
        ("forecast", "b"),
        ("forecast", "a"),
    ]
    assert {(output["offset"], output["schema"]) for output in outputs} == {(driver.offset - 1, 1)}


def test_prematch_is_the_last_forecast_before_kick_off_to_the_end(driver):
    before = chances(forecast(driver, match(1, 1)))
    for event in (live((0, 0), 0), match("other", 0, "A", "C", (0, 5)), live((1, 0), 20)):
        driver.send(event)
    for score in ((1, 0), (1, 1)):
        final = forecast(driver, match(1, 1, score=score))
        assert chances(final["prematch"]) == before
    assert chances(final) == (0, 1, 0)


@pytest.mark.parametrize(
    "fields",
    [{"status": status} for status in ("postponed", "cancelled", "abandoned", "void", "scheduled", "live")]
    + [{"finish": "walkover", "winner": "home"}, {"finish": "awarded"}],
)
def test_only_a_played_finish_is_rated(driver, fields):
    outputs = driver.send(match(1, 1, score=(0, 0), **fields))
    assert [output["type"] for output in outputs] == ["forecast"]


def test_a_postponed_match_sent_as_nil_nil_can_be_rescheduled(driver):
    driver.send(match(1, 1), match(1, 1, score=(0, 0), status="postponed"))
    assert forecast(driver, match(1, 20))["status"] == "scheduled"
    driver.send(match(1, 20, score=(0, 1)))
    clean = Driver("football")
    clean.send(*HISTORY, match(1, 20, score=(0, 1)))
    assert driver.ratings == clean.ratings


def test_a_shoot_out_is_rated_as_a_draw():
    shootout, draw = Driver("elo"), Driver("elo")
    final = forecast(shootout, match(1, 1, score=(3, 3), finish="shootout", winner="away"))
    draw.send(match(1, 1, score=(3, 3)))
    assert shootout.ratings == draw.ratings
    assert (final["winner"], final["finish"]) == ("away", "shootout")


def test_a_retirement_counts_for_the_winner_whatever_the_score():
    driver = Driver()
    driver.send(match(1, 1, score=(6, 2), finish="retired", winner="away", neutral=True))
    assert driver.ratings["x", "B"][0] > 1500 > driver.ratings["x", "A"][0]


def test_a_stale_revision_or_a_duplicate_says_nothing(driver):
    driver.send(live((1, 0), 30, revision=5))
    assert driver.send(live((0, 0), 29, revision=4), live((1, 0), 30, revision=5)) == []
    assert (driver.processor.counts.stale, driver.processor.counts.duplicates) == (1, 1)


def test_a_record_without_a_revision_does_not_let_stale_ones_back_in(driver):
    driver.send(match(1, 1, score=(1, 0), revision=5), match(1, 1, score=(2, 0)))
    assert driver.send(match(1, 1, score=(0, 0), revision=3)) == []


def test_only_a_higher_revision_reopens_a_finished_match(driver):
    before = driver.ratings
    driver.send(match(1, 1, score=(1, 0), revision=7))
    assert driver.send(live((1, 0), 44), match(1, 1), live((1, 0), 44, revision=7)) == []
    assert forecast(driver, live((1, 0), 44, revision=8))["status"] == "live"
    assert driver.ratings == before


def test_a_disallowed_goal_restores_the_forecast(driver):
    level, ahead, restored = (
        chances(forecast(driver, live(score, 30))) for score in ((0, 0), (0, 1), (0, 0))
    )
    assert ahead[2] > level[2] + 0.1
    assert restored == level


def test_a_snapshot_without_a_clock_or_score_does_not_swing_the_forecast(driver):
    known = forecast(driver, match(1, 1, score=(0, 1), period=2, clock=2400, revision=1))
    for revision, fields in enumerate(({"score": (0, 1)}, {"period": 2}, {"clock": 2400}, {}), 2):
        assert chances(forecast(driver, match(1, 1, status="live", revision=revision, **fields))) == chances(
            known
        )


def test_voiding_a_teams_only_match_takes_it_off_the_table():
    driver = Driver()
    driver.send(match(1, 1, score=(1, 0)))
    ratings = of_type("rating", driver.send(match(1, 1, status="void")))
    assert [(rating["matches"], rating["rating"], rating["time"]) for rating in ratings] == [
        (0, 1500, None)
    ] * 2
    assert driver.processor.table("x") == []


def test_fixtures_without_a_result_expire_but_can_still_be_rated(driver):
    driver.send(match(1, 1), match(2, 2, score=(0, 0), status="live"), match(3, 50))
    outputs = of_type("forecast", driver.send(match(4, 93, "C", "D", (1, 0))))
    assert [(o["match_id"], o["status"]) for o in outputs[1:]] == [("1", "expired"), ("2", "expired")]
    assert [fixture.match_id for fixture in driver.processor.fixtures("x")] == ["3"]
    assert of_type("rating", driver.send(match(1, 1, score=(0, 3))))


def test_memory_is_bounded_when_no_fixture_ever_finishes():
    driver = Driver(journal_size=20, fixture_days=5)
    driver.send(*(match(day, day, score=(0, 0), status="live") for day in range(300)))
    assert driver.processor.stored_count < 50


def test_a_result_far_ahead_of_its_record_is_rejected_but_a_fixture_is_not():
    days = (NOW - START) // DAY
    near, fixture, typo = (
        match(1, days + 2, score=(1, 0)),
        match(2, days + 700),
        match(3, days + 365, score=(1, 0)),
    )
    driver = Driver()
    assert not of_type("rejected", driver.send(near, fixture))
    assert "more than 30 days after the record was sent" in driver.send(typo)[0]["reason"]


def merge(team, into):
    return {"type": "merge", "league": "x", "team": team, "into": into}


def two_ids(old):
    return [
        match(1, 0, old, "B", (3, 0)),
        match(2, 1, "New", "C", (0, 1)),
        match(3, 2, "B", "C", (1, 1)),
        match(4, 3, ["C", old], ["B", "D"], (2, 1)),
        match(5, 9, "B", old),
    ]


@pytest.mark.parametrize("position", range(6))
@pytest.mark.parametrize("preset", ["generic", "elo", "esports"])
def test_merged_ids_are_rated_as_if_they_had_always_been_one(preset, position):
    merged, clean, events = Driver(preset), Driver(preset), two_ids("Old")
    merged.send(*events[:position], merge("Old", "New"), *events[position:])
    expected = clean.send(*two_ids("New"))[-1]
    assert merged.ratings == clean.ratings
    fixture = [f for f in of_type("forecast", merged.outputs) if f["match_id"] == "5"][-1]
    assert (fixture["away"], chances(fixture)) == ("New", chances(expected))
    assert merged.send(merge("Old", "New"), merge("New", "Old"), events[0]) == []


def test_teams_that_have_met_cannot_be_merged(driver):
    before = driver.ratings
    assert "both play in match 'h-1'" in driver.send(merge("A", "B"))[0]["reason"]
    driver.send(merge("C", "A"))
    assert "cannot play itself" in driver.send(match(1, 1, "A", "C", (1, 0)))[0]["reason"]
    assert driver.ratings == before


def test_a_merge_that_reaches_past_the_journal_is_rejected():
    driver = Driver(journal_size=2)
    driver.send(*HISTORY)
    assert "older than the journal" in driver.send(merge("A", "Z"))[0]["reason"]


@pytest.mark.parametrize(
    ("limit", "events"),
    [
        ("MAX_TEAMS", [match(1, 0, score=(1, 0)), match(2, 1, "A", "C", (1, 0))]),
        ("MAX_FIXTURES", [match(1, 0), match(2, 0), match(3, 0)]),
        ("MAX_LEAGUES", [match(1, 0, league=league) for league in "abc"]),
    ],
)
def test_counts_past_their_limit_are_refused(monkeypatch, limit, events):
    monkeypatch.setattr(limits, limit, 2)
    driver = Driver()
    (rejected,) = of_type("rejected", driver.send(*events))
    assert rejected["offset"] == len(events) - 1
    assert "which is the limit" in rejected["reason"]
    assert not of_type("rejected", driver.send(events[0] | {"home_score": 4, "away_score": 0}))
