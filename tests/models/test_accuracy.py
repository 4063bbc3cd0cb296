"""The shipped presets on real matches."""

import numpy as np
import polars as pl
import pytest

from benchmarks.accuracy import SETS, evaluate, read
from stream.analysis.backtest import backtest
from stream.events.times import parse_time
from stream.models import config

DOCUMENTED = {
    "atp": 0.5340,
    "nba": 0.5996,
    "nfl": 0.6247,
    "international": 0.8629,
    "clubs": 0.9763,
    "clubs-odds": 0.9678,
}
pytestmark = pytest.mark.filterwarnings("ignore:.*spelled differently")


@pytest.mark.parametrize("name", SETS)
def test_a_sports_preset_is_as_good_as_documented_and_generic_beats_elo(shared_data, name):
    preset, since = SETS[name]
    report = evaluate(name, preset, read(shared_data, name), parse_time(since), shared_data)
    own, generic, elo, _ = (model.scores.log_loss for model in report.models)
    assert round(own, 4) == DOCUMENTED[name]
    assert own < generic < elo


def test_fivethirtyeights_nfl_probabilities_are_reproduced(shared_data):
    forecasts = backtest(read(shared_data, "nfl-538"), {"538": config.load("elo-538-nfl")}).forecasts()
    both = forecasts.join(pl.read_csv(shared_data / "nfl-538.reference.csv.gz"), on="match_id")
    assert len(both) == 16_810
    np.testing.assert_allclose(both["p_home"], both["p_home_right"], rtol=0, atol=1e-5)


@pytest.mark.parametrize(("name", "k", "published"), [("atp", 45.5, 0.563), ("nba", 16.5, 0.634)])
def test_plain_elo_reproduces_the_kickscore_papers_figures(shared_data, name, k, published):
    models = {"elo": config.from_dict({"model": {"type": "elo", "k": k}})}
    result = backtest(read(shared_data, name), models, since=parse_time(SETS[name][1]), method="row_by_row")
    assert round(result.report.models[0].scores.log_loss, 3) == published
