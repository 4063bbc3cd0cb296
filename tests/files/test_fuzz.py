"""Whatever comes in is read or refused. FUZZ_SCALE=100 makes these a long run."""

import csv
import gzip
import io
import json
import math
import os
import random
import time
import zipfile
from contextlib import suppress

import msgspec
import polars as pl
import pytest

from stream.events.errors import BadEvent
from stream.events.inputs import LogRecord
from stream.events.outputs import decode_output, encode
from stream.files.source import FileError
from stream.league.lifecycle import check_not_ahead, place
from stream.league.processor import Processor, record_decoder
from stream.models import config as configs

SCALE = int(os.environ.get("FUZZ_SCALE", 1))

# For each field, values that are good or nearly so.
FIELDS = {
    "time": [
        "2024-05-01",
        "2024-05-02T15:00:00Z",
        "2024-05-03T01:02:03.25+05:30",
        "1066-10-14",
        1714600000.5,
        "2999-01-01",
    ],
    "home": ["A", "B", "C", 7, ["A", "D"], {"E": 0.5, "F": 1000}, "é" * 256, "x" * 257],
    "away": ["A", "G", "H", "I", ["B"], ["J", "J"]],
    "status": [
        "finished",
        "Finished",
        "live",
        "scheduled",
        "void",
        "postponed",
        "abandoned",
        "canceled",
        "over",
    ],
    "revision": [0, 3, 2**63 - 1, -1, 1.5],
    "home_score": [0, 1, 2, 3, 0.5, 100_000, 100_001],
    "away_score": [0, 1, 2, 3, 99_999, -1],
    "winner": ["home", "away", "DRAW", "both"],
    "finish": ["regular", "extra time", "shootout", "retired", "walkover", "awarded"],
    "neutral": [True, False],
    "season": [2024, "2024-25"],
    "period": [1, 2, 5, 1000, 0],
    "clock": [0, 840.5, 1e6, -1],
    "home_red": [0, 1, 100, 101],
    "home_rating": [1500.25, -10_000, 10_000, 1e5],
    "odds_home": [1, 2.5, 1e5, 0.5],
    "odds_draw": [1, 3.25, 1e5],
    "odds_away": [1, 4.5, 1e5],
    "best_of": [3, 5, 0, -1e9, 1e9, 1e10],
}
WILD = [
    None,
    "",
    " ",
    "NaN",
    "inf",
    "1e999",
    "\0",
    "\ud800",
    "٣",
    -0.0,
    1e308,
    5e-324,
    10**400,
    True,
    [],
    {},
    [[]],
    {"": 0},
]
SCRAPS = [
    *(bytes([byte]) for byte in b'",;\t\r\n\0\xff[]{}:-/.\\ #'),
    b"NaN",
    b"1e999",
    b"9" * 30,
    "٣²".encode(),
    b"home",
    b"time",
]
LAYOUTS = [
    b"Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,PSCH,PSCD,PSCA\n"
    b"E0,15/08/24,3:00pm,A,B,1,0,2,3,4\nE0,16/08/24,,B,A,1,1,,,\n",
    b"tourney_id,tourney_date,winner_id,winner_name,loser_id,loser_name,score,round\n"
    b"t,20170102,1,B,2,A,6-4 [10-8] RET,F\n",
    b"Title\nid;date;player1;player2;result;home_rating\n"
    b'1;15 Aug 2024;"A";[1,2];1-0;1.500,5\n1;45519.5;A;B;0-1;\n',
]


