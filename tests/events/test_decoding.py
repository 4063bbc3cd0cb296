import json
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream.events.decoding import EventDecoder
from stream.events.errors import BadEvent
from stream.events.inputs import LogRecord, Match
from stream.events.outputs import decode_output, encode
from stream.events.times import format_time, parse_time
from stream.events.wire import NATIVE, MatchEvent
from stream.league.processor import Processor
from stream.models import config

GOOD = {"league": "x", "match_id": 1, "time": "2024-03-01", "home": "A", "away": "B"}
RESULT = GOOD | {"home_score": 1, "away_score": 0}


def text(event):
    return json.dumps(event).encode()


def decode(**fields):
    return EventDecoder({"surface"}).decode(text(GOOD | fields))


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (None, "empty"),
        (b"not json", "not valid JSON"),
        (b'{"match_id": "\xff"}', "not valid JSON"),
        (b"[1]", "expected object"),
        (text(RESULT | {"home_score": float("nan")}), "not valid JSON"),
        (text(RESULT | {"home_score": "NaN"}), "home_score"),
        (text(RESULT | {"clock": "inf"}), "clock"),
        (text(RESULT | {"home_score": -1}), "home_score"),
        (text(RESULT | {"home_score": True}), "home_score"),
        (text(RESULT | {"away_score": 10**6}), "away_score"),
        (text(RESULT | {"away_score": None}), "a missing score is not zero"),
        (text(RESULT | {"away": "A"}), "cannot play itself"),
        (text(RESULT | {"home": [1, "A"], "away": "1"}), "cannot play itself"),
        (text(RESULT | {"home": ["C", "C"]}), "listed twice"),
        (text(RESULT | {"home": []}), "home"),
        (text(RESULT | {"home": {"A": 0}}), "home"),
        (text(RESULT | {"home": list(range(101))}), "home"),
        (text(RESULT | {"home": "A" * 257}), "home"),
        (text(RESULT | {"home": " "}), "home"),
        (text({key: value for key, value in RESULT.items() if key != "away"}), "missing field away"),
        (text(RESULT | {"status": "FT?"}), "unknown status 'FT?'"),
        (text(RESULT | {"finish": "retired"}), "needs a winner"),
        (text(RESULT | {"winner": "A"}), "unknown winner"),
        (text(GOOD | {"status": "finished"}), "needs both scores or a winner"),
        (text(RESULT | {"time": "01/02/2024"}), "RFC 3339"),
        (text(RESULT | {"time": 1e300}), "outside the years"),
        (text(RESULT | {"time": "0001-01-01T00:00:00+10:00"}), "outside the years"),
        (text(RESULT | {"note": "x" * 70_000}), "the limit is 65,536"),
        (text(RESULT)[:-1] + b', "x": ' + b"[" * 9000 + b"]" * 9000 + b"}", "nested more than 32"),
        (text({"type": "merge", "league": "x", "team": "A", "into": "A"}), "into itself"),
        (text({"type": "merge", "league": "x", "team": "A"}), "missing field into"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_record_is_rejected_with_its_reason_and_bytes_and_touches_nothing(value, reason):
    processor = Processor(config.load())
    (output,) = processor.process([LogRecord(7, 2 * 10**12, b"x", value)])
    rejected = decode_output(encode(output))
    assert reason in rejected.reason
    assert (rejected.offset, rejected.key_bytes, rejected.original_bytes) == (7, b"x", value)
    assert processor.snapshot() == []


def test_a_routed_record_needs_its_league_as_key_and_the_right_partition():
    processor = Processor(config.load(), route=lambda league: "not here" if league == "y" else None)
    keyed = [
        (None, RESULT),
        (b"y", RESULT),
        (b"y", RESULT | {"league": "y"}),
        (b"x", RESULT | {"league": None}),
    ]
    outputs = processor.process(LogRecord(0, 2 * 10**12, key, text(event)) for key, event in keyed)
    wrong_key = "the record's key must be its league, 'x'"
    assert [output.reason for output in outputs[:3]] == [wrong_key, wrong_key, "not here"]
    assert processor.leagues == ["x"]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, "scheduled"),
        ({"home_score": 0, "away_score": 0}, "finished"),
        ({"winner": "Draw"}, "finished"),
        ({"home_score": 0, "away_score": 0, "clock": 0}, "live"),
        ({"period": 1}, "live"),
        ({"status": " Canceled"}, "cancelled"),
    ],
)
def test_status_is_inferred(fields, status):
    assert decode(**fields).status == status


def test_spellings_of_one_event_are_equal():
    plain = decode(home="7", home_score=2, away_score=0, surface="clay")
    for home in (7, [7], {"7": 1}):
        assert (
            decode(match_id="1", home=home, home_score="2", away_score=0.0, surface="clay", other=[{}])
            == plain
        )


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-08-15T14:00:00Z",
        "2026-08-15t16:00:00+02:00",
        "2026-08-15 14:00",
        1786802400,
        1786802400000,
        "1786802400",
    ],
)
def test_times(spelling):
    assert format_time(parse_time(spelling)) == "2026-08-15T14:00:00Z"


@given(st.datetimes(datetime(1000, 1, 1), datetime(2999, 1, 1)), st.integers(1, 1_000))
@settings(max_examples=5)
def test_times_are_the_same_however_many_were_read_between(first, step):
    moments = [first.replace(microsecond=0) + timedelta(seconds=step * n) for n in range(5_000)]
    texts = [f"{moment.isoformat()}Z" for moment in moments]
    seconds = list(map(parse_time, texts))
    assert seconds == [(moment - datetime(1970, 1, 1)).total_seconds() for moment in moments]
    assert list(map(format_time, reversed(seconds))) == texts[::-1]


@pytest.mark.parametrize("text", ["0999-12-31T23:59:59Z", "3000-01-01T00:00:00Z", "2026-02-30T14:00:00Z"])
def test_a_time_in_the_usual_spelling_is_still_checked(text):
    with pytest.raises(BadEvent, match=text):
        parse_time(text)


def test_times_before_1970():
    assert format_time(parse_time("1872-11-30")) == "1872-11-30T00:00:00Z"


VALUES = [
    None,
    "",
    " ",
    "A",
    "B",
    "live",
    "finished",
    "Finished",
    "draw",
    "retired",
    "shootout",
    "2024-03-01",
]
VALUES += [
    "2024-03-01T10:00:00Z",
    "2024-02-30T10:00:00Z",
    "2",
    0,
    1,
    2,
    -1,
    2.0,
    2.5,
    10**6,
    10**20,
    True,
    ["A"],
]


@given(
    st.dictionaries(
        st.sampled_from([*MatchEvent.__struct_fields__, "context", NATIVE]),
        st.sampled_from(VALUES),
        max_size=3,
    )
)
def test_a_tidy_event_reads_as_it_would_with_an_extra_field(fields):
    def read(event):
        try:
            match = EventDecoder().decode(text(event))
        except BadEvent as error:
            return str(error)
        assert type(match) is Match
        return encode(match)

    event = RESULT | {"match_id": "1"} | fields
    assert read(event) == read(event | {"extra": 1})
