"""Simulated feeds that reach several partitions."""

from itertools import count

from tests.support.messy import messy_feed

LEAGUES = ("north", "south", "east", "plains", "hills", "heath")


def messy_leagues(rounds=6, seed=0):
    """Untidy feeds of fixtures, live scores, results and corrections, interleaved."""
    feeds = [
        messy_feed(seed + number, league=league, rounds=rounds).events
        for number, league in enumerate(LEAGUES)
    ]
    placed = [(index / len(feed), event) for feed in feeds for index, event in enumerate(feed)]
    return [event for _, event in sorted(placed, key=lambda pair: pair[0])]


def endless_leagues(rounds=6):
    """The same, season after season, with a bad record now and then."""
    for season in count():
        # Each season starts where the last one ended, in time that runs ten thousand times faster.
        for event in messy_leagues(rounds, seed=100 * season):
            time = event["time"] // 10_000 + season * 61 * rounds
            yield event | {"match_id": f"{season}-{event['match_id']}", "time": time}
        yield {"league": LEAGUES[season % len(LEAGUES)], "match_id": season}
