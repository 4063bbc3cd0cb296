"""Ten thousand seeded fault schedules against the real shard. The tests run the first few hundred."""

import argparse
import asyncio
import logging
from collections import Counter
from unittest.mock import patch

from stream.service import checkpoints
from tests.service.simulation import TIGHT_COMPACTION, run_schedule


async def simulate(seeds: range) -> Counter[str]:
    faults: Counter[str] = Counter()
    for seed in seeds:
        try:
            faults += await run_schedule(seed)
        except AssertionError as error:
            raise SystemExit(f"seed {seed}: {error}") from error
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    with patch.multiple(checkpoints, **TIGHT_COMPACTION):
        faults = asyncio.run(simulate(range(arguments.first, arguments.first + arguments.schedules)))
    print(f"| {arguments.schedules:,} schedules, each equal to a clean replay | Times |\n|---|--:|")
    for fault, times in faults.most_common():
        print(f"| {fault} | {times:,} |")


if __name__ == "__main__":
    main()
