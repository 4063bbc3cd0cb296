"""Leagues with a history in each sport, and single snapshots of a match that follows it."""

import random

from tests.support.driver import Driver, match, of_type

TEAMS = "ABCDEF"


def _goals(mean):
    def score(chance, edge):
        return [sum(chance.random() < mean * (1 + side * edge) / 60 for _ in range(60)) for side in (1, -1)]

    return score


def _points(mean, sd):
    def score(chance, edge):
        home, away = (max(round(chance.gauss(mean + side * edge * sd, sd)), 0) for side in (1, -1))
        return home + (home == away), away

    return score


def _games(chance, edge):
    sets, games = [0, 0], [0, 0]
    while max(sets) < 2:
        winner = chance.random() > 0.5 + edge / 2
        sets[winner] += 1
        games[winner] += 6
        games[not winner] += chance.randrange(1, 5)
    return games[0] + (games[0] == games[1]), games[1]


def _sets(chance, edge):
    return (2, chance.randrange(2))[:: 1 if chance.random() < 0.5 + edge else -1]


SCORES = {
    "football": _goals(1.35),
    "basketball": _points(108, 9),
    "american-football": _points(22, 9.5),
    "handball": _points(28, 3.5),
    "tennis": _games,
    "series": _sets,
}


class League(Driver):
    """A, the best team, is about to play F, the worst."""

    def __init__(self, preset="generic", history=None, **model):
        super().__init__(None, model={"preset": preset, **model})
        chance = random.Random(1)
        for day in range(90 if history else 0):
            home, away = chance.sample(TEAMS, 2)
            self.send(match(day, day, home, away, SCORES[history](chance, (ord(away) - ord(home)) / 16)))

    def forecast(self, score=None, **fields):
        """Of a match that has had no other snapshot. It leaves the ratings as they were."""
        name = f"next-{self.offset}"
        [forecast] = of_type("forecast", self.send(match(name, 95, "A", "F", score, **fields)))
        self.send(match(name, 95, "A", "F", status="void"))
        return forecast

    def live(self, period=None, clock=None, score=None, **fields):
        return self.forecast(score, status="live", period=period, clock=clock, **fields)
