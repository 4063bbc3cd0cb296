import math

import numpy as np
import pytest

from stream.analysis import scoring

CHANCES = np.array([[0.55, 0.3, 0.15], [0.15, 0.28, 0.57], [0.5, 0.0, 0.5]])
OUTCOMES = np.array([0, 1, 2])


def test_scores_worked_by_hand():
    scores = scoring.score(CHANCES, OUTCOMES)
    assert scores.matches == 3
    assert scores.log_loss == pytest.approx(-math.log(0.55 * 0.28 * 0.5) / 3)
    assert scores.brier == pytest.approx((0.45**2 + 0.3**2 + 0.15**2 + 0.15**2 + 0.72**2 + 0.57**2 + 0.5) / 3)
    assert scores.ranked_probability == pytest.approx((0.45**2 + 0.15**2 + 0.15**2 + 0.57**2 + 0.5) / 2 / 3)
    assert scores.accuracy == pytest.approx(1.5 / 3)
    assert scores.calibration_error == pytest.approx((0.3 + 0.72 + 0.3 + 0.12) / 8)


def test_calibration_bins():
    bins = scoring.calibration(CHANCES, OUTCOMES)
    assert [(entry.low, entry.forecasts) for entry in bins] == [(0.1, 2), (0.2, 1), (0.3, 1), (0.5, 4)]
    assert (bins[-1].mean_forecast, bins[-1].frequency) == pytest.approx((0.53, 0.5))


def test_an_impossible_outcome_has_a_finite_loss():
    assert scoring.score(CHANCES[2:], np.array([1])).log_loss == pytest.approx(-math.log(1e-12))


def test_the_interval_covers_the_truth_nineteen_times_in_twenty():
    chance = np.random.default_rng(0)
    found = [
        scoring.difference(chance.exponential(1.1, 400), chance.exponential(1, 400)) for _ in range(1000)
    ]
    assert np.mean([entry.low < 0.1 < entry.high for entry in found]) == pytest.approx(0.95, abs=0.02)
    assert scoring.difference(np.ones(1), np.zeros(1)) == scoring.Difference(1, 1.0, None, None)
