"""The cost of a live snapshot, in the state machine and through `replay`, and of simulating seasons."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from stream.analysis import simulated
from stream.analysis.season import BracketOptions, SeasonOptions, bracket_odds, season_odds
from stream.events.outputs import encode_lines
from stream.league.processor import Processor, warm_up
from stream.models import config

RUNS = 5
SEASONS = 100_000


def football():
    """A season's snapshots, and the earlier results that they need."""
    season = simulated.season()
    return season.history, [moment.event for moment in season.play if moment.event["status"] == "live"]


def basketball():
    random, snapshots = Random(0), []
    for match in simulated.results(400):
        score = {"home_score": 0, "away_score": 0}
        for possession in range(96):
            score = {side: points + random.choice((0, 0, 2, 2, 3, 4, 5)) for side, points in score.items()}
            clock = {"period": possession // 24 + 1, "clock": possession % 24 * 30}
            snapshots.append(match | score | clock | {"status": "live"})
    return [], snapshots


def tennis():
    random, snapshots = Random(0), []
    for match in simulated.results(400):
        match = {name: value for name, value in match.items() if not name.endswith("_score")}
        for point in range(96):
            games = {"home_games": point % 32 // 7, "away_games": point % 32 // 9}
            sets = {"home_sets": int(point >= 32), "away_sets": int(point >= 64)}
            points = {f"{side}_points": random.choice((0, 15, 30, 40)) for side in ("home", "away")}
            server = {"server": ("home", "away")[point // 4 % 2], "status": "live"}
            snapshots.append(match | sets | games | points | server)
    return [], snapshots


def in_process(preset, history, snapshots):
    """Microseconds from a record's bytes to its outputs' bytes."""
    settings, records = config.load(preset), list(simulated.records(snapshots))
    warm_up(settings)
    seconds = []
    for _ in range(RUNS):
        processor = Processor(settings)
        processor.process(simulated.records(history))
        start = time.process_time()
        for first in range(0, len(records), 1000):
            encode_lines(processor.process(records[first : first + 1000]))
        seconds.append(time.process_time() - start)
    return 1e6 * statistics.median(seconds) / len(records)


def command(*arguments):
    """The CPU seconds of a whole process."""
    seconds = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        line = [sys.executable, "-m", "stream", *map(str, arguments)]
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(seconds)


def timed(function, *arguments):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        function(*arguments)
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def snapshots_table(feed):
    print("| Preset | Feed | µs a snapshot | In `replay`, start-up included |\n|---|---|--:|--:|")
    cases = [(preset, football) for preset in ("football", "generic", "elo")]
    for preset, make in [*cases, ("basketball", basketball), ("tennis", tennis)]:
        history, snapshots = make()
        inside = in_process(preset, history, snapshots)
        # Three leagues, so that the feed is long enough for start-up not to swamp it.
        feed.write_bytes(encode_lines([e | {"league": name} for name in "abc" for e in history + snapshots]))
        whole = 1e6 * command("replay", feed, "--preset", preset) / (3 * len(snapshots))
        print(f"| `{preset}` | {make.__name__} | {inside:.1f} | {whole:.1f} |", flush=True)


def seasons_table(feed):
    print(f"| {SEASONS:,} times | Preset | CPU seconds | As a whole process |\n|---|---|--:|--:|")
    season = simulated.season()
    feed.write_bytes(encode_lines(season.history + season.fixtures))
    entrants = simulated.CLUBS[:16]
    for preset in ("football", "generic", "elo"):
        processor = Processor(config.load(preset))
        processor.process(simulated.records(season.history + season.fixtures))
        view, matches = processor.view("demo"), processor.results("demo") + processor.fixtures("demo")
        line = "simulate", feed, "--preset", preset, "--seasons", SEASONS
        inside = timed(season_odds, view, matches, SeasonOptions(seasons=SEASONS))
        print(f"| A season of 380 matches | `{preset}` | {inside:.2f} | {command(*line):.2f} |", flush=True)
    inside = timed(bracket_odds, view, entrants, BracketOptions(seasons=SEASONS))
    whole = command(*line, "--bracket", ",".join(entrants))
    print(f"| A bracket of 16 | `{preset}` | {inside:.2f} | {whole:.2f} |")


def main():
    argparse.ArgumentParser(description=__doc__).parse_known_args()
    with tempfile.TemporaryDirectory() as directory:
        snapshots_table(Path(directory, "live.jsonl"))
        print()
        seasons_table(Path(directory, "season.jsonl"))


if __name__ == "__main__":
    main()
