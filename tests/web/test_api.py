import asyncio
import csv
import threading
from math import log

import jsonschema
import pytest
from openapi_spec_validator import validate

from stream.analysis import simulated
from stream.events.times import parse_time
from stream.league.view import LeagueView
from stream.web import histories, jobs
from tests.support.web import embedded, live, match, read_event, result

SEASON = simulated.season(teams=6, earlier_seasons=2)
HOME, AWAY = simulated.CLUBS[:2]
NEEDED = {"team": HOME, "home": HOME, "away": AWAY, "match_id": SEASON.fixtures[0]["match_id"]}


@pytest.fixture
async def site():
    async with embedded(SEASON.events[:1100]) as site:
        yield site


async def test_every_endpoint_and_event_matches_the_openapi_document(site):
    document = await site.get("openapi.json")
    validate(document)

    def check(value, schema):
        jsonschema.validate(value, schema | {"components": document["components"]})

    for path, item in document["paths"].items():
        query = {each["name"]: NEEDED[each["name"]] for each in item["get"]["parameters"] if each["required"]}
        [(kind, content)] = item["get"]["responses"]["200"]["content"].items()
        async with site.client.get(path, params=query) as response:
            assert (response.status, response.content_type) == (200, kind), path
            if kind == "application/json":
                assert await response.json(), path
                check(await response.json(), content["schema"])
            elif kind == "text/csv":
                rows = list(csv.DictReader((await response.text("utf-8-sig")).splitlines()))
                found = await site.get(path[5:-4], **query)
                found = found if isinstance(found, list) else list(found.values())[-1]
                assert len(rows) == len(found), path
            else:
                events = content["x-events"]

    async with site.client.get("/api/stream") as stream:
        while events:
            name, _, data = await read_event(stream, skip=())
            if name == "snapshot":
                site.feed(SEASON.events[1100:1700])
            if name in events:
                check(data, events.pop(name))


async def test_the_table_and_matches_are_the_state_machines(site):
    table = [(rating.team, rating.rating) for rating in site.processor.table("demo")]
    assert [(row["team"], row["rating"]) for row in await site.get("ratings")] == table
    assert [row["team"] for row in await site.get("ratings", skip=2, limit=2)] == [table[2][0], table[3][0]]
    assert (await site.get("team", team=table[3][0]))["rank"] == 4
    fixtures = [fixture.match_id for fixture in site.processor.fixtures("demo")]
    assert [row["match_id"] for row in await site.get("matches")] == fixtures


async def test_a_what_if_equals_the_fixtures_own_forecast(site):
    fixture = (await site.get("matches", stage="upcoming"))[-1]
    query = {name: fixture[name] for name in ("home", "away", "time")}
    assert (await site.get("forecast", **query))["p_home"] == pytest.approx(fixture["p_home"], abs=0.005)
    assert (await site.get("forecast", **query, neutral="true"))["p_home"] < fixture["p_home"]


async def test_calibration_scores_the_prematch_forecasts_of_results_that_stand():
    events = [result("a", 2, 0), result("b", 0, 1, day=2), result("b", 1, 1, day=2), result("c", 0, 1, day=3)]
    unscored = [match("c", day=3, status="void"), result("d", 3, 0, day=4, finish="awarded"), live(1, day=5)]
    async with embedded([*events, *unscored]) as site:
        first, second = [(await site.get("match", match_id=name))["forecast"]["prematch"] for name in "ab"]
        scores = (await site.get("calibration"))["scores"]
    assert scores["matches"] == 2
    assert scores["log_loss"] == pytest.approx(-(log(first["p_home"]) + log(second["p_draw"])) / 2, abs=1e-4)


async def test_season_odds_give_one_title_and_follow_the_seed(site):
    odds = (await site.get("odds", seasons=2000, top=2, relegated=1))["teams"]
    assert [round(sum(row[name] for row in odds), 2) for name in ("p_title", "p_top", "p_relegation")] == [
        1,
        2,
        1,
    ]
    assert odds != (await site.get("odds", seasons=2000, top=2, relegated=1, seed=1))["teams"]


