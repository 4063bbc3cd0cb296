"""What it costs the state machine to correct an old result, and to encode what changes."""

import statistics
import time

from stream.analysis import simulated
from stream.events.outputs import encode_lines
from stream.league.processor import Processor, warm_up
from stream.models import config


def correction(preset, back=10_000):
    """Milliseconds to correct a result `back` results before the latest."""
    events = list(simulated.results(3 * back))
    processor = Processor(config.load(preset))
    processor.process(simulated.records(events))
    times = []
    for score in range(20, 31):
        records = list(simulated.records([events[-back] | {"home_score": score}]))
        start = time.perf_counter()
        encode_lines(processor.process(records))
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times)


def main():
    warm_up(config.load())
    print("| Preset | A correction 10,000 results back, ms |\n|---|--:|")
    for name in config.preset_names():
        print(f"| `{name}` | {correction(name):.1f} |")


if __name__ == "__main__":
    main()
