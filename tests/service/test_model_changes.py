"""`rebuild`, shadows, `export` and `import`, on running workers."""

import gzip
import json
import math

import pytest

from stream.events.inputs import LogRecord
from stream.events.outputs import encode
from stream.league.processor import Processor
from stream.models import config as configs
from stream.service.reader import StateReader
from stream.service.topics import Topics
from tests.support.driver import NOW, match
from tests.support.feeds import messy_leagues
from tests.support.messy import messy_feed
from tests.support.service import differences


def final_state(events, preset):
    """The last rating of each team that has matches, and the last forecast of each open match."""
    records = [LogRecord(0, NOW * 1000, None, encode(event)) for event in events]
    outputs = [json.loads(encode(output)) for output in Processor(configs.load(preset)).process(records)]
    latest = {
        (record["league"], record.get("team") or record["match_id"]): record | {"offset": None}
        for record in outputs
        if record["type"] in ("rating", "forecast")
    }
    return standing(latest)


def standing(latest):
    return {
        key: r for key, r in latest.items() if r.get("matches") or r.get("status") in ("scheduled", "live")
    }


def published_state(service):
    return standing(service.latest("ratings") | service.latest("forecasts"))


def test_rebuild_switches_running_workers(service, private_redis):
    events = messy_leagues()
    service.send(events[:700])
    worker = service.start_worker("--preset", "elo")
    service.checkpointed()
    assert "skillstream rebuild" in service.run("worker", "--preset", "football", succeed=False)

    assert "have switched" in service.run("rebuild", "--preset", "football")
    assert published_state(service) == final_state(events[:700], "football")
    assert service.ask_redis(StateReader.config) == configs.load("football")
    assert not private_redis.client().keys(f"*{configs.load('elo').fingerprint}*")
    assert "no usable checkpoint" not in worker.log

    # A worker that comes back with its old options must not undo the change, even with no Redis to go by.
    worker.stop()
    private_redis.client().flushall()
    service.start_worker("--preset", "elo")
    service.send(events[700:])
    service.settle()
    assert published_state(service) == final_state(events, "football")


def test_a_shadow_runs_beside_the_live_model_and_both_are_scored(service):
    service.send(messy_leagues())
    shadow = Topics(service.topics.prefix, "trial")
    service.start_worker("--preset", "elo")
    service.start_worker("--preset", "football", "--shadow", "trial").wait_for("serving")
    service.settle()
    service.settle(shadow)
    assert not differences(service.outputs(), service.replayed(configs.load("elo")))
    assert not differences(service.outputs(shadow), service.replayed(configs.load("football")))

    overall = json.loads(service.run("compare", "trial", "--json"))[-1]
    for name, topics in (("live", None), ("shadow", shadow)):
        results = [r for r in service.latest("forecasts", topics).values() if r["status"] == "finished"]
        losses = [-math.log(result["prematch"][f"p_{result['winner']}"]) for result in results]
        assert (overall["matches"], overall[name]) == (len(losses), pytest.approx(sum(losses) / len(losses)))


def test_an_imported_league_goes_on_and_survives_a_flush_and_a_rebuild(service, private_redis, tmp_path):
    events, state = messy_feed(3).events, tmp_path / "x.state"
    (tmp_path / "history.jsonl").write_bytes(b"\n".join(map(encode, events[:500])))
    service.run("export", tmp_path / "history.jsonl", "--out", state)
    service.send([match("old", 1, "Gone", "Too", (1, 0)), match("open", 2, "Gone", "Too")])
    worker = service.start_worker()
    service.checkpointed()

    assert "--replace" in service.run("import", state, succeed=False)
    service.run("import", state, "--replace")
    service.send(events[500:700])
    service.checkpointed()
    assert published_state(service) == final_state(events[:700], "generic")

    service.run("export", "--out", tmp_path / "again.state")
    worker.stop()
    private_redis.client().flushall()
    service.start_worker()
    service.send(events[700:])
    service.settle()
    assert published_state(service) == final_state(events, "generic")

    service.run("rebuild", "--preset", "elo")
    service.run("import", tmp_path / "again.state", "--replace")
    service.settle()
    ratings = {key: record for key, record in published_state(service).items() if "team" in record}
    assert ratings.items() <= final_state(events[:700], "elo").items()
    assert len(ratings) == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"league,home,away\n", "was not made by `skillstream export`"),
        (gzip.compress(b'{"type":"skillstream-league","format":1,"league":"x"}\n\x91')[:-4], "damaged"),
        (gzip.compress(b'{"type":"skillstream-league","format":2}\n'), "upgrade skillstream"),
    ],
    ids=["a table", "cut short", "newer"],
)
def test_import_names_what_is_wrong_with_a_file(service, tmp_path, content, cause):
    (tmp_path / "state").write_bytes(content)
    assert cause in service.run("import", tmp_path / "state", succeed=False)
