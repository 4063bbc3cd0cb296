"""Whatever order the news comes in, and wherever a batch or a process ends, the outcome is the same."""

import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream.events.decoding import EventDecoder
from stream.league import lifecycle
from stream.league.processor import Processor
from stream.league.stored import Stored
from stream.models.config import preset_names
from stream.numerics.undo import STRETCH
from tests.support.driver import Driver, chances, match, of_type
from tests.support.messy import assert_no_withdrawn_alert_stands, messy_feed
from tests.support.models import MODELS, varied_events

SIDES = [*"ABCDE", ["F", "G"], {"H": 0.5, "I": 2}]
every_preset = pytest.mark.parametrize("preset", preset_names())


@st.composite
def snapshots(draw, statuses):
    home, away = draw(st.permutations(SIDES))[:2]
    day = draw(st.sampled_from([0, 0, 1, 2, 2.5, 30, 400]))
    extras = {
        "status": draw(st.sampled_from(statuses)),
        "season": int(day // 300),
        "neutral": draw(st.booleans()),
        "surface": draw(st.sampled_from(["clay", "hard", None])),
        "odds_home": draw(st.sampled_from([None, 1.5])),
        "odds_away": 4,
    }
    score = draw(st.tuples(st.integers(0, 6), st.integers(0, 6)))
    return match(draw(st.integers(0, 11)), day, home, away, score, **extras)


@st.composite
def revised_feeds(draw):
    """A feed with every revision in any order and some twice, and the results that stand in the end."""
    versions = draw(
        st.lists(snapshots(["finished"] * 5 + ["void", "live", "scheduled"]), min_size=5, max_size=30)
    )
    events = [event | {"revision": revision} for revision, event in enumerate(versions)]
    last = {event["match_id"]: event for event in events}.values()
    clean = sorted(
        (e for e in last if e["status"] == "finished"), key=lambda e: (e["time"], str(e["match_id"]))
    )
    return draw(st.permutations(events + draw(st.lists(st.sampled_from(events), max_size=6)))), clean


def team_states(driver):
    driver.processor.mark_all_changed()
    return {(b.kind, b.name): b.state for b in driver.processor.take_changes().blocks if b.matches}


@every_preset
@settings(max_examples=25)
@given(feed=revised_feeds())
def test_any_shuffle_duplication_correction_and_voiding_ends_as_a_clean_replay(preset, feed):
    messy, clean = Driver(preset), Driver(preset)
    messy.send(*feed[0])
    clean.send(*feed[1])
    assert not of_type("rejected", messy.outputs)
    assert messy.ratings == clean.ratings
    assert team_states(messy) == team_states(clean)  # To the last bit, not only after rounding


@pytest.mark.parametrize("journal_size", [STRETCH, 2 * STRETCH + 9, 10 * STRETCH])
@pytest.mark.parametrize("model", ["elo", "football", "every-option"])
def test_changes_far_back_in_a_long_history_end_as_a_clean_replay(model, journal_size):
    rng, options = random.Random(journal_size), {"model": MODELS[model], "journal_size": journal_size}
    messy, clean = Driver(None, 4e9, **options), Driver(None, 4e9, **options)
    events = varied_events(5 * STRETCH)
    for number in range(len(events)):
        messy.send(events[number])
        if rng.random() < 0.1:
            back = max(number - rng.randrange(journal_size), 0)
            change = rng.choice([{"status": "void"}, {"status": "finished", "winner": "away"}])
            if not of_type("rejected", messy.send(events[back] | change)):
                events[back] |= change
        if rng.random() < 0.01:
            stored, messy.processor = messy.processor.snapshot(), Processor(messy.config)
            messy.processor.restore(stored)
    clean.send(*events)
    assert messy.ratings == clean.ratings
    assert team_states(messy) == team_states(clean)


@settings(max_examples=40)
@given(feed=revised_feeds())
def test_standing_matches_are_those_that_the_league_rates(feed):
    driver = Driver()
    driver.send(*feed[0])
    decoder = EventDecoder(driver.config.context_fields)
    standing = lifecycle.standing(map(decoder.convert, feed[0]))
    assert [m for m in standing if m.rated] == driver.processor.results("x")


def with_merges(events, rng):
    events = list(events)
    for team, into in (("T0", "U0"), ("U0", "V0"), ("T1", "T2")):
        events.insert(
            rng.randrange(len(events)), {"type": "merge", "league": "x", "team": team, "into": into}
        )
    return events


@pytest.mark.parametrize("journal_size", [1, 7, 1000])
@pytest.mark.parametrize("preset", ["generic", "elo", "football", "esports"])
def test_batch_boundaries_and_restarts_change_no_output(preset, journal_size):
    rng = random.Random(journal_size)
    options = {"journal_size": journal_size, "fixture_days": 10, "alerts": {"settled_after": 2, "jump": 12}}
    feed = [event for event in messy_feed(journal_size, rounds=14).events if rng.random() < 0.9]
    events = with_merges(feed, rng)
    whole, broken = Driver(preset, **options), Driver(preset, **options)
    whole.send(*events)

    log = []
    while broken.offset < len(events):
        broken.send(*events[broken.offset : broken.offset + rng.choice((1, 2, 20))])
        log += msgspec.msgpack.decode(
            msgspec.msgpack.encode(broken.processor.take_changes().entries), type=list[Stored]
        )
        oldest = rng.randrange(len(log) + 1)
        log = log[oldest:] + list(filter(broken.processor.is_current, log[:oldest]))
        if rng.random() < 0.3:
            broken.processor = Processor(broken.config)
            broken.processor.restore(log)
    assert broken.outputs == whole.outputs
    assert {"forecast", "rating", "alert"} <= {output["type"] for output in whole.outputs}


def test_changed_blocks_keep_a_copy_of_the_league_current():
    driver, copy = Driver("esports"), {}
    events = messy_feed(3, rounds=8).events
    for start in range(0, len(events), 9):
        driver.send(*events[start : start + 9])
        copy |= {(block.kind, block.name): block for block in driver.processor.take_changes().blocks}
    assert {key: block.state for key, block in copy.items() if block.matches} == team_states(driver)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("preset", ["generic", "elo", "football"])
def test_a_messy_live_feed_ends_as_the_clean_one(preset, seed):
    feed, messy, clean = messy_feed(seed), Driver(preset, alerts={"jump": 15}), Driver(preset)
    messy.send(*feed.events)
    clean.send(*feed.clean)
    assert messy.ratings == clean.ratings
    assert_no_withdrawn_alert_stands(feed, messy.outputs)
    assert {alert["state"] for alert in of_type("alert", messy.outputs)} == {"raised", "retracted"}


def test_leagues_that_share_an_engine_do_not_touch_each_other():
    feeds = [messy_feed(seed, league=f"l{seed}", rounds=6).events for seed in range(3)]
    together = Driver()
    together.send(*(event for events in zip(*feeds, strict=False) for event in events))
    for number, events in enumerate(feeds):
        alone = Driver()
        alone.send(*events[: min(map(len, feeds))])
        mixed = [output | {"offset": 0} for output in together.outputs if output["league"] == f"l{number}"]
        assert mixed == [output | {"offset": 0} for output in alone.outputs]


@every_preset
def test_a_correction_reaches_opponents_of_opponents_and_their_fixtures(preset):
    chain = [match(1, 0, "A", "B", (3, 0)), match(2, 1, "B", "C", (2, 1)), match(3, 2, "C", "D", (2, 0))]
    fixture, fix = match(4, 9, "D", "E"), match(1, 0, "A", "B", (0, 3))
    corrected, clean = Driver(preset), Driver(preset)
    corrected.send(*chain, fixture)
    outputs = corrected.send(fix)
    expected = clean.send(fix, *chain[1:], fixture)[-1]
    assert {"A", "B", "C"} <= {rating["team"] for rating in of_type("rating", outputs)}
    assert corrected.ratings == clean.ratings
    latest = [forecast for forecast in of_type("forecast", corrected.outputs) if forecast["match_id"] == "4"][
        -1
    ]
    assert chances(latest) == chances(expected)


def test_only_ratings_that_changed_are_published_again():
    driver = Driver(None, model={"type": "elo"})
    driver.send(match(1, 0, "A", "B", (1, 0)), match(2, 1, "C", "D", (1, 0)))
    outputs = driver.send(match(1, 0, "A", "B", (0, 1)))
    assert [rating["team"] for rating in of_type("rating", outputs)] == ["A", "B"]


def test_a_fixture_that_arrives_after_later_results_is_forecast_without_them():
    late, timely = Driver(), Driver()
    first, fixture, later = match(1, 0, score=(1, 0)), match(2, 1), match(3, 2, score=(5, 0))
    assert chances(late.send(first, later, fixture)[-1]) == chances(timely.send(first, fixture)[-1])


def test_a_change_older_than_the_journal_is_rejected_and_never_applied_twice():
    results = [
        match(number, number, *random.Random(number).sample("ABCD", 2), (number % 3, 1))
        for number in range(40)
    ]
    short, unbounded = Driver(journal_size=10), Driver()
    short.send(*results)
    unbounded.send(*results)
    for event in (results[0], results[29] | {"home_score": 9}, match("new", 3, score=(1, 0))):
        (rejected,) = short.send(event)
        assert "older than the league's last 10 results" in rejected["reason"]
    for driver in (short, unbounded):
        driver.send(results[30] | {"home_score": 9})
    assert short.ratings == unbounded.ratings
    assert len(short.processor.results("x")) == 10


def test_a_league_moves_to_another_model_only_with_its_whole_history():
    events = [match(number, number, score=(number % 3, 1)) for number in range(6)] + [match("next", 9)]
    source, short, moved, native = Driver("elo"), Driver("elo", journal_size=2), Driver(), Driver()
    for driver in (source, short, native):
        driver.send(*events)
    moved.processor.replace_league(source.processor.snapshot())
    assert moved.processor.republish(0) == native.processor.republish(0)
    with pytest.raises(ValueError, match="another model"):
        moved.processor.replace_league(short.processor.snapshot())
    assert moved.processor.republish(0) == native.processor.republish(0)