def event(rng, number):
    fields = {"league": "x", "match_id": f"m{number}"}
    for name, values in FIELDS.items():
        share = 1 if name in ("time", "home", "away") else 0.9 if name.endswith("score") else 0.15
        if rng.random() < share:
            fields[name] = rng.choice(values)
    return fields


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        scrap = rng.choice(
            [rng.choice(SCRAPS), rng.choice(SCRAPS), b"", rng.randbytes(1), data[start // 2 :][:12]]
        )
        data[start : start + rng.choice([0, 1, 1, 5])] = scrap
    return bytes(data)


def mutated_inside(rng, workbook):
    """A change to the zip file's own bytes would only fail its checksum."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(saved, "w") as new:
        target = rng.choice(["xl/worksheets/sheet1.xml"] * 3 + ["xl/sharedStrings.xml", "xl/workbook.xml"])
        for name in old.namelist():
            new.writestr(name, mutated(rng, old.read(name)) if name == target else old.read(name))
    return saved.getvalue()


def as_csv(events):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["league", "match_id", *FIELDS])
    writer.writeheader()
    writer.writerows(
        {name: v if isinstance(v, str) else json.dumps(v) for name, v in each.items()} for each in events
    )
    return text.getvalue().encode()


def numbers(value):
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers(item)
    elif isinstance(value, float):
        yield value


@pytest.mark.parametrize("seed", range(SCALE))
def test_a_table_gets_the_decoders_verdict_on_every_row(read, seed):
    read.config = configs.load("tennis")
    rng, decode = random.Random(seed), record_decoder(read.config)
    events = [event(rng, number) for number in range(3000)]
    expected = []
    for fields in events:
        with suppress(BadEvent):
            match = decode(json.dumps(fields).encode(), None)
            check_not_ahead(match, time.time(), 30)
            expected.append(match)
    expected.sort(key=place)
    assert 300 < len(expected) < 2700
    table = read.save(as_csv(events))
    published = [decode(each.value, each.key) for each in read.events(table, skip_bad_rows=True)]
    for found in (read.matches(table, skip_bad_rows=True), published):
        for ours, theirs in zip(found, expected, strict=True):
            assert ours == theirs


@pytest.mark.parametrize("seed", range(SCALE))
@pytest.mark.parametrize("preset", [*configs.preset_names(), "mapped"])
def test_any_record_is_applied_or_rejected(preset, seed):
    mapping = {
        "fields": {"home": ["home[id=A]", "home"]},
        "values": {"status": {"over": "finished"}},
        "clock": {"starts": [0, 9]},
    }
    config = configs.from_dict({"mapping": mapping} if preset == "mapped" else {"preset": preset})
    rng, processor = random.Random(seed), Processor(config)
    context = sorted(config.context_fields)
    records = []
    for offset in range(3000):
        fields = event(rng, rng.randrange(400))
        if rng.random() < 0.2:
            fields[rng.choice([*FIELDS, "league", "type"])] = rng.choice(WILD)
        if context and rng.random() < 0.3:
            fields[rng.choice(context)] = rng.choice([0, 1, 7, -1, 0.5, 1e9, "clay", "tennis", *WILD])
        if rng.random() < 0.01:
            fields = {"type": "merge", "league": "x", "team": rng.choice("BCDJ"), "into": rng.choice("AEZ")}
        value = json.dumps(fields).encode()
        records.append(
            LogRecord(offset, 1_750_000_000_000, b"x", mutated(rng, value) if rng.random() < 0.2 else value)
        )

    outputs = processor.process(records)
    assert processor.counts.events == len(records)
    assert processor.counts.results > 50
    for output in outputs:
        decode_output(encode(output))  # A NaN would be written as null, which this refuses
        if hasattr(output, "p_home"):
            chances = (output.p_home, output.p_draw, output.p_away)
            assert min(chances) >= 0, output
            assert sum(chances) == pytest.approx(1), output
    assert all(map(math.isfinite, numbers(msgspec.to_builtins(processor.take_changes()))))


@pytest.mark.parametrize("seed", range(SCALE))
def test_any_file_is_read_or_refused(read, seed):
    rng, decode = random.Random(seed), record_decoder(read.config)
    events = [event(rng, number) for number in range(4)]
    table = as_csv(events)
    feeds = ["\n".join(map(json.dumps, events)).encode(), json.dumps(events).encode()]
    parquet, workbook = io.BytesIO(), io.BytesIO()
    pl.read_csv(table).write_parquet(parquet, compression="uncompressed")
    pl.read_csv(table).write_excel(workbook)
    samples = [table, *LAYOUTS, *LAYOUTS, *feeds, gzip.compress(table)] * 8

    readable = 0
    for sample in [*samples, parquet.getvalue(), workbook.getvalue()]:
        content = rng.choice([mutated, mutated_inside] if sample.startswith(b"PK") else [mutated])(
            rng, sample
        )
        with suppress(FileError):
            frame = read.frame(content, skip_bad_rows=True)
            readable += frame.height > 0
            assert frame.select(pl.col(pl.Float64).is_nan().any()).sum_horizontal().item() == 0
            if sample in (table, *LAYOUTS) and not content.lstrip().startswith((b"{", b"[")):
                for each in read.events(content, skip_bad_rows=True):
                    decode(each.value, each.key)
    assert readable > 5
