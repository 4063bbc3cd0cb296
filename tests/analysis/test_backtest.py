import csv
import io
import json
import math
from pathlib import Path

import pytest

from stream.analysis import simulated
from stream.analysis.backtest import backtest
from stream.events.errors import SkillstreamError
from stream.models import config
from tests.support.driver import START, Driver, chances, match, of_type
from tests.support.models import EVERY_OPTION, MODELS, frame_of, varied_events


def backtested(events, preset="generic", **options):
    settings = config.load(preset)
    return backtest(frame_of(events), {preset: settings}, **options)


@pytest.mark.parametrize("name", [*config.preset_names(), "every-option", "every-elo-option"])
def test_forecasts_are_the_state_machines(name):
    events = varied_events(300, leagues="xyz")
    driver = Driver(None, now=4e9, model=MODELS[name], leagues={"z": EVERY_OPTION})
    expected = {}
    for forecast in of_type("forecast", driver.send(*events)):
        if forecast["status"] != "expired":
            expected[forecast["match_id"]] = chances(forecast.get("prematch") or forecast)
    frame = frame_of(events, driver.config.context_fields)
    forecasts = backtest(frame, {name: driver.config}).forecasts()
    assert {match_id: tuple(row) for match_id, *row in forecasts.rows()} == expected


def test_only_row_by_row_sees_results_of_the_same_time():
    events = [match(number, 0, score=(2, 0)) for number in range(2)]
    first, second = backtested(events).forecasts()["p_home"]
    assert first == second < backtested(events, method="row_by_row").forecasts()["p_home"][1]


def test_the_smoother_sees_nothing_of_the_test_period():
    events = [match(f"{day:02}", day, *"ABCA"[day % 3 :][:2], (day % 4, 1)) for day in range(40)]
    events.append(match("new league", 50, league="y", score=(1, 0)))
    changed = events[:30] + [event | {"home_score": 9} for event in events[30:]]
    one, other = (
        backtested(e, since=START + 30 * 86_400, method="smoother").forecasts() for e in (events, changed)
    )
    assert len(one) == 11
    assert one.equals(other)
    assert one["p_home"].n_unique() > 3


def test_scores_by_league_and_season_add_up():
    result = backtested(varied_events(300, leagues="xy"))
    (model,) = result.report.models
    for parts in (model.leagues.values(), [entry.scores for entry in model.seasons]):
        assert sum(part.matches for part in parts) == model.scores.matches < result.report.forecasts
        total = sum(part.matches * part.log_loss for part in parts)
        assert total == pytest.approx(model.scores.matches * model.scores.log_loss)
    assert {"0", "2024"} <= {entry.season for entry in model.seasons}


def test_a_league_with_rare_draws_is_scored_on_who_won():
    events = [match(f"{day:03}", day, score=(day % 2 * 2, 1) if day else (1, 1)) for day in range(100)]
    result = backtested(events)
    rows = result.forecasts().rows()[1:]
    losses = [-math.log((home if int(day) % 2 else away) / (home + away)) for day, home, _, away in rows]
    assert result.report.draws_left_out == 1
    assert result.report.models[0].scores.log_loss == pytest.approx(sum(losses) / 99)


def test_odds_are_scored_where_there_are_any():
    events = [
        match(1, 0, score=(1, 1), odds_home=1.8, odds_draw=3.6, odds_away=3.6),
        match(2, 1, score=(1, 0)),
    ]
    result = backtested(events)
    assert result.report.odds.scores.log_loss == pytest.approx(math.log(4))
    (comparison,) = result.report.comparisons
    assert comparison.difference.log_loss == pytest.approx(-math.log(result.forecasts()["p_draw"][0] * 4))


def test_the_command_compares_models_and_writes_the_first_ones_forecasts(run, feed):
    events = [*simulated.results(400, leagues=2), match("fixture", 900, league="league-0")]
    path, since = feed(events), events[300]["time"]
    Path("still.toml").write_text('[model]\ntype = "elo"\nk = 0\ndraw_margin = 100\n')
    arguments = ("backtest", path, "--from", since, "--preset", "football", "--config", "still.toml")
    report = json.loads(run(*arguments, "--json", "--forecasts", "out.csv", "--plot", "plot.svg"))
    assert [model["name"] for model in report["models"]] == ["still.toml", "football"]
    assert report["comparisons"][0]["difference"]["log_loss"] > 0
    rows = list(csv.DictReader(io.StringIO(Path("out.csv").read_text())))
    assert list(rows[0]) == ["match_id", "p_home", "p_draw", "p_away"]
    assert (len(rows), rows[-1]["match_id"]) == (report["forecasts"], "fixture")
    assert len({row["p_home"] for row in rows}) == 1
    assert "How often it happened" in Path("plot.svg").read_text()
    assert run(*arguments, "--forecasts", "-") == Path("out.csv").read_text()
    text = run(*arguments, "--seasons", "--calibration")
    assert all(title in text for title in ("By league", "By season", "Mean forecast", "95% interval"))


def test_a_preset_serves_a_file_that_names_no_model(run, feed):
    Path("plain.toml").write_text("journal_size = 10")
    report = run(
        "backtest", feed([match(1, 0, score=(1, 0))]), "--config", "plain.toml", "--preset", "elo", "--json"
    )
    assert [model["name"] for model in json.loads(report)["models"]] == ["elo"]


def test_fixtures_alone_are_forecast_but_not_scored(run, feed):
    assert "has a result to score" in run("backtest", feed([match(1, 0)]))


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--from", "2030-01-01"], "no match is as late as 2030"),
        (["--from", "01/02/2020"], "--from: time '01/02/2020' is not"),
        (["--smoother"], "needs earlier matches"),
        (["--smoother", "--row-by-row"], "cannot be used together"),
        (["--preset", "chess"], "unknown `preset`"),
        (["--forecasts", "feed.jsonl"], "one of the files being read"),
        (["--forecasts", "missing/out.csv"], "no directory missing"),
        (["--plot", "plot.doc"], "cannot write plot.doc"),
    ],
)
def test_mistakes_are_named(run, feed, arguments, problem):
    with pytest.raises(SkillstreamError, match=problem):
        run("backtest", feed([match(1, 0, score=(1, 0))]), *arguments)
