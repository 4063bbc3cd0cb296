import json
import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from stream.events.errors import BadEvent, ConfigError
from stream.events.mapping import FeedMapping
from stream.league.processor import Processor
from stream.models import config as configs

PAGE = (Path(__file__).parents[2] / "docs" / "mapping.md").read_text()
SETTINGS = re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1]
RECORD, EVENT = map(json.loads, re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL))


def translate(record, **mapping):
    return msgspec.convert(mapping, FeedMapping).translate(json.dumps(record).encode())


def test_the_manuals_example():
    translated = translate(RECORD, **tomllib.loads(SETTINGS)["mapping"])
    assert {name: translated[name] for name in EVENT} == EVENT


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("$.a.b", 1),
        ('"x.y"', 2),
        ("sides[-1].id", "B"),
        ("sides[*].id", ["A", "B"]),
        ("sides[home=true].id", "B"),
        ("sides[kit.colour='red'].id", "A"),
        ("sides[2].id", None),
        ("a.b.c", None),
        ("a[0]", None),
        (["missing", "zero", "a.b"], 0),
        ([], None),
    ],
)
def test_paths(path, expected):
    sides = [{"id": "A", "kit": {"colour": "red"}}, {"id": "B", "home": True}]
    record = {"a": {"b": 1}, "x.y": 2, "sides": sides, "zero": 0, "field": "the vendor's own"}
    assert translate(record, fields={"field": path})["field"] == expected


@pytest.mark.parametrize(
    ("given", "expected"), [(100, "finished"), (100.0, "finished"), ("?", None), ("x", "live")]
)
def test_values(given, expected):
    values = {"status": {"100": "finished", "?": "", "*": "live"}}
    assert translate({"status": given}, values=values)["status"] == expected


@pytest.mark.parametrize(
    ("clock", "period", "shown", "seconds"),
    [
        ({"unit": "minutes", "starts": [0, 45]}, 2, 67, 1320),
        ({"unit": "minutes", "starts": [0, 45]}, 1, "45+2'", 2820),
        ({"unit": "minutes", "starts": [0, 45]}, None, 90, None),
        ({"starts": [720, 720, 720, 720, 300], "counts_down": True}, 6, "1:30", 210),
    ],
)
def test_clocks(clock, period, shown, seconds):
    assert translate({"period": period, "clock": shown}, clock=clock)["clock"] == seconds


@pytest.mark.parametrize("value", [None, b"", b"[]", b"{", b'{"a":"\xff"}', b'{"clock":"late"}'])
def test_a_bad_record_is_a_bad_event(value):
    with pytest.raises(BadEvent):
        msgspec.convert({"clock": {}}, FeedMapping).translate(value)


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ({"fields": {"home": "teams..home"}}, "is not a path"),
        ({"fields": {"league": "a"}, "constants": {"league": "b"}}, "`league` is in both"),
        ({"fields": {"home_scor": "a"}}, "home_score"),
        ({"clock": {"counts_down": True}}, "`starts` needs"),
        ({"feilds": {}}, "unknown key"),
    ],
)
def test_a_mistake_is_found_as_the_configuration_loads(mapping, cause):
    with pytest.raises(ConfigError, match=cause):
        configs.from_dict({"mapping": mapping})


def test_a_table_and_a_vendors_feed_share_one_log(read):
    read.config = configs.load(None, read.save(SETTINGS))
    result = json.dumps(RECORD).replace('"2H"', '"FT"')
    unknown = json.dumps(RECORD).replace('"2H"', '"??"')
    files = ("league,time,home,away,winner\nepl,2024-05-01,Leeds,Hull,home\n", f"{unknown}\n{result}\n")

    events = read.events(*files)
    assert [event.key for event in events] == [b"epl"] * 3
    assert events[2].value == result.encode()
    processor = Processor(read.config, route=lambda league: None)
    processor.process(events)
    assert processor.counts.rejected == 1
    assert [match.away for match in processor.results("epl")] == ["Hull", "Fulham"]
    assert processor.results("epl") == read.matches(*files)
