"""Runs `skillstream web` as users do, or its server inside a test."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from types import SimpleNamespace

import aiohttp

from stream.analysis import simulated
from stream.league.processor import Processor
from stream.models import config
from stream.web.access import Access
from stream.web.analyses import Analyses
from stream.web.model import ReadModel
from stream.web.server import Server
from stream.web.state import EmbeddedState


@contextmanager
def running(*arguments, environment=None):
    """A command that serves the dashboard. The process has the address that it printed as `url`."""
    command = [sys.executable, "-m", "stream", *map(str, arguments)]
    with subprocess.Popen(
        command, env=os.environ | (environment or {}), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.url = re.fullmatch(r"Dashboard: (\S+)\n", process.stdout.readline())[1]
            yield process
        finally:
            process.terminate()


@asynccontextmanager
async def embedded(events=(), *, preset="football", access=None):
    """A server on a state machine of its own, with a client for it and `feed` to send it more events."""
    processor, model = Processor(config.load(preset)), ReadModel()

    def feed(events):
        model.apply(processor.process(simulated.records(events, processor.counts.events)), time.time())

    feed(events)
    model.finish_loading()
    server = Server(model, access or Access(), Analyses(model, EmbeddedState(processor)).endpoints())
    async with (
        server.listening(0) as url,
        aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as client,
    ):

        async def get(name, status=200, **query):
            async with client.get(f"/api/{name}", params=query) as response:
                assert response.status == status, await response.text()
                return await response.json()

        yield SimpleNamespace(
            url=url, client=client, get=get, feed=feed, model=model, server=server, processor=processor
        )


async def read_event(response, skip=("status",)):
    """The stream's next event, as its name, id and data."""
    while True:
        text = (await response.content.readuntil(b"\n\n", max_size=2**24)).decode()
        fields = dict(line.split(": ", 1) for line in text.strip().split("\n"))
        if "event" in fields and fields["event"] not in skip:
            return fields["event"], fields.get("id"), json.loads(fields["data"])


def match(match_id="m", home="Leeds", away="Fulham", day=1, **fields):
    time = f"2025-01-{day:02}T15:00:00Z"
    return {"league": "epl", "match_id": match_id, "time": time, "home": home, "away": away} | fields


def live(minute, home_score=0, away_score=0, **fields):
    return match(period=1, clock=60 * minute, home_score=home_score, away_score=away_score, **fields)


def result(match_id, home_score, away_score, **fields):
    return match(match_id, home_score=home_score, away_score=away_score, **fields)
