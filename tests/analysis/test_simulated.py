from collections import Counter

import pytest

from stream.analysis import simulated
from stream.events.decoding import EventDecoder


def decode(events):
    decoder = EventDecoder()
    return [decoder.decode(record.value, record.key) for record in simulated.records(events)]


@pytest.mark.parametrize(("teams", "leagues"), [(2, 1), (20, 3), (100_000, 2)])
def test_results_are_valid_ordered_and_in_the_past(teams, leagues):
    matches = decode(simulated.results(600, teams=teams, leagues=leagues))
    times = [match.time for match in matches]
    assert times == sorted(set(times))
    assert times[-1] < simulated.END
    assert all(match.rated for match in matches)
    assert len({match.league for match in matches}) == leagues


def test_the_seed_decides_everything():
    assert list(simulated.results(50, seed=1)) == list(simulated.results(50, seed=1))
    assert list(simulated.results(50, seed=1)) != list(simulated.results(50, seed=2))
    assert simulated.season(teams=4, seed=1) == simulated.season(teams=4, seed=1)
    assert simulated.season(teams=4, seed=1) != simulated.season(teams=4, seed=2)


@pytest.mark.parametrize("teams", [4, 20])
def test_a_season_plays_every_pairing_once_with_every_kind_of_incident(teams):
    season = simulated.season(teams=teams, earlier_seasons=1)
    latest = {}
    for match in decode([*season.fixtures, *(moment.event for moment in season.play)]):
        assert match.match_id not in latest or match.revision == latest[match.match_id].revision + 1
        latest[match.match_id] = match
    assert all(match.rated for match in latest.values())
    assert len({(match.home, match.away) for match in latest.values()}) == teams * (teams - 1)
    assert len(season.history) == len(latest) == teams * (teams - 1)
    assert season.play[-1].at < simulated.END

    incidents = Counter(moment.incident for moment in season.play)
    assert incidents["disallowed_goal"] == incidents["correction"] == incidents["postponement"] == 1
    assert incidents["red_card"] >= 1
    assert incidents["goal"] - 1 == sum(match.home_score + match.away_score for match in latest.values())
