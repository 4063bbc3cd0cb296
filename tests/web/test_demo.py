import json
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace
from urllib.request import urlopen

import pytest

from stream.analysis import simulated
from stream.models import config
from stream.web.demo import script
from tests.support.web import live, match, result, running


def demo(*arguments, status=0, port=0):
    command = [sys.executable, "-m", "stream", "demo", "--port", *map(str, (port, *arguments))]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr if status else done.stdout


def table(printed):
    return printed.rpartition("\n\n")[2]


@pytest.fixture(scope="module")
def embedded_season():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        printed = demo("--teams", 4, port=port)
    assert printed.startswith("Dashboard: http://127.0.0.1:") and f":{port}/" not in printed
    return printed


def test_from_a_script_it_plays_the_whole_season_and_exits(embedded_season):
    for news in ("GOAL", "DISALLOWED", "RED CARD", "CORRECTED", "POSTPONED", "ALERT"):
        assert f"  {news}  " in embedded_season
    assert embedded_season.count("  RESULT  ") == 12
    assert all(club in table(embedded_season) for club in simulated.CLUBS[:4])


def test_real_servers_give_the_same_season_and_can_play_it_again(embedded_season, kafka, redis_url, prefix):
    for _ in range(2):
        printed = demo("--teams", 4, "--kafka", kafka, "--redis", redis_url, "--prefix", prefix)
        assert printed.count("  GOAL  ") == embedded_season.count("  GOAL  ")
        assert table(printed) == table(embedded_season)


def test_it_plays_a_file_keeps_serving_and_stops_on_a_signal(tmp_path):
    path = tmp_path / "matches.csv"
    path.write_text(
        "time,home,away,home_score,away_score\n2025-01-01,[red]A\x1b[2J,B,2,0\n2025-01-08,B,C,1,1\n"
    )
    with running("demo", path, "--port", 0, "--stay", "--speed", 0) as process:
        lines = []
        while not lines or not lines[-1].startswith("The last match"):
            lines.append(next(process.stdout))
        with urlopen(f"{process.url}api/leagues") as response:
            assert json.load(response) == [{"league": "default", "teams": 3, "live": 0, "upcoming": 0}]
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert "RESULT      [red]A\\x1b[2J 2-0 B" in lines[0]


def test_half_of_the_servers_is_refused(kafka):
    assert "both --kafka and --redis" in demo("--kafka", kafka, status=1)


def statuses(cues):
    return [json.loads(cue.record[1]).get("status") for cue in cues]


def test_a_table_gets_fixtures_and_only_its_last_results_are_paced():
    played = script.file_script(list(simulated.records(simulated.results(600))), config.load())
    assert len(played.opening) == 100
    assert statuses(played.cues).count("scheduled") == statuses(played.cues).count(None) == 500
    announced = set()
    for event in (json.loads(cue.record[1]) for cue in played.cues):
        assert ("home_score" in event) == (event["match_id"] in announced)
        announced.add(event["match_id"])


def test_a_feed_is_played_as_it_is_from_its_first_live_snapshot():
    records = list(
        simulated.records([result("old", 1, 0), match(), live(1), {"league": "bad"}, result("m", 0, 0)])
    )
    played = script.file_script(records, config.load())
    assert [cue.record[1] for cue in (*played.opening, *played.cues)] == [record.value for record in records]
    assert len(played.opening) == 2


async def test_speed_sets_the_pace_and_long_gaps_are_cut_short(monkeypatch):
    now, sent = 0.0, []

    async def sleep(seconds):
        nonlocal now
        now += max(0, seconds)

    async def send(batch):
        sent.extend((now, value) for _, value in batch)

    monkeypatch.setattr(script, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(script.asyncio, "sleep", sleep)
    await script.play([script.Cue(wait, (None, wait)) for wait in (0, 60, 0, 86_400)], send, speed=120)
    assert sent == [(0, 0), (0.5, 60), (0.5, 0), (0.5 + script.LONGEST_WAIT, 86_400)]
