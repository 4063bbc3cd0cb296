import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.files.feeds import _lines
from stream.league.processor import Processor

EVENTS = [
    {"league": "cup", "match_id": 2, "time": "2024-05-02", "home": "Köln", "away": "B", "winner": "home"},
    {"league": 7, "match_id": 1, "time": "2024-05-01", "home": "A", "away": "B"},
]
LINES = [json.dumps(event, ensure_ascii=False) for event in EVENTS]
FEED = "\n".join(LINES) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        FEED,
        FEED.rstrip(),
        FEED.replace("\n", "\r\n\r\n"),
        FEED.encode("utf-8-sig"),
        FEED.encode("utf-16"),
        gzip.compress(FEED.encode()),
        json.dumps(EVENTS, indent=2),
    ],
    ids=["plain", "no last line end", "blank lines", "byte-order mark", "UTF-16", "gzip", "array"],
)
def test_a_feed_keeps_its_order_however_it_was_saved(read, content):
    events = read.events(content)
    assert [json.loads(event.value) for event in events] == EVENTS
    assert [(event.offset, event.key) for event in events] == [(0, b"cup"), (1, b"7")]


@given(st.lists(st.lists(st.sampled_from([b"a", b"\r", b"\n"])).map(b"".join)))
def test_lines_do_not_depend_on_where_blocks_end(blocks):
    lines = [line for batch in _lines("feed", iter(blocks)) for line in batch]
    expected = b"".join(blocks).splitlines()
    assert lines in (expected, [*expected, b""])


def test_bad_lines_pass_untouched_and_are_named(read):
    bad = [b"not JSON", b'{"league":"cup","home":"\xff"}', b'{"league": "cup"}', b"[" * 5000]
    content = b"\n".join([bad[0], LINES[0].encode(), b"", *bad[1:]])
    events = read.events(content)
    assert [event.value for event in events if event.line != 2] == bad
    assert (events[3].line, events[3].key) == (5, b"cup")
    assert len(read.matches(content)) == 1
    assert "line 5 is left out: missing field match_id" in read.warnings[2]


def test_a_feed_goes_on_after_a_huge_line(read):
    processor = Processor(read.config)
    outputs = processor.process(read.events(LINES[0] + "\n" + "x" * 3_000_000 + "\n" + LINES[1]))
    assert [output.offset for output in outputs if hasattr(output, "reason")] == [1]
    assert processor.leagues == ["7", "cup"]


def test_the_matches_that_stand(read):
    changes = [
        EVENTS[0] | {"winner": "away"},
        {"type": "merge", "league": "cup", "team": "Köln", "into": "B"},
        {"type": "merge", "league": "cup", "team": "Köln", "into": "Cologne"},
    ]
    table = "league,match_id,time,home,away,winner\ncup,3,2024-05-03,Köln,C,draw\n"
    matches = read.matches(table, FEED, "\n".join(map(json.dumps, changes)))
    assert [(match.home, match.winner) for match in matches] == [
        ("A", None),
        ("Cologne", "away"),
        ("Cologne", "draw"),
    ]
    assert "line 2 is left out: cannot merge" in read.warnings[0]


def test_map_and_set_apply_to_a_feed(read):
    line = '{"id": 1, "time": "2024-05-01", "sides": ["A", "B"]}'
    options = {
        "columns": {"match_id": "id", "home": "sides[0]", "away": "sides[1]"},
        "constants": {"league": "x"},
    }
    assert read.events(line, **options)[0].key == b"x"
    assert read.frame(line, **options).select("league", "match_id", "away").row(0) == ("x", "1", "B")


def test_an_object_over_several_lines_is_explained(read):
    assert "jq -c" in read.refusal(json.dumps(EVENTS[0], indent=2))
