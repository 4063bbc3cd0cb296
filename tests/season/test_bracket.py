"""Bracket odds against exact sums, and the `simulate` command."""

import json

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from stream.analysis import simulated
from stream.analysis.season import BracketOptions, bracket_odds
from stream.cli.main import app
from stream.events.errors import SkillstreamError
from stream.events.outputs import encode_lines
from stream.models import doubt
from tests.support.driver import Driver, match
from tests.support.live import League
from tests.support.models import filter_model, term
from tests.support.service import Service

MANY = 200_000


def rated(sd):
    driver = Driver(None, model=filter_model(term("skill", {"type": "constant", "sd": sd})))
    driver.send(
        *(match(n, n, team, "Z", (1, 0), home_rating=1400 + 70 * n) for n, team in enumerate("ABCDEFG"))
    )
    return driver.processor.view("x")


def exact(entrants, beats):
    """Each entrant's chances of winning each round, where `beats` may give arrays."""
    if len(entrants) == 1:
        return {entrants[0]: [1.0]}
    halves = exact(entrants[: len(entrants) // 2], beats), exact(entrants[len(entrants) // 2 :], beats)
    return {
        team: [*path, path[-1] * sum(way[-1] * beats(team, other) for other, way in opponents.items())]
        for own, opponents in (halves, halves[::-1])
        for team, path in own.items()
    }


@pytest.mark.parametrize(("sd", "series"), [(1e-4, 1), (1e-4, 7), (1.0, 1), (1.0, 3)])
def test_a_bracket_agrees_with_the_exact_sum_over_ratings(sd, series):
    view, entrants = rated(sd), ["G", None, "C", "D", "F", "A", "E", "B"]
    normals = stats.qmc.MultivariateNormalQMC(np.zeros(8), rng=0).random(2**13).T
    skill = {
        r.team: (r.rating + r.sd * z) / doubt.POINTS_PER_LUCK
        for r, z in zip(view.table(), normals, strict=True)
    }

    def beats(team, other):
        if team is None or other is None:
            return float(other is None)
        return stats.binom.sf(series // 2, series, stats.norm.cdf(skill[team] - skill[other]))

    expected = exact(entrants, beats)
    result = bracket_odds(view, entrants, BracketOptions(seasons=MANY, series=series))
    assert result.rounds == ["semi-final", "final", "title"] and len(result.teams) == 7
    for row in result.teams:
        assert row.p_rounds == pytest.approx(
            [np.mean(chance) for chance in expected[row.team][1:]], abs=0.005
        )


@pytest.mark.parametrize("preset", ["football", "elo", "tennis"])
def test_one_tie_is_the_chance_of_going_through(preset):
    view = League(preset, "football").processor.view("x")
    through = view.forecast("F", "A", neutral=True, context={"knockout": True})
    result = bracket_odds(view, ["F", "A"], BracketOptions(seasons=MANY))
    assert (result.teams[1].team, result.teams[1].p_title) == ("F", pytest.approx(through.p_home, abs=0.004))


def test_a_lone_entrant_wins():
    assert bracket_odds(rated(1), [None, None, None, "A"]).teams[0].p_rounds == [1, 1]


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    """Three seasons of six clubs, and the first two rounds of the fourth."""
    season, path = simulated.season(teams=6), tmp_path_factory.mktemp("season") / "feed.jsonl"
    results = [moment.event for moment in season.play if moment.event["status"] == "finished"]
    path.write_bytes(encode_lines(season.history + season.fixtures + results[:7]))
    return path


def simulate(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_command_prints_a_table_or_json(feed):
    lines = simulate(feed, "--top", 2, "--adjust", "Dunhollow=-50").splitlines()
    assert lines[0] == "demo, season 2024/25"
    assert lines[1].split() == [
        "Team",
        "Played",
        "Points",
        "Expected",
        "Position",
        "Title",
        "Top",
        "2",
        "Relegated",
    ]
    assert lines[8].startswith("Dunhollow") and lines[8].endswith("100.0%")
    assert lines[-1] == "6 played and 24 to play; 10,000 seasons, with football points."
    printed = json.loads(simulate(feed, "--json", "--points", "2, 1, 0", "--tie-breaks", "Head-to-head"))
    assert sum(row["points"] for row in printed["teams"]) == 12


def test_as_of_hides_all_that_came_later(feed, tmp_path):
    events = [json.loads(line) for line in feed.read_text().splitlines()]
    for event in events:
        if event["time"] >= "2023-09-01" and "home_score" in event:
            event["home_score"] += 5
    (tmp_path / "other.jsonl").write_bytes(encode_lines(events))
    printed = simulate(feed, "--as-of", "2023-09-01", "--json")
    assert printed == simulate(tmp_path / "other.jsonl", "--as-of", "2023-09-01", "--json")
    assert [json.loads(printed)[key] for key in ("season", "played", "remaining")] == ["2023/24", 9, 21]


def test_the_command_plays_a_bracket(feed):
    lines = simulate(feed, "--bracket", "dunhollow, BYE, Eastmarch, Cinder Vale").splitlines()
    assert lines[1].split() == ["Team", "Final", "Title"]
    assert next(line for line in lines if line.startswith("Dunhollow")).split()[1] == "100.0%"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--bracket", "Dunhollow,Eastmarch,Cinder Vale"], "places, not 3"),
        (["--bracket", "Dunhollow,Dunhollow"], "more than once"),
        (["--bracket", "Dunhollow,Eastmarsh"], "did you mean 'Eastmarch'"),
        (["--bracket", "Dunhollow,Eastmarch", "--series", "2"], "odd number"),
        (["--series", "3"], "need --bracket"),
        (["--points", "3,1"], "points: expected array of length 3"),
        (["--adjust", "Dunhollow=lots"], "adjustments"),
        (["--league", "epl"], "no league 'epl'"),
    ],
)
def test_the_command_names_a_mistake(feed, arguments, message):
    with pytest.raises(SkillstreamError, match=message):
        simulate(feed, *arguments)


def test_redis_gives_the_odds_that_the_file_does(kafka, redis_url, tmp_path, feed):
    with Service(kafka, redis_url, tmp_path) as service:
        service.run("publish", feed)
        service.start_worker("--preset", "football")
        service.checkpointed()
        assert service.run("simulate", "--json") == simulate(feed, "--preset", "football", "--json")