async def test_season_odds_count_an_awarded_match():
    events = [result("a", 1, 1), result("b", 3, 0, day=2, finish="awarded"), match("c", day=9)]
    async with embedded(events) as site:
        assert {row["team"]: row["points"] for row in (await site.get("odds"))["teams"]} == {
            "Leeds": 4,
            "Fulham": 1,
        }


async def test_history_is_that_of_a_clean_feed_after_a_late_result():
    results = list(simulated.results(60, teams=4))
    async with embedded(results) as clean, embedded([*results[:5], *results[6:], results[5]]) as messy:
        published = (await clean.get("team", team="team-0"))["ratings"]
        history = await messy.get("history", team="team-0")
    points = history["points"]
    assert [(point["time"], point["rating"]) for point in points] == [
        (p["time"], p["rating"]) for p in published
    ]
    assert [point["time"] for point in points] == sorted((point["time"] for point in points), key=parse_time)
    assert history["smoothing"]["converged"]
    assert points[0]["smoothed_sd"] < points[0]["sd"]


async def test_elo_has_a_live_history_and_no_smoothed_one():
    async with embedded([result("a", 1, 0)], preset="elo") as site:
        [point] = (await site.get("history", team="Leeds"))["points"]
    assert point["rating"] > 1500
    assert point["smoothed"] is None


async def test_history_refuses_a_league_past_its_limit(site, monkeypatch):
    monkeypatch.setattr(histories, "MAX_RESULTS", 10)
    assert "skillstream history" in (await site.get("history", 400, team=HOME))["error"]


@pytest.mark.parametrize(
    ("name", "query", "status", "cause"),
    [
        ("ratings", {"league": "nope"}, 404, "no league is called 'nope'"),
        ("ratings", {"limit": 10_001}, 400, "limit"),
        ("ratings", {"leage": "demo"}, 400, "leage"),
        ("matches", {"stage": "soon"}, 400, "stage"),
        ("match", {}, 400, "match_id"),
        ("team", {"team": "Nobody"}, 404, "Nobody"),
        ("forecast", {"home": HOME, "away": "Nobody"}, 404, "Nobody"),
        ("forecast", {"home": HOME, "away": HOME}, 400, "cannot play itself"),
        ("forecast", {"home": HOME, "away": AWAY, "time": "soon"}, 400, "RFC 3339"),
        ("forecast", {"home": HOME, "away": AWAY, "context": "[" * 1900}, 400, "context"),
        ("forecast", {"home": HOME, "away": AWAY, "context": '{"type": "merge"}'}, 400, "does not read"),
        ("odds", {"seasons": 10**9}, 400, "seasons"),
        ("nothing", {}, 404, "Not Found"),
    ],
)
async def test_a_bad_request_is_told_its_cause(name, query, status, cause):
    async with embedded(SEASON.history) as site:
        assert cause in (await site.get(name, status, **query))["error"]


async def test_the_league_must_be_named_once_there_are_two(site):
    site.feed([live(1)])
    assert "league=NAME" in (await site.get("ratings", 400))["error"]


async def test_work_past_the_time_limit_is_ended(site, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_SECONDS", -1)
    assert "command line" in (await site.get("odds", 400))["error"]


async def test_other_requests_are_answered_while_a_costly_one_runs(site, monkeypatch):
    started, may_finish, forecast = threading.Event(), threading.Event(), LeagueView.forecast

    def slow(*arguments, **options):
        started.set()
        assert may_finish.wait(30)
        return forecast(*arguments, **options)

    monkeypatch.setattr(LeagueView, "forecast", slow)
    costly = asyncio.create_task(site.get("forecast", home=HOME, away=AWAY))
    await asyncio.to_thread(started.wait)
    assert await site.get("ratings")
    may_finish.set()
    assert (await costly)["home"] == HOME
