"""The HTTP server: routes, guards and the listening socket."""

import asyncio
import errno
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Final

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from stream.events.errors import SkillstreamError
from stream.web import openapi
from stream.web.access import HEADERS, Access
from stream.web.api import Api
from stream.web.broadcast import Broadcast
from stream.web.endpoint import Endpoint, json_response, read_query
from stream.web.model import ReadModel
from stream.web.queries import StreamQuery
from stream.web.refusal import Refusal
from stream.web.resources import Problem

STATIC: Final = Path(__file__).parent / "static"
_PROBES: Final = ("/healthz", "/readyz")


class Server:
    def __init__(self, model: ReadModel, access: Access, more: Sequence[Endpoint] = ()) -> None:
        self.broadcast = Broadcast(model)
        self._model = model
        self._access = access
        self._endpoints = [*Api(model).endpoints(), *more]
        self._openapi = openapi.document(self._endpoints)

    @asynccontextmanager
    async def listening(self, port: int, *, or_any: bool = False) -> AsyncIterator[str]:
        """Serves for as long as the context lasts, and gives the address. `or_any` allows another port."""
        runner = web.AppRunner(self._application(), access_log=None, shutdown_timeout=1)
        await runner.setup()
        broadcasting = asyncio.create_task(self.broadcast.run())
        try:
            await self._bind(runner, port, or_any)
            yield str(URL.build(scheme="http", host=self._access.host, port=runner.addresses[0][1], path="/"))
        finally:
            self.broadcast.close()
            await runner.cleanup()
            broadcasting.cancel()

    async def _bind(self, runner: web.AppRunner, port: int, or_any: bool) -> None:
        host = self._access.host
        try:
            await web.TCPSite(runner, host, port, backlog=2048).start()
        except OSError as error:
            busy = error.errno == errno.EADDRINUSE
            if not (busy and or_any):
                cause = "it is in use; choose another with --port" if busy else error.strerror
                raise SkillstreamError(f"cannot listen on {host} port {port}: {cause}") from None
            await self._bind(runner, 0, or_any=False)

    def _application(self) -> web.Application:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            return await self._guard(request, handler)

        app = web.Application(middlewares=[guard])
        app.on_response_prepare.append(_add_headers)
        for endpoint in self._endpoints:
            app.router.add_get(endpoint.path, endpoint.as_json)
            if endpoint.columns:
                app.router.add_get(f"{endpoint.path}.csv", endpoint.as_csv)
        app.router.add_get(openapi.STREAM_PATH, self._stream, allow_head=False)
        app.router.add_get("/api/openapi.json", self._describe)
        app.router.add_post("/api/session", self._access.open_session)
        for path in _PROBES:
            app.router.add_get(path, self._probe)
        app.router.add_get("/", _dashboard)
        app.router.add_static("/static", STATIC)
        return app

    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # By the matched route, not the path as sent, which can be spelled many ways.
        resource = request.match_info.route.resource
        route = resource.canonical if resource else ""
        try:
            if route not in _PROBES:
                self._access.check_host(request)
            if route not in ("/", "/static", *_PROBES):
                self._access.check_token(request)
            return await handler(request)
        except web.HTTPClientError as error:
            return json_response(Problem(error.reason), error.status)
        except SkillstreamError as error:
            status = error.status if isinstance(error, Refusal) else HTTPStatus.BAD_REQUEST
            response = json_response(Problem(str(error)), status)
            if status == HTTPStatus.UNAUTHORIZED:
                response.headers["WWW-Authenticate"] = "Bearer"
            elif status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
                response.headers["Retry-After"] = "2"
            return response

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        return await self.broadcast.serve(request, read_query(request, StreamQuery).league)

    async def _describe(self, request: web.Request) -> web.Response:
        return json_response(self._openapi)

    async def _probe(self, request: web.Request) -> web.Response:
        # Probes need no token, so they say nothing of the cause.
        ready = request.path == "/healthz" or self._model.loaded
        return (
            web.Response(text="ok\n")
            if ready
            else web.Response(text="loading\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
        )


async def _dashboard(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
    response.headers["Cache-Control"] = "no-cache" if isinstance(response, web.FileResponse) else "no-store"
