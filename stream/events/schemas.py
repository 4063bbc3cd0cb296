"""JSON Schemas and an AsyncAPI document, generated from the event types."""

import ast
import inspect
from itertools import pairwise
from typing import Any, Final, NamedTuple, get_args

import msgspec

from stream.events import inputs, outputs, wire


class _Channel(NamedTuple):
    record: str
    types: tuple[type, ...]
    key: str
    summary: str


_CHANNELS: Final = {
    "matches": _Channel(
        "event",
        (wire.MatchEvent, wire.MergeEvent),
        "The league, as text.",
        "Snapshots of matches, and merges.",
    ),
    "forecasts": _Channel(
        "forecast", (outputs.Forecast,), 'JSON: ["league","match_id"].', "Each match's latest chances."
    ),
    "ratings": _Channel(
        "rating", (outputs.Rating,), 'JSON: ["league","team"].', "Each team's latest rating."
    ),
    "alerts": _Channel("alert", (outputs.Alert,), 'JSON: ["league","match_id"].', "Alerts and retractions."),
    "rejected": _Channel("rejected", (outputs.Rejected,), "As received.", "Inputs that were not applied."),
}
# The decoder takes any text here, so that it can forgive letter case and name the choices.
_WORDS: Final = {"status": inputs.Status, "winner": inputs.Winner, "finish": inputs.Finish}


def documents(prefix: str = "skillstream") -> dict[str, dict[str, Any]]:
    """By name: a schema for each kind of record, and "asyncapi"."""
    return {channel.record: _json_schema(channel) for channel in _CHANNELS.values()} | {
        "asyncapi": _async_api(prefix)
    }


def _json_schema(channel: _Channel) -> dict[str, Any]:
    references, definitions = _components(channel.types, "#/$defs/{name}")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"skillstream {channel.record}, version {outputs.SCHEMA_VERSION}",
        **({"anyOf": list(references)} if len(references) > 1 else references[0]),
        "$defs": definitions,
    }


def _async_api(prefix: str) -> dict[str, Any]:
    types = tuple(kind for channel in _CHANNELS.values() for kind in channel.types)
    references, definitions = _components(types, "#/components/schemas/{name}")
    payloads = dict(zip(types, references, strict=True))
    channels, operations = {}, {}
    for name, channel in _CHANNELS.items():
        binding = {"kafka": {"key": {"type": "string", "description": channel.key}}}
        channels[name] = {
            "address": f"{prefix}.{name}",
            "description": channel.summary,
            "messages": {
                kind.__name__: {"payload": payloads[kind], "bindings": binding} for kind in channel.types
            },
        }
        action = "receive" if name == "matches" else "send"
        operations[action + name.title()] = {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "skillstream",
            "version": str(outputs.SCHEMA_VERSION),
            "description": "Live sports ratings and forecasts. Read with isolation.level=read_committed.",
        },
        "defaultContentType": "application/json",
        "servers": {"kafka": {"host": "localhost:9092", "protocol": "kafka"}},
        "channels": channels,
        "operations": operations,
        "components": {"schemas": definitions},
    }


def _components(types: tuple[type, ...], reference: str) -> tuple[tuple[dict[str, Any], ...], dict[str, Any]]:
    references, definitions = msgspec.json.schema_components(types, ref_template=reference)
    for kind in types:
        properties = definitions[kind.__name__]["properties"]
        if kind is wire.MatchEvent:
            properties |= {name: {"enum": [*get_args(words), None]} for name, words in _WORDS.items()}
        for name, text in _field_docstrings(kind).items():
            properties[name] = {"description": text, **properties[name]}
    return references, definitions


def _field_docstrings(kind: type) -> dict[str, str]:
    """Python keeps no trace of the string after a field, so these come from the source."""
    (definition,) = ast.parse(inspect.getsource(kind)).body
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(after.value))
        for field, after in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
