"""Fits football's in-play rates to goals and sendings-off by the minute, before the test period only."""

import argparse
from datetime import UTC, datetime
from pathlib import Path

import numba
import numpy as np
from scipy import optimize

from stream.files.reading import read_matches
from stream.files.source import Source
from stream.models import columns, config, doubt, formats, tape
from stream.numerics.inplay import layout, timed
from stream.numerics.layout import BELIEF_SIZE, GAP_VARIANCE

# The first season is left out while the ratings settle.
FIT_FROM, TEST_FROM = (datetime(year, 8, 1, tzinfo=UTC).timestamp() for year in (2010, 2020))
MINUTES = range(5, 90, 10)
FITTED = ("gap_growth", "leading", "trailing", "level_caution", "short_handed", "extra_player")


def situations(data):
    """A row for each match and minute, and which of the three outcomes followed."""
    settings = config.load("football")
    matches = read_matches(Source([data / "timelines.csv.gz"]), settings)
    beliefs = tape.run(settings.model, columns.from_frame(matches), fields=BELIEF_SIZE).beliefs
    rows, outcomes = [], []
    for belief, match in zip(beliefs, matches.iter_rows(named=True), strict=True):
        incidents = [incident.split(":") for incident in (match["timeline"] or "").split()]
        for minute in MINUTES if FIT_FROM <= match["time"] < TEST_FROM else ():
            seen = [rest for at, *rest in incidents if [*map(int, at.split("+"))] <= [minute]]
            row = np.r_[belief, np.zeros(layout.SITUATION_SIZE - BELIEF_SIZE)]
            row[[layout.HOME_SCORE, layout.AWAY_SCORE, layout.HOME_RED, layout.AWAY_RED]] = [
                seen.count([kind, side]) for kind in ("goal", "red") for side in ("home", "away")
            ]
            row[[layout.PERIOD, layout.CLOCK, layout.PROGRESS]] = np.nan, 60 * minute, np.nan
            if minute <= 45:
                row[layout.PERIOD] = 1
            rows.append(row)
            outcomes.append(("home", "draw", "away").index(match["winner"]))
    rows = np.array(rows)
    rows[:, layout.DOUBT] = doubt.per_variance(settings.model) * rows[:, GAP_VARIANCE]
    return rows, np.array(outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a directory with timelines.csv.gz")
    if (data := parser.parse_known_args()[0].data) is None:
        print("The fit needs real matches: give --data.")
        return
    rows, outcomes = situations(data)
    shipped, outlook = formats.declared("football").records, timed.outlook.compiled

    @numba.njit
    def log_loss(records, rows, outcomes):
        total = 0.0
        for row, outcome in zip(rows, outcomes):  # noqa: B905 (numba has no `strict`)
            total -= np.log(max(outlook(records, row)[2:5][outcome], 1e-6))
        return total / len(rows)

    def loss(values):
        records = shipped.copy()
        records[list(FITTED)] = tuple(values)
        return log_loss(records, rows, outcomes)

    start = shipped[list(FITTED)].item()
    fitted = optimize.minimize(lambda x: 1e3 * loss(x), start, options={"eps": 1e-3, "gtol": 0.02}).x
    print("| | Shipped | Fitted |\n|---|--:|--:|")
    for name, before, after in zip(FITTED, start, fitted, strict=True):
        print(f"| `{name}` | {before:.2f} | {after:.2f} |")
    print(f"| Log loss, {len(rows):,} snapshots | {loss(start):.5f} | {loss(fitted):.5f} |")


if __name__ == "__main__":
    main()
