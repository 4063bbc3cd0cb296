"""In-play forecasts of real football, scored by the tool that comes with the data."""

import subprocess
import sys


def test_football_meets_its_targets(shared_data, tmp_path):
    tool, data = shared_data.parent / "tools" / "inplay.py", shared_data / "timelines.csv.gz"
    feed, forecasts = tmp_path / "feed.jsonl", tmp_path / "forecasts.jsonl"
    for path, arguments in (
        (feed, [tool, "feed", data]),
        (forecasts, ["-m", "stream", "replay", feed, "--preset", "football"]),
    ):
        with path.open("wb") as output:
            subprocess.run([sys.executable, *arguments], stdout=output, check=True)
    scored = subprocess.run([sys.executable, tool, "score", data, forecasts], capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout + scored.stderr
