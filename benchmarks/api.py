"""One forecast and one update at a time through the Python API, beside each of openskill's models."""

import argparse
import csv
import gzip
import itertools
import statistics
import time
from functools import partial
from pathlib import Path

from openskill.models import MODELS

from stream import Model
from stream.analysis import simulated

MATCHES = 30_000
RUNS = 5


def load(data):
    if data is None:
        rows = simulated.results(MATCHES, teams=500)
    else:
        with gzip.open(data / "nba.csv.gz", "rt") as file:
            rows = list(itertools.islice(csv.DictReader(file), MATCHES))
    return [(r["home"], r["away"], int(r["home_score"]), int(r["away_score"])) for r in rows]


def skillstream(preset, method, matches):
    model = Model(preset)
    forecast = getattr(model, method)
    for home, away, home_score, away_score in matches:
        forecast(home, away)
        model.update(home, away, home_score, away_score)
    model.ratings()  # Nothing may be left uncomputed


def openskill(kind, matches):
    model = kind()
    ratings = {team: model.rating() for match in matches for team in match[:2]}
    for home, away, home_score, away_score in matches:
        teams = [[ratings[home]], [ratings[away]]]
        model.predict_win(teams)
        # Without ranks, which is its quickest way, the first team is the winner.
        if home_score > away_score:
            [ratings[home]], [ratings[away]] = model.rate(teams)
        elif home_score < away_score:
            [ratings[away]], [ratings[home]] = model.rate(teams[::-1])
        else:
            [ratings[home]], [ratings[away]] = model.rate(teams, ranks=[1, 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a directory with nba.csv.gz")
    matches = load(parser.parse_known_args()[0].data)
    peers = {f"openskill {kind.__name__}": partial(openskill, kind) for kind in MODELS}
    ours = {
        f"`{preset}`, `{method}` and `update`": partial(skillstream, preset, method)
        for method in ("chances", "forecast")
        for preset in ("elo", "generic")
    }
    seconds = {name: [] for name in ours | peers}
    for _ in range(RUNS + 1):
        for name, run in (ours | peers).items():
            start = time.process_time()
            run(matches)
            seconds[name].append(time.process_time() - start)
    rates = {name: len(matches) / statistics.median(runs[1:]) for name, runs in seconds.items()}
    fastest = max(peers, key=rates.get)
    print("| | Matches a second | Against the fastest peer |\n|---|--:|--:|")
    for name in (*ours, fastest):
        print(f"| {name} | {rates[name]:,.0f} | {rates[name] / rates[fastest]:.2f} |")


if __name__ == "__main__":
    main()
