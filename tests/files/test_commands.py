import csv
import io
import json
import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

from stream.cli.main import app
from stream.events.errors import SkillstreamError
from stream.files.export import csv_text, write_csv
from tests.support.messy import messy_feed
from tests.support.models import varied_events

TABLE = """league,time,home,away,home_score,away_score
cup,2024-05-01,Köln,Leeds United,2,0
cup,2024-05-08,Leeds United,=1+1,1,1
cup,2024-05-15,[red]\x1b[2J,Köln,0,1
shield,2024-05-15,Hull,York,0,1
"""
REPLAY = [sys.executable, "-m", "stream", "replay", "--preset", "elo"]


@pytest.fixture
def run(read):
    def run(*arguments, content=TABLE):
        done = CliRunner().invoke(app, [*arguments, str(read.save(content))], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    return run


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.parametrize("preset", ["generic", "football", "tennis", "esports"])
@pytest.mark.parametrize(
    "content",
    [TABLE, lines(messy_feed(1).events), lines(varied_events(120, leagues=("x", "y")))],
    ids=["table", "messy feed", "every field"],
)
def test_ratings_are_the_last_that_replay_prints(run, content, preset):
    records = map(json.loads, run("replay", "--preset", preset, content=content).stdout.splitlines())
    last = {(r["league"], r["team"]): r | {"offset": 0} for r in records if r["type"] == "rating"}
    table = json.loads(run("ratings", "--json", "--preset", preset, content=content).stdout)
    standing = [record for record in last.values() if record["matches"]]
    assert table == sorted(standing, key=lambda r: (r["league"], -r["rating"], r["team"]))


def test_ratings_can_be_narrowed(run):
    def teams(*options):
        return [row["team"] for row in json.loads(run("ratings", "--json", *options).stdout)]

    assert teams("--top", "1") == ["Köln", "York"]
    assert teams("--league", "shield") == ["York", "Hull"]
    assert teams("--min-matches", "2") == ["Köln", "Leeds United"]
    with pytest.raises(SkillstreamError, match="no league 'sheild'; did you mean 'shield'"):
        teams("--league", "sheild")


def test_names_stay_text(run):
    assert "[red]\\x1b[2J" in run("ratings").stdout
    assert "'=1+1" in [row["team"] for row in csv.DictReader(io.StringIO(run("ratings", "--csv").stdout))]


def test_csv_keeps_ordinary_ids_and_numbers(tmp_path):
    cells = {
        "=1+1": "'=1+1",
        "@a": "'@a",
        "-1+1": "'-1+1",
        " +a": "' +a",
        "-17": "-17",
        "m-1": "m-1",
        "a,b": "a,b",
    }
    write_csv(pl.DataFrame({"id": list(cells), "n": -1.5}), tmp_path / "out.csv")
    for text in ((tmp_path / "out.csv").read_text(), csv_text(["id", "n"], [(cell, -1.5) for cell in cells])):
        assert list(csv.reader(io.StringIO(text)))[1:] == [[safe, "-1.5"] for safe in cells.values()]


def test_a_what_if_is_the_forecast_of_that_fixture(run):
    fixture = run("replay", content=TABLE + "cup,2024-06-01,Leeds United,Köln,,\n").stdout.splitlines()[-1]
    what_if = json.loads(run("forecast", "leeds united", "koln", "--time", "2024-06-01", "--json").stdout)
    assert what_if | {"offset": 0, "match_id": 0} == json.loads(fixture) | {"offset": 0, "match_id": 0}
    assert "Hull + Zed wins" in run("forecast", "Hull + Zed", "York", "--new-teams").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Leeds", "Köln"], "no team 'Leeds'; did you mean 'Leeds United'"),
        (["Hull", "Köln"], "are in different leagues"),
        (["Hull", "Hull"], "cannot play itself"),
        (["X", "Y", "--new-teams"], "give --league"),
        (["Hull", "York", "--context", "weather=wet"], "reads no field 'weather'"),
    ],
)
def test_a_mistaken_what_if_is_explained(run, arguments, cause):
    with pytest.raises(SkillstreamError, match=cause):
        run("forecast", *arguments)


def test_replay_answers_each_line_of_a_slow_pipe():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*REPLAY, "-"], bufsize=0, **pipes) as process:
        for line, kind in (
            (b'{"match_id":1,"time":0,"home":"A","away":"B"}\n', "forecast"),
            (b"oops\n", "rejected"),
        ):
            process.stdin.write(line)
            assert json.loads(process.stdout.readline())["type"] == kind
        assert process.communicate()[1].startswith(
            b"warning: standard input line 2 is left out: not valid JSON"
        )
        assert process.returncode == 0


def test_replay_ends_quietly_on_a_closed_pipe(read):
    path = read.save("time,home,away,winner\n" + "2024-05-01,A,B,draw\n" * 2_000)
    with subprocess.Popen([*REPLAY, path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
