"""Rating matches that are already in arrays, with a forecast before each, beside every mode of riix.

riix restricts commercial use, so it is no dependency: the first run installs it in the user's cache.
Only its own rating and forecasting are timed; ours also includes checking the arrays.
"""

import argparse
import statistics
import subprocess
import sys
import time
import venv
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from platformdirs import user_cache_path

from stream.events.times import DAY
from stream.models import columns, config, tape

RIIX = "riix==0.0.6"
RUNS = 3
OURS = {
    "Elo": {"type": "elo", "k": 32},
    "TrueSkill": {
        "type": "filter",
        "terms": [{"name": "skill", "kernels": [{"type": "wiener", "sd": 0.8, "drift": 0.3}]}],
    },
}
LABELS = {"Elo": "Elo", "TrueSkill": "outcome-only filter"}


def simulated(matches=300_000, players=8_000, weeks=700):
    """Shaped like a tennis tour: a few hundred matches a week, among the players of that era."""
    chance = np.random.default_rng(0)
    week = np.sort(chance.integers(0, weeks, matches))
    oldest, active = week * (players // 2) // weeks, players // 2
    home = chance.integers(0, active, matches)
    away = (home + chance.integers(1, active, matches)) % active
    skill = chance.normal(0, 0.8, players)
    home, away = home + oldest, away + oldest
    return week * 7 * DAY, home, away, np.sign(skill[home] - skill[away] + chance.normal(size=matches))


def real(data):
    frame = pl.read_csv(data / "atp.csv.gz", try_parse_dates=True)
    _, players = np.unique(frame.select("home", "away").to_numpy(), return_inverse=True)
    home, away = players.reshape(-1, 2).T.copy()
    times = frame["time"].dt.epoch("s").cast(float).to_numpy()
    return times, home, away, np.where(frame["winner"] == "home", 1.0, -1.0)


def riix_runs(times, home, away, outcome):
    """Each of its two systems in both modes, with a rating period for each day that has matches."""
    target = user_cache_path("skillstream-benchmarks") / RIIX
    if not (target / "riix").is_dir():
        venv.create(target / "installer", with_pip=True)
        pip = [target / "installer" / "bin" / "python", "-m", "pip"]
        subprocess.run([*pip, "install", "--quiet", "--no-deps", "--target", target, RIIX], check=True)
    sys.path.append(str(target))
    from riix.models.elo import Elo
    from riix.models.trueskill import TrueSkill
    from riix.utils import MatchupDataset

    days, players = ((times - times[0]) // DAY).astype(int), list(range(max(home.max(), away.max()) + 1))
    dataset = MatchupDataset.init_from_arrays(days, np.c_[home, away], (outcome + 1) / 2, players)

    def run(system, mode):
        model = system(players, update_method=mode)
        return model.fit_dataset(dataset, return_pre_match_probs=True, cache=mode == "batched")

    return {
        (system.__name__, mode): partial(run, system, mode)
        for system in (Elo, TrueSkill)
        for mode in ("iterative", "batched")
    }


def our_run(spec, arrays):
    return tape.run(spec, columns.from_arrays(*arrays, neutral=True)).beliefs[:, 0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a directory with atp.csv.gz")
    data = parser.parse_known_args()[0].data
    arrays = real(data) if data else simulated()
    runs = riix_runs(*arrays)
    for system, model in OURS.items():
        runs[system, "ours"] = partial(our_run, config.from_dict({"model": model}).model, arrays)
        runs[system, "ours"]()  # Loads the compiled code
    seconds, losses = {key: [] for key in runs}, {}
    for _ in range(RUNS):
        for key, run in runs.items():
            start = time.process_time()
            p_home = run()
            seconds[key].append(time.process_time() - start)
            losses[key] = -np.log(np.where(arrays[3] > 0, p_home, 1 - p_home).clip(1e-12)).mean()
    rates = {key: len(arrays[0]) / statistics.median(times) for key, times in seconds.items()}
    print("| | Matches a CPU-second | Against riix's faster mode | Log loss |\n|---|--:|--:|--:|")
    for system in OURS:
        fastest = max(rates[system, "iterative"], rates[system, "batched"])
        for mode in ("ours", "iterative", "batched"):
            name = f"skillstream, {LABELS[system]}" if mode == "ours" else f"riix {system}, {mode}"
            rate = rates[system, mode]
            print(f"| {name} | {rate:,.0f} | {rate / fastest:.1f} | {losses[system, mode]:.4f} |")


if __name__ == "__main__":
    main()
