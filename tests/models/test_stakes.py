"""The `stakes` feature, against a table that is kept by name."""

import itertools
import math
import random

import pytest

from stream.events.errors import ConfigError
from tests.support.driver import Driver, match, of_type
from tests.support.models import filter_model, spec_of, term

KNOWN = {"type": "constant", "sd": 0}
SCALE = 1000


def margins(events, places=(1, -2)):
    """Each match's expected margin, in a model that knows nothing but the stakes."""
    stakes = term("stakes", KNOWN, per="league", feature="stakes", places=list(places), mean=SCALE)
    driver = Driver(None, now=4e9, model=filter_model(term("skill", KNOWN), stakes, likelihood="gaussian"))
    found = []
    for event in events:
        fixture = {key: value for key, value in event.items() if not key.endswith("_score")}
        found.append(of_type("forecast", driver.send(fixture, event))[0]["expected_margin"] / SCALE)
    return found


def season(label, teams, meetings=2, seed=0):
    chance = random.Random(seed)
    pairs = list(itertools.combinations(range(teams), 2)) * meetings
    chance.shuffle(pairs)
    scores = ((chance.randrange(3), chance.randrange(3)) for _ in pairs)
    return [
        match(f"{label}-{number:04}", 400 * label + number // 3, *pair, score, season=label)
        for number, (pair, score) in enumerate(zip(pairs, scores, strict=True))
    ]


def expected(events, meetings, places=(1, -2)):
    def stake(team, earlier):
        points = {}
        for event in earlier:
            lead = event["home_score"] - event["away_score"]
            for name, by in ((event["home"], lead), (event["away"], -lead)):
                points.setdefault(name, []).append(3 if by > 0 else 1 if by == 0 else 0)
        length, own = meetings * (len(points) - 1), points.pop(team, [])
        left = length - len(own)
        if len(own) < 5 or left < 1:
            return 0
        others = sorted((sum(theirs) / len(theirs) for theirs in points.values()), reverse=True)
        leads = [(sum(own) / len(own) - others[place - (place > 0)]) * length for place in places]
        return sum(math.exp(-(lead**2) / (2 * 2.1**2 * left)) for lead in leads) / left**0.8

    found = []
    for event in events:
        earlier = [other for other in events if other["time"] < event["time"]]
        found.append(stake(event["home"], earlier) - stake(event["away"], earlier))
    return pytest.approx(found, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_first_season_is_taken_to_be_home_and_away(seed):
    events = season(1, 8, seed=seed)
    found = margins(events)
    assert found == expected(events, 2)
    assert max(map(abs, found)) > 0.2


def test_the_length_of_a_season_is_learned_and_outlasts_one_that_was_cut_short():
    last = season(3, 7, meetings=4, seed=3)
    earlier = season(1, 6, meetings=4) + season(2, 6, meetings=4)[:25]
    assert margins(earlier + last)[len(earlier) :] == expected(last, 4)


def test_there_is_no_table_without_seasons_or_among_too_many_teams():
    assert not any(margins([event | {"season": None} for event in season(1, 8)]))
    assert not any(margins(season(1, 25))[150:])


def test_a_place_beyond_the_table_is_never_at_stake():
    assert not any(margins(season(1, 6), places=(6, -6, 20)))


@pytest.mark.parametrize(
    "keys", [{"feature": "stakes"}, {"places": [1]}, {"feature": "stakes", "places": [0]}]
)
def test_places_belong_to_stakes(keys):
    with pytest.raises(ConfigError, match="`places`"):
        spec_of(filter_model(term("skill", KNOWN), term("stakes", KNOWN, per="league", **keys)))
