"""What an iteration of the smoother costs: beside kickscore's with the same model, and on a huge league.

Times are wall-clock. Ours are medians over whole cycles, so they include the extrapolation.
With --data, kickscore takes several minutes to set up atp.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from stream.analysis.history import Settings, fit
from stream.events.times import DAY, YEAR
from stream.files.reading import read_matches
from stream.files.source import Source
from stream.models import columns, config
from stream.numerics import layout
from stream.numerics.smoother.acceleration import CYCLE

# The kinds of kernel that the kickscore paper chose for each sport.
KERNELS = {
    "nba": [{"type": "constant", "sd": 0.25}, {"type": "matern12", "sd": 0.37, "years": 1.75}],
    "atp": [
        {"type": "affine", "sd": 0.6, "slope": 0.03, "start": "1970-01-01"},
        {"type": "wiener", "drift": 0.38, "start": "1960-01-01"},
    ],
    "chess": [{"type": "constant", "sd": 0.6}, {"type": "wiener", "drift": 0.15}],
}
SIMULATED = {"nba": (67_642, 30), "atp": (50_000, 2_000)}


def model(sport, **settings):
    terms = [{"name": "skill", "kernels": KERNELS[sport]}]
    return config.from_dict({"model": {"type": "filter", "terms": terms, **settings}}).model


def simulate(matches, players, draw_margin=0.0):
    """Opponents are drawn from the whole league, which is the worst case for the processor's cache."""
    random = np.random.default_rng(0)
    days = np.sort(random.integers(0, 50 * 365, matches))
    home = random.integers(0, players, matches)
    away = (home + random.integers(1, players, matches)) % players
    level, trend = random.normal(0, 0.6, players), random.normal(0, 0.01 / 365, players)
    gap = level[home] - level[away] + days * (trend[home] - trend[away]) + random.normal(size=matches)
    return columns.from_arrays(days * DAY, home, away, np.sign(gap) * (np.abs(gap) > draw_margin))


def load(sport, directory):
    if directory is None:
        return simulate(*SIMULATED[sport])
    frame = read_matches(Source([directory / f"{sport}.csv.gz"]), config.load())
    return columns.from_frame(frame.filter(frame["winner"] != "draw"))


def our_iteration(spec, matches, threads, cycles):
    marks = []
    settings = Settings(threads=threads, max_iterations=CYCLE * (cycles + 1), tolerance=1e-300)
    fit(spec, matches, settings, lambda _: marks.append(time.perf_counter()))
    return statistics.median(np.diff(marks[CYCLE - 1 :: CYCLE])) / CYCLE


def kickscore_iteration(sport, matches):
    import kickscore
    from kickscore.kernel import Affine, Constant, Exponential, Wiener

    first, second = KERNELS[sport]
    if sport == "nba":
        kernel = Constant(first["sd"] ** 2) + Exponential(second["sd"] ** 2, second["years"])
    else:
        kernel = Affine(first["sd"] ** 2, first["slope"] ** 2, 0.0) + Wiener(second["drift"] ** 2, -10.0)
    peer = kickscore.BinaryModel()
    for team in range(len(matches.team_names)):
        peer.add_item(team, kernel)
    times, outcomes = matches.fields[layout.TIME], matches.fields[layout.OUTCOME]
    for when, home, away, outcome in zip(times, matches.home, matches.away, outcomes, strict=True):
        if not np.isnan(outcome):
            peer.observe(*([[home], [away]] if outcome > 0 else [[away], [home]]), t=when / YEAR)
    peer.fit(max_iter=1)  # Allocates and compiles.
    start = time.perf_counter()
    peer.fit(max_iter=2, tol=0)
    return (time.perf_counter() - start) / 2


def huge_league(matches, players, threads):
    """Seconds an iteration, and the peak memory of the whole process in GiB."""
    seconds = our_iteration(model("chess", draw_margin=0.4), simulate(matches, players, 0.4), threads, 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / 2 ** (30 if sys.platform == "darwin" else 20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a directory with nba.csv.gz and atp.csv.gz")
    parser.add_argument("--sports", nargs="*", choices=SIMULATED, default=list(SIMULATED))
    parser.add_argument("--matches", type=int, default=7_000_000, help="of the huge league; 0 skips it")
    parser.add_argument("--players", type=int, default=300_000)
    options, _ = parser.parse_known_args()

    if options.matches:
        print("| Simulated matches | Players | Threads | An iteration | Peak memory |\n|---|---|---|---|---|")
        for threads in (1, 2):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, peak = process.submit(
                    huge_league, options.matches, options.players, threads
                ).result()
            size = f"{options.matches:,} | {options.players:,}"
            print(f"| {size} | {threads} | {seconds:.2f} s | {peak:.2f} GiB |", flush=True)

    print("\n| Set | Matches | kickscore | One thread | Times faster | Two threads | Over one |")
    print("|---|---|---|---|---|---|---|")
    for sport in options.sports:
        matches = load(sport, options.data)
        one, two = (our_iteration(model(sport), matches, threads, 10) for threads in (1, 2))
        peer = kickscore_iteration(sport, matches)
        name = sport if options.data else f"simulated, like {sport}"
        print(
            f"| {name} | {len(matches):,} | {peer * 1e3:,.0f} ms "
            f"| {one * 1e3:.1f} ms | {peer / one:.0f} | {two * 1e3:.1f} ms | {one / two:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
