"""Turns a typed function into a GET endpoint: its query is checked, and its result sent as JSON or CSV."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from aiohttp import web

from stream.events.outputs import encode
from stream.files.export import csv_text
from stream.web.queries import Query
from stream.web.refusal import Refusal

AnyQuery = TypeVar("AnyQuery", bound=Query)


class Endpoint(NamedTuple):
    path: str
    summary: str
    query: type[Query]
    result: Any
    function: Callable[[Any], Awaitable[Any]]
    table: str | None
    """The field that holds the result's rows, if it is not a list itself."""

    @classmethod
    def of(cls, function: Callable[[Any], Awaitable[Any]], table: str | None = None) -> "Endpoint":
        hints = get_type_hints(function)
        path = f"/api/{function.__name__}"
        return cls(path, function.__doc__ or "", hints["query"], hints["return"], function, table)

    @property
    def columns(self) -> tuple[str, ...]:
        """Rows can also be had as CSV, with these columns."""
        rows = get_type_hints(self.result)[self.table] if self.table else self.result
        if get_origin(rows) is not list:
            return ()
        return tuple(name for name in get_args(rows)[0].__struct_fields__ if name not in ("schema", "offset"))

    async def as_json(self, request: web.Request) -> web.Response:
        return json_response(await self.function(read_query(request, self.query)))

    async def as_csv(self, request: web.Request) -> web.Response:
        result = await self.function(read_query(request, self.query))
        rows = getattr(result, self.table) if self.table else result
        text = await asyncio.to_thread(_csv, self.columns, rows)
        download = {"Content-Disposition": f"attachment; filename={self.function.__name__}.csv"}
        # Without the byte-order mark, Excel garbles accented names.
        return web.Response(
            body=text.encode("utf-8-sig"), content_type="text/csv", charset="utf-8", headers=download
        )


def read_query(request: web.Request, query: type[AnyQuery]) -> AnyQuery:
    try:
        return msgspec.convert(dict(request.query), query, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"bad query: {error}") from None


def json_response(value: object, status: int = HTTPStatus.OK) -> web.Response:
    return web.Response(body=encode(value), status=status, content_type="application/json")


def _csv(columns: tuple[str, ...], rows: Sequence[object]) -> str:
    return csv_text(columns, ([_cell(getattr(row, column)) for column in columns] for row in rows))


def _cell(value: object) -> str | float | None:
    return value if isinstance(value, str | int | float | None) else encode(value).decode()
