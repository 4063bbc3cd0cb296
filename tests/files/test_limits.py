"""Input past a limit is refused by a process that may take no more than a GiB."""

import gzip
import io
import os
import resource
import subprocess
import sys

import polars as pl
import pytest
import xlsxwriter

from stream.files import limits

HEADER = b"time,home,away\n"
EVENT = b'{"match_id":1,"time":0,"home":"A","away":"B"}\n'


def far_off_cell():
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "time")
        sheet.write(1_000_000, 1_000, "x")
    return saved.getvalue()


def repetitive_parquet():
    saved = io.BytesIO()
    pl.select(pl.repeat(True, 250_000).alias(f"c{number}") for number in range(1_000)).write_parquet(saved)
    return saved.getvalue()


def bomb(start, filler):
    return gzip.compress(start) + gzip.compress(filler * (1 << 20)) * 5_000


FILES = {
    "gzip bomb as a table": (lambda: bomb(HEADER, b"\n"), "unpacks to more than 200 times"),
    "gzip bomb as a feed": (lambda: bomb(EVENT, b"x"), "unpacks to more than 200 times"),
    "wide": (lambda: HEADER[:-1] + b",x" * 3_000 + b"\n", "the limit is 2,000"),
    "wide and empty": (lambda: HEADER[:-1] + b",x" * 1_000 + b"\n" * 150_000, "nearly all empty"),
    "far-off cell": (far_off_cell, "a stray cell far from the table"),
    "repetitive Parquet": (repetitive_parquet, "cells; the limit is"),
    "deep array": (lambda: b"[{" + b'"a":[{' * 100_000, "is not one"),
}


def start(*arguments, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    # Each thread's stack counts towards the cap.
    environment = os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "stream", "replay", "--preset", "elo", *arguments]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, preexec_fn=cap, bufsize=0, **pipes, **options)


def refusal(process):
    (line,) = process.stderr.read().decode().splitlines()
    assert process.wait() == 1
    return line


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit(read, name):
    content, cause = FILES[name]
    with start(read.save(content())) as process:
        assert cause in refusal(process)


@pytest.mark.parametrize("first_line", [HEADER, EVENT])
def test_an_endless_line(first_line):
    with start("-", stdin=subprocess.PIPE) as process:
        with pytest.raises(BrokenPipeError):
            process.stdin.write(first_line)
            while True:
                process.stdin.write(b"x" * (1 << 20))
        assert "has a line of more than" in refusal(process)


def test_a_table_that_is_too_large(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 1 << 20)
    assert "is over 1 MiB" in read.refusal(HEADER + b"2024-01-01,A,B\n" * 100_000)
