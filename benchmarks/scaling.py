"""What an event costs the state machine as teams, leagues and history grow, and what a correction costs.

Each figure covers decoding, rating, encoding the outputs, and a checkpoint's entries every 50,000 events.
"""

import argparse
import gc
import itertools
import statistics
import time

import msgspec

from stream.analysis import simulated
from stream.events.outputs import encode_lines
from stream.league.processor import Processor, warm_up
from stream.models import config

BATCH = 2_000
WINDOW = 50_000


def costs(preset, events):
    """Microseconds of CPU an event, for each window of `events`."""
    processor, records = Processor(config.load(preset)), simulated.records(events)
    processor.take_changes()
    while window := list(itertools.islice(records, WINDOW)):
        start = time.process_time()
        for first in range(0, len(window), BATCH):
            encode_lines(processor.process(window[first : first + BATCH]))
        msgspec.msgpack.encode(processor.take_changes().entries)
        yield (time.process_time() - start) / len(window) * 1e6


def steady(preset, matches, **shape):
    """The median over the later half of a run, when every team and league has been seen."""
    windows = list(costs(preset, simulated.results(matches, **shape)))
    return statistics.median(windows[len(windows) // 2 :])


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="generic")
    parser.add_argument("--teams", type=int, default=200_000)
    parser.add_argument("--results", type=int, default=2_000_000)
    options, _ = parser.parse_known_args()
    preset = options.preset
    warm_up(config.load(preset))
    gc.freeze()

    base = steady(preset, 400_000)
    windows = list(costs(preset, simulated.results(options.results)))
    rows = {
        "20 teams, one league": base,
        f"{options.teams:,} teams": steady(preset, 3 * options.teams, teams=options.teams),
        "10,000 leagues of 20": steady(preset, 1_200_000, leagues=10_000),
        f"Around result {options.results:,}": statistics.median(windows[-8:]),
    }
    print(f"| `{preset}` | µs a result | Against the first row |\n|---|--:|--:|")
    for name, cost in rows.items():
        print(f"| {name} | {cost:.1f} | {cost / base:.2f} |")
    print("\n| Preset | A correction 10,000 results back, ms |\n|---|--:|")
    for name in config.preset_names():
        print(f"| `{name}` | {correction(name):.1f} |")


if __name__ == "__main__":
    main()
