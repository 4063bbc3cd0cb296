import csv
import io
import json

import pytest
from typer.testing import CliRunner

from stream.cli.main import app
from stream.events.errors import SkillstreamError
from tests.support.service import Service

TABLE = r"""league,time,home,away,home_score,away_score
cup,2024-05-01,Köln,$\frac$,2,0
cup,2024-05-08,$\frac$,=1+1,1,1
cup,2024-06-15,=1+1,Köln,0,1
cup,2024-07-01,Köln,Unplayed,,
shield,2024-05-15,Hull,York,0,1
"""


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "matches.csv"
    path.write_text(TABLE, encoding="utf-8")
    return path


@pytest.fixture
def run(table):
    def run(*arguments, exit_code=0):
        done = CliRunner().invoke(app, ["history", *map(str, (table, *arguments))], catch_exceptions=False)
        assert done.exit_code == exit_code, done.output
        return done

    return run


def test_csv_and_json_hold_the_same_curves(run, tmp_path):
    run("--out", tmp_path / "curves.json")
    document = json.loads((tmp_path / "curves.json").read_bytes())
    assert document == json.loads(run("--json").stdout)
    assert all(league["convergence"]["converged"] for league in document["leagues"])
    points = [
        (league["league"], *row.values()) for league in document["leagues"] for row in league["ratings"]
    ]
    _, *rows = csv.reader(io.StringIO(run("--csv").stdout))
    assert [(a, team.lstrip("'"), time, float(r), float(sd)) for a, team, time, r, sd in rows] == points
    assert len(rows) == 8 and rows[0][1:3] == ["Köln", "2024-05-01T00:00:00Z"]
    assert "'=1+1" in {row[1] for row in rows}


def test_the_table_as_of_a_date(run):
    (league,) = json.loads(run("--league", "cup", "--date", "2024-05-02", "--json").stdout)["leagues"]
    assert [(row["team"], row["matches"]) for row in league["ratings"]] == [("Köln", 1), (r"$\frac$", 1)]
    assert "No team had played" in run("--date", "2020-01-01").stdout


def test_people_get_peaks_or_a_teams_curve(run):
    peaks = run("--top", "1").stdout
    assert "cup: the highest peaks" in peaks and "York" in peaks and "Hull" not in peaks
    curve = run("--team", "koln", "--step", "20").stdout
    assert [line.split()[1] for line in curve.splitlines() if "Köln" in line] == [
        "2024-05-01",
        "2024-05-21",
        "2024-06-10",
    ]
    assert "shield" not in curve and "converged" in curve


def test_a_plot_keeps_names_as_text(run, tmp_path):
    run("--team", r"$\frac$", "--team", "York", "--plot", tmp_path / "plot.svg")
    picture = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert r"$\frac$ (cup)" in picture and "York (shield)" in picture


def test_not_converging_is_a_warning(run):
    done = run("--max-iterations", "2", "--json")
    assert "did not converge" in done.stderr
    assert not json.loads(done.stdout)["leagues"][0]["convergence"]["converged"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--team", "Yrok"], "did you mean 'York'"),
        (["--team", "Unplayed"], "no result for a team 'Unplayed'"),
        (["--league", "cpu"], "no league 'cpu'"),
        (["--preset", "elo"], "cannot be smoothed"),
        (["--plot", "plot.png"], "needs --league or --team"),
        (["--out", "missing/curves.csv"], "no directory"),
    ],
)
def test_mistakes_are_named(run, arguments, message):
    with pytest.raises(SkillstreamError, match=message):
        run(*arguments)


@pytest.mark.parametrize(
    "arguments", [["--date", "soon"], ["--date", "2024-05-02", "--step", "1"], ["--plot", "plot.doc"]]
)
def test_bad_options_are_named(run, arguments):
    assert arguments[0] in run(*arguments, exit_code=2).stderr


def test_stored_results_give_the_history_that_their_file_does(kafka, redis_url, table, run, tmp_path):
    with Service(kafka, redis_url, tmp_path) as service:
        service.run("publish", table)
        service.start_worker("--preset", "elo")
        service.checkpointed()
        assert service.run("history", "--csv", "--preset", "generic") == run("--csv").stdout
        assert "cannot be smoothed" in service.run("history", succeed=False)
