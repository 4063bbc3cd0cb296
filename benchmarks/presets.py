"""Fits the shipped presets again, each to matches from before the test period of every set that it serves.

It needs real matches (`--data DIR`), and writes each fitted configuration to `--out DIR` if that is given.
"""

import argparse
import math
import time
from pathlib import Path

import polars as pl

from benchmarks.accuracy import NO_SCORES, TEST_FROM, read
from stream.analysis.tuning import TuneOptions, tune
from stream.events.times import parse_time
from stream.models import config

# The sets, and the date from which forecasts count. Older matches come from too different a game.
SPORTS = {
    "tennis": (["atp"], "2004-01-01"),
    "basketball": (["nba"], "1980-07-01"),
    "american-football": (["nfl"], "1978-07-01"),
    "football-international": (["international"], "1980-01-01"),
    "football": (["clubs", "clubs-odds"], "2004-07-01"),
}
# A league's starting level should suit today's leagues, not the first day of an old file; and in
# `generic`, a narrow win must count for something, whatever the fit would gain without.
KEEP = {
    "tennis": ("clay.*.years", "hard.*.years", "grass.*.years", "fast courts.*.years", "lowest tier.*.years"),
    "generic": ("home advantage.mean", "winner_bonus"),
    "elo": ("home_*", "momentum"),
}
KEEP_LEVELS = ("home advantage.mean", "scoring level.mean")


def starting(frame, date):
    return frame.filter(pl.col("time") >= parse_time(date))


def side_by_side(frames):
    """As the leagues of one file."""
    apart = [frame.with_columns(pl.col("league") + f" {number}") for number, frame in enumerate(frames)]
    return pl.concat(apart, how="diagonal_relaxed").sort("time", maintain_order=True)


def top_tour(atp, date):
    return starting(atp, date).filter(pl.col("tier").is_in(["A", "M", "G", "F"]))


def every_sport(data):
    """Similar numbers of matches of each kind, with some leagues a season long and some without scores."""
    nba, clubs = starting(read(data, "nba"), "1991-07-01"), read(data, "clubs")
    tour = top_tour(read(data, "atp"), "1996-01-01")
    frames = [nba, clubs, tour, starting(read(data, "nfl"), "1970-07-01")]
    frames.append(starting(read(data, "international"), "1985-01-01"))
    frames += [frame.with_columns(pl.col("league") + pl.col("season")) for frame in (nba, clubs)]
    return side_by_side([*frames, nba.with_columns(**NO_SCORES), clubs.with_columns(**NO_SCORES)])


def fit(preset, data):
    if preset in SPORTS:
        names, since = SPORTS[preset]
        frames = [read(data, name) for name in names]
        if preset == "tennis":  # Most users have the top tour alone, and often only one year of it.
            tour, year = top_tour(frames[0], since), pl.from_epoch(pl.col("time").cast(int)).dt.year()
            frames += [tour, tour.with_columns(league=year.cast(str))]
        frame, since = side_by_side(frames), parse_time(since)
    else:
        names, frame, since = TEST_FROM, every_sport(data), -math.inf
    until = min(parse_time(TEST_FROM[name]) for name in names)
    return tune(
        frame, config.load(preset), TuneOptions(since=since, until=until, keep=KEEP.get(preset, KEEP_LEVELS))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=[*SPORTS, "generic", "elo"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    if arguments.data is None:
        print("Fitting the presets needs real matches: give --data DIR.")
        return
    print(
        "| Preset | Matches fitted | Log loss, as shipped | Fitted again | Seconds |\n|---|---|---|---|---|"
    )
    for preset in arguments.presets:
        start = time.perf_counter()
        tuned = fit(preset, arguments.data)
        (result,) = tuned.fits
        losses = f"{result.log_loss_before:.5f} | {result.log_loss_after:.5f}"
        print(f"| {preset} | {result.matches:,} | {losses} | {time.perf_counter() - start:.0f} |", flush=True)
        if arguments.out:
            (arguments.out / f"{preset}.toml").write_text(tuned.toml, encoding="utf-8")


if __name__ == "__main__":
    main()
