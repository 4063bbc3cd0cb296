"""The OpenAPI document, generated from the endpoints' signatures and docstrings."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Final

import msgspec

from stream.events.outputs import Alert, Forecast
from stream.web.endpoint import Endpoint
from stream.web.queries import StreamQuery
from stream.web.resources import Problem, Snapshot, Standing, Status

STREAM_PATH: Final = "/api/stream"
STREAM_EVENTS: Final = {
    "snapshot": Snapshot,
    "forecast": Forecast,
    "rating": Standing,
    "alert": Alert,
    "status": Status,
}
_TEXT: Final = {"schema": {"type": "string"}}


def document(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    types = [Problem, *STREAM_EVENTS.values(), *(endpoint.result for endpoint in endpoints)]
    found, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(types, found, strict=True))
    refused = {"description": "Refused.", "content": {"application/json": {"schema": schemas[Problem]}}}

    def get(summary: str, query: type, content: dict[str, Any]) -> dict[str, Any]:
        responses = {"200": {"description": "OK.", "content": content}, "default": refused}
        return {"get": {"summary": summary, "parameters": _parameters(query), "responses": responses}}

    paths = {}
    for endpoint in endpoints:
        json = {"application/json": {"schema": schemas[endpoint.result]}}
        paths[endpoint.path] = get(endpoint.summary, endpoint.query, json)
        if endpoint.columns:
            paths[f"{endpoint.path}.csv"] = get(endpoint.summary, endpoint.query, {"text/csv": _TEXT})
    events = {name: schemas[kind] for name, kind in STREAM_EVENTS.items()}
    paths[STREAM_PATH] = get(
        "Server-Sent Events: a snapshot, then changes. Last-Event-ID resumes.",
        StreamQuery,
        {"text/event-stream": _TEXT | {"x-events": events}},
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "skillstream", "version": version("skillstream")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    }


def _parameters(query: type) -> list[dict[str, Any]]:
    schema = msgspec.json.schema(query)["$defs"][query.__name__]
    return [
        {"name": name, "in": "query", "required": name in schema["required"], "schema": field}
        for name, field in schema["properties"].items()
    ]
