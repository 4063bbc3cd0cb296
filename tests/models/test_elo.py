"""Each of Elo's options against a plain version written from its description."""

import math
import random
from collections import defaultdict
from datetime import UTC, datetime

import numpy as np
import pytest

from stream.models import tape
from stream.numerics import layout
from tests.support.driver import Driver, match, of_type
from tests.support.models import columns_of, spec_of

PERIODS = {
    "match": lambda date, event: event["match_id"],
    "day": lambda date, event: date.date(),
    "week": lambda date, event: date.isocalendar()[:2],
    "month": lambda date, event: (date.year, date.month),
    "season": lambda date, event: event.get("season", date.year),
}


def expectancy(gap):
    return 1 / (1 + 10 ** (-gap / 400))


class PlainElo:
    def __init__(self, **settings):
        self.get = lambda key, default=0: settings.get(key, default)
        self.home_advantage = self.get("home_advantage")
        self.ratings = defaultdict(lambda: self.get("initial_rating", 1500))
        self.gradients, self.steps, self.seasons, self.period = (
            defaultdict(float),
            defaultdict(float),
            {},
            None,
        )

    def end_batch(self, teams="ABCDEF"):
        for team in self.gradients.keys() & teams:
            self.steps[team] = self.gradients.pop(team) + self.get("momentum") * self.steps[team]
            self.ratings[team] += self.steps[team]

    def play(self, event):
        period = PERIODS[self.get("batch", "match")](datetime.fromtimestamp(event["time"], UTC), event)
        if period != self.period:
            self.end_batch()
            self.period = period
        home, away, at_home = event["home"], event["away"], not event["neutral"]
        for team in (home, away):
            if self.seasons.setdefault(team, event.get("season")) != event.get("season"):
                self.seasons[team] = event["season"]
                self.end_batch(team)
                self.ratings[team] += self.get("reversion") * (
                    self.get("revert_to", 1500) - self.ratings[team]
                )
        gap = self.ratings[home] - self.ratings[away] + self.home_advantage * at_home
        wins, loses = expectancy(gap - self.get("draw_margin")), expectancy(-gap - self.get("draw_margin"))
        draws = 1 - wins - loses

        margin = event["home_score"] - event["away_score"]
        error = (1 if margin > 0 else 0.5 if margin == 0 else 0) - (wins + draws / 2)
        step = self.get("k", 20) * error
        if self.get("margin_of_victory"):
            step *= math.log(max(abs(margin), 1) + 1)
        if damping := self.get("autocorrelation"):
            step *= damping / (damping + 0.001 * (gap if margin > 0 else -gap) if margin else 1)
        self.gradients[home] += step
        self.gradients[away] -= step
        self.home_advantage += self.get("home_k") * error * at_home
        return wins, draws, loses


def league(labelled):
    """It starts in the 1890s and ends after 1900, which was not a leap year."""
    chance, day, events = random.Random(3), -46_500, []
    for number in range(600):
        day += chance.choice([0.25, 0.5, 2, 11])
        score = chance.randrange(6), chance.randrange(5)
        events.append(match(f"{number:03}", day, *chance.sample("ABCDEF", 2), score, neutral=number % 5 == 0))
        events[-1] |= {"season": str(day // 250)} if labelled else {}
    return events


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"k": 45, "initial_rating": 1000, "home_advantage": 65},
        {"home_advantage": 20, "home_k": 3},
        {"margin_of_victory": True},
        {"margin_of_victory": True, "autocorrelation": 2.2, "home_advantage": 65},
        {"momentum": 0.6},
        {"reversion": 0.4, "revert_to": 1550},
        {"draw_margin": 90},
        *({"batch": batch, "momentum": 0.3, "k": 8} for batch in PERIODS),
    ],
    ids=str,
)
def test_options(settings, labelled):
    events, plain, spec = league(labelled), PlainElo(**settings), spec_of({"type": "elo", **settings})
    chances, standings = tape.run(spec, columns_of(events, spec), rounded=False)
    np.testing.assert_allclose(chances, [plain.play(event) for event in events], atol=1e-9)
    plain.end_batch()
    np.testing.assert_allclose(standings[:, 0], [plain.ratings[team] for team in "ABCDEF"], atol=0.006)


def test_a_given_rating_sets_the_point_spread():
    driver = Driver(None, model={"type": "elo", "home_advantage": 65, "spread": 25})
    (forecast,) = of_type("forecast", driver.send(match("m", 0, home_rating=1610, away_rating=1525)))
    assert forecast["expected_margin"] == (1610 - 1525 + 65) / 25
    assert forecast["p_home"] == pytest.approx(expectancy(150), abs=1e-6)


def test_the_draw_rate_is_learned():
    spec, chance = spec_of({"type": "elo", "draw_margin": 20, "draw_prior": 1}), random.Random(0)
    scores = chance.choices([(1, 0), (0, 0), (0, 1)], [3, 4, 3], k=3000)
    events = [match(f"{day:04}", day, *chance.sample("ABCD", 2), score) for day, score in enumerate(scores)]
    chances = tape.run(spec, columns_of(events, spec)).beliefs
    assert chances[-500:, layout.P_DRAW].mean() == pytest.approx(0.4, abs=0.03)
