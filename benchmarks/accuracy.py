"""The accuracy table: each sport's preset, `generic` and `elo` on the test period of each set.

Without `--data DIR` it shows the same on a simulated football league.
"""

import argparse
from functools import cache
from pathlib import Path

import polars as pl

from stream.analysis import simulated
from stream.analysis.backtest import backtest
from stream.analysis.backtest.report import ODDS, make_report
from stream.events.times import parse_time
from stream.files.reading import normalise, read_matches
from stream.files.source import Source
from stream.models import config

SETS = {
    "atp": ("tennis", "2011-08-29"),
    "nba": ("basketball", "2003-03-16"),
    "nfl": ("american-football", "2002-09-01"),
    "international": ("football-international", "2011-03-29"),
    "clubs": ("football", "2016-07-01"),
    "clubs-odds": ("football", "2016-07-01"),
}
TEST_FROM = {name: date for name, (_, date) in SETS.items()}
NO_SCORES = {name: pl.lit(None, pl.Float64) for name in ("home_score", "away_score")}


@cache
def read(data, name):
    return read_matches(Source([data / f"{name}.csv.gz"]), config.load())


def bare(frame):
    """Only who played, when, and who won."""
    context = [
        name for name in ("surface", "best_of", "tier", "season", "odds_home") if name in frame.columns
    ]
    return frame.with_columns(
        *(pl.lit(None, frame.schema[name]).alias(name) for name in context), **NO_SCORES, neutral=True
    )


def published(data, name, tested):
    """The set's reference forecasts as odds, and only the tested matches that have one."""
    path = data / f"{name}.reference.csv.gz"
    if not path.exists():
        return None
    reference = pl.read_csv(path).select("match_id", pl.exclude("match_id").cast(pl.Float64))
    if "p_draw" not in reference.columns:
        reference = reference.with_columns(p_draw=0.0)
    reference = reference.with_columns(p_away=1 - pl.col("p_home") - pl.col("p_draw"))
    odds = {f"odds_{side}": 1 / pl.col(f"p_{side}") for side in ("home", "draw", "away")}
    return tested.join(reference, on="match_id", maintain_order="left").with_columns(**odds)


def evaluate(name, preset, frame, since, data=None):
    """Reports on the preset, `generic`, `elo`, and the preset given winners only."""
    models = {model: config.load(model) for model in (preset, "generic", "elo")}
    forecasts = dict(backtest(frame, models, since=since).chances)
    forecasts["bare"] = backtest(bare(frame), {"bare": models[preset]}, since=since).chances["bare"]
    tested = frame.filter(pl.col("time") >= since).with_row_index("position")
    if data and (with_reference := published(data, name, tested)) is not None:
        tested = with_reference
    return make_report(tested, {model: chances[tested["position"]] for model, chances in forecasts.items()})


def row(name, report):
    preset = report.models[0].name
    losses = " | ".join(f"{model.scores.log_loss:.4f}" for model in report.models)
    beside = " | "
    for found in report.comparisons:
        if (found.model, found.baseline) == (preset, ODDS):
            gap = found.difference
            beside = (
                f"{report.odds.scores.log_loss:.4f} | {gap.log_loss:+.4f} ± {gap.high - gap.log_loss:.4f}"
            )
    return f"| `{name}` | {report.models[0].scores.matches:,} | `{preset}` | {losses} | {beside} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    headers = ["Set", "Matches", "Preset", "Its log loss", "`generic`", "`elo`", "Preset, winners only"]
    print("|", " | ".join([*headers, "Published", "Preset less published"]), "|\n" + "|---" * 9 + "|")
    if data is None:
        frame = normalise(pl.DataFrame(simulated.results(20_000)), config.load())
        print(row("simulated", evaluate("simulated", "football", frame, frame["time"][10_000])))
        return
    for name, (preset, date) in SETS.items():
        print(row(name, evaluate(name, preset, read(data, name), parse_time(date), data)), flush=True)


if __name__ == "__main__":
    main()
