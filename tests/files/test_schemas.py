import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from stream.analysis import simulated
from stream.events.outputs import encode
from stream.events.schemas import documents
from stream.league.processor import Processor
from stream.models import config as configs

COPIES = Path(__file__).parents[2] / "docs" / "schemas"
DOCUMENTS = documents()


def validators(name):
    """The record's own schema, and what the AsyncAPI document says of its channel."""
    api = DOCUMENTS["asyncapi"]
    channel = {"event": "matches", "rejected": "rejected"}.get(name, name + "s")
    payloads = [message["payload"] for message in api["channels"][channel]["messages"].values()]
    Draft202012Validator.check_schema(DOCUMENTS[name])
    schemas = (DOCUMENTS[name], {"anyOf": payloads, "components": api["components"]})
    return [Draft202012Validator(schema) for schema in schemas]


def test_the_committed_copies_are_current():
    copies = {path.stem: json.loads(path.read_text()) for path in COPIES.iterdir()}
    assert copies == DOCUMENTS, "run `skillstream schemas --out docs/schemas`"


@pytest.mark.parametrize("preset", ["football", "elo"])
def test_real_output_follows_the_schemas(preset):
    events = [*simulated.season(teams=4).events, {"league": "and nothing else"}]
    outputs = Processor(configs.load(preset)).process(simulated.records(events))
    records = [json.loads(encode(output)) for output in outputs]
    # One record of each shape is enough.
    shapes = {(record.get("status"), *record, *map(type, record.values())): record for record in records}
    assert {record["type"] for record in shapes.values()} == {"forecast", "rating", "alert", "rejected"}
    for record in shapes.values():
        for validator in validators(record["type"]):
            validator.validate(record)
            assert not validator.is_valid(record | {"offset": "one"})


def test_real_input_follows_the_schema(read):
    events = [
        *simulated.season(teams=4).events[::40],
        {"type": "merge", "team": "A", "into": 7},
        *(json.loads(event.value) for event in read.events('time,home,away,winner\n2024-05-01,"[1,2]",B,H')),
    ]
    for validator in validators("event"):
        for event in events:
            validator.validate(event)
        for mistake in ({"status": "over"}, {"home_score": -1}, {"home": []}):
            assert not validator.is_valid(events[0] | mistake)
