"""Fits football's in-play rates to goals and sendings-off by the minute, and scores the shipped ones."""

import argparse
from datetime import UTC, datetime
from pathlib import Path

import numba
import numpy as np
from scipy import optimize

from stream.analysis.scoring import score
from stream.files.reading import read_matches
from stream.files.source import Source
from stream.league.situations import SNAPSHOT_OFFSET, Situations, write_snapshot
from stream.models import columns, config, formats, tape
from stream.numerics.inplay import timed
from stream.numerics.layout import BELIEF_SIZE

# The first season is left out while the ratings settle.
FIT_FROM, TEST_FROM = (datetime(year, 8, 15, tzinfo=UTC).timestamp() for year in (2010, 2020))
MINUTES = range(5, 90, 10)
FITTED = ("gap_growth", "leading", "trailing", "level_caution", "short_handed", "extra_player")


def situations(settings, matches, since, until):
    """A row for each match from `since` to `until` and each minute, and which outcome followed."""
    beliefs = tape.run(settings.model, columns.from_frame(matches), fields=BELIEF_SIZE).beliefs
    rows, outcomes, blank = [], [], Situations(settings.model)
    for belief, match in zip(beliefs.tolist(), matches.iter_rows(named=True), strict=True):
        incidents = [incident.split(":") for incident in (match["timeline"] or "").split()]
        for minute in MINUTES if since <= match["time"] < until else ():
            seen = [rest for at, *rest in incidents if [*map(int, at.split("+"))] <= [minute]]
            goals, reds = (
                [seen.count([kind, side]) for side in ("home", "away")] for kind in ("goal", "red")
            )
            half, within = divmod(minute - 1, 45)
            rows.append(blank.of(belief, None).copy())
            write_snapshot(rows[-1], SNAPSHOT_OFFSET, *goals, half + 1, 60 * (within + 1), *reds)
            outcomes.append(("home", "draw", "away").index(match["winner"]))
    return np.array(rows), np.array(outcomes)


outlook = timed.outlook.compiled


@numba.njit
def forecasts(records, rows):
    chances = np.empty((len(rows), 3))
    for index in range(len(rows)):
        chances[index] = outlook(records, rows[index])[2:5]
    return chances


def fit(shipped, rows, outcomes):
    def loss(values):
        records = shipped.copy()
        records[list(FITTED)] = tuple(values)
        return -1e3 * np.log(forecasts(records, rows)[np.arange(len(rows)), outcomes] + 1e-9).mean()

    start = shipped[list(FITTED)].item()
    return start, optimize.minimize(loss, start, options={"eps": 1e-3, "gtol": 0.02}).x


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a directory with timelines.csv.gz")
    if (data := parser.parse_known_args()[0].data) is None:
        print("The fit needs real matches: give --data.")
        return
    settings, shipped = config.load("football"), formats.declared("football").records
    matches = read_matches(Source([data / "timelines.csv.gz"]), settings)
    print("| Key | Shipped | Fitted before the test period |\n|---|--:|--:|")
    fitted = fit(shipped, *situations(settings, matches, FIT_FROM, TEST_FROM))
    for name, before, after in zip(FITTED, *fitted, strict=True):
        print(f"| `{name}` | {before:.2f} | {after:.2f} |")

    print("\n| Preset | Test snapshots | Log loss | Calibration error |\n|---|--:|--:|--:|")
    for preset in ("football", "generic", "elo"):
        rows, outcomes = situations(config.load(preset), matches, TEST_FROM, np.inf)
        records = shipped if preset == "football" else formats.recognisable().records
        scores = score(forecasts(records, rows), outcomes)
        print(f"| `{preset}` | {len(rows):,} | {scores.log_loss:.4f} | {scores.calibration_error:.4f} |")


if __name__ == "__main__":
    main()
