"""Runs every speed benchmark in turn, each in a process of its own, and prints their tables."""

import argparse
import subprocess
import sys

WITH_DATA = ("service_throughput", "arrays", "api", "backtest", "smoother")
SIMULATED = ("service_latency", "service_memory", "corrections", "live", "sse")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a directory of real matches; without it, all are simulated")
    data = parser.parse_args().data
    failed = []
    for name in (*WITH_DATA, *SIMULATED):
        print(f"\n## {name}\n", flush=True)
        options = ["--data", data] if data and name in WITH_DATA else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
