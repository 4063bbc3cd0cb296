"""Whole-process times of `backtest` and `tune`, on a large file and on ten matches."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from stream.analysis import simulated


def timed(*arguments):
    """Wall and CPU seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-m", "stream", *arguments], check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a directory with atp.csv.gz and nba.csv.gz")
    parser.add_argument("--tune-large", action="store_true", help="also tune on the large file, for minutes")
    arguments = parser.parse_known_args()[0]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def table(matches, teams):
            path = scratch / f"simulated-{matches}.csv"
            pl.DataFrame(simulated.results(matches, teams=teams)).write_csv(path)
            return path

        if arguments.data:
            large, preset, medium = arguments.data / "atp.csv.gz", "tennis", arguments.data / "nba.csv.gz"
        else:
            large, preset, medium = table(300_000, 2_000), "football", table(20_000, 20)
        timed("backtest", medium)  # Compiles, if nothing has yet
        runs = [("backtest", table(10, 4)), ("backtest", large), ("backtest", large, "--preset", preset)]
        runs += [("tune", path) for path in ([medium, large] if arguments.tune_large else [medium])]
        print("| Command | Wall seconds | CPU seconds |\n|---|--:|--:|")
        for command, path, *options in runs:
            out = (
                ("--out", scratch / "out.toml") if command == "tune" else ("--forecasts", scratch / "out.csv")
            )
            repeats = sorted(
                timed(command, path, *options, *out) for _ in range(1 if command == "tune" else 3)
            )
            wall, cpu = repeats[len(repeats) // 2]
            print(f"| `{' '.join([command, path.name, *options])}` | {wall:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
