import re
from datetime import date
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest

from stream import BadEvent, Model, SkillstreamError
from stream.analysis import simulated
from stream.models.config import preset_names
from tests.support.driver import Driver, chances, of_type

RESULTS = [event | {"league": "x"} for event in simulated.results(150, teams=6)]


def table(model):
    return {(r.league, r.team): (r.rating, r.sd, r.matches, r.time) for r in model.ratings()}


def learn(model, event):
    return model.update(**event)


@pytest.mark.parametrize(("team", "time"), [("a", np.float64(1.71e12)), ("a\udcff", 1.71e9)])
def test_values_that_json_cannot_hold_are_rated_and_can_be_voided(team, time):
    model = Model()
    model.update(team, "b", 1, 0, time=1.7e9)
    before = table(model)
    model.send({"match_id": "fixture", "time": 1.8e9, "home": "b", "away": "c"})
    match_id = model.update(team, "b", 1, 0, time=time)
    assert model.rating(team).matches == 2
    model.void(match_id)
    assert table(model) == before


@pytest.mark.parametrize("preset", preset_names())
def test_forecasting_and_updating_in_turn_is_the_service(preset):
    model, service = Model(preset), Driver(preset)
    for event in RESULTS:
        forecast = model.chances(event["home"], event["away"], time=event["time"], league="x")
        learn(model, event)
        assert msgspec.structs.astuple(forecast) == chances(service.send(event)[0]["prematch"])
    assert table(model) == service.ratings
    correction = RESULTS[100] | {"home_score": 9}
    learn(model, correction)
    service.send(correction)
    assert table(model) == service.ratings


@pytest.mark.parametrize(
    "make", [list, pl.DataFrame, pd.DataFrame, lambda events: pl.DataFrame(events).reverse()]
)
def test_every_way_of_feeding_gives_the_same_ratings(make):
    service = Driver()
    service.send(*RESULTS)
    assert table(Model(config={"journal_size": 40}).feed(make(RESULTS))) == service.ratings


def test_a_file_can_be_fed(tmp_path):
    pl.DataFrame(RESULTS).write_csv(tmp_path / "results.csv")
    assert table(Model().feed(tmp_path / "results.csv")) == table(Model().feed(RESULTS))


@pytest.mark.parametrize("preset", preset_names())
def test_a_loaded_model_goes_on_exactly_as_the_saved_one(preset, tmp_path):
    model = Model(preset, config={"journal_size": 50}).feed(RESULTS[:100])
    model.send({"match_id": "next", "time": RESULTS[-1]["time"], "home": "team-0", "away": "team-1"})
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    for event in [*RESULTS[100:110], RESULTS[90] | {"away_score": 7}]:
        assert loaded.send(event) == model.send(event)
    assert loaded.forecast("team-0", "team-2") == model.forecast("team-0", "team-2")
    assert loaded.update("a", "b", 1, 0) == model.update("a", "b", 1, 0)


def test_a_damaged_or_newer_file_is_refused(tmp_path):
    path = tmp_path / "model"
    Model().feed(RESULTS).save(path)
    saved = path.read_bytes()
    path.write_bytes(saved[:-9])
    with pytest.raises(SkillstreamError, match="damaged"):
        Model.load(path)
    path.write_bytes(msgspec.msgpack.encode(msgspec.msgpack.decode(saved) | {"version": 2}))
    with pytest.raises(SkillstreamError, match="newer skillstream"):
        Model.load(path)


def test_results_without_times_count_in_the_order_given():
    model = Model(config={"model": {"type": "elo", "k": 32}})
    model.update("A", "B", 1, 0)
    assert model.chances("A", "B").p_home == pytest.approx(1 / (1 + 10 ** (-32 / 400)), abs=1e-6)
    second = model.update("A", "B", winner="away")
    assert model.rating("A").rating == pytest.approx(1516 - 32 / (1 + 10 ** (-32 / 400)), abs=0.005)
    model.void(second)
    assert model.rating("A").rating == 1516


def test_a_merge_and_a_forecast_in_play():
    model = Model("football")
    model.update("Old", "B", 3, 0, time=date(2024, 1, 1))
    model.merge("Old", "New")
    assert model.rating("Old") == model.rating("New")
    assert model.chances("Old", "B") == model.chances("New", "B") != model.chances("Unseen", "B")
    assert model.forecast("New", "B", home_score=0, away_score=2, period=2, clock=2400).p_away > 0.9


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("A", "A", 1, 0), "itself"),
        (("A", "B", -1, 0), "home_score"),
        (("A", "B"), "both scores or a winner"),
        (("A", "B", float("nan"), 0), "home_score"),
    ],
)
def test_a_bad_update_raises_and_changes_nothing(arguments, reason):
    model = Model()
    model.update("A", "B", 1, 0)
    before = model.ratings()
    with pytest.raises(BadEvent, match=reason):
        model.update(*arguments)
    assert model.ratings() == before


def test_numbers_from_numpy_are_numbers():
    row = pd.DataFrame({"home": [1], "away": [2], "home_score": [3], "away_score": [0]}).iloc[0]
    model = Model()
    model.update(row.home, row.away, row.home_score, row.away_score)
    assert model.rating(1).rating > 1500


def test_several_leagues_need_naming():
    model = Model().feed([RESULTS[0], RESULTS[1] | {"league": "y"}])
    with pytest.raises(SkillstreamError, match="say which `league`: x, y"):
        model.ratings()
    assert len(model.ratings("y")) == 2
    assert of_type("rating", [msgspec.to_builtins(o) for o in model.send(RESULTS[2])])[0]["league"] == "x"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(simulated.season(teams=6).history).write_csv("results.csv")
    root, names = Path(__file__).parents[2], {}
    for page in ("docs/python.md", "README.md"):
        for example in re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL):
            exec(example, names)
    assert names["model"].ratings()
