import asyncio
import socket

import pytest
from yarl import URL

from stream.web import broadcast, changes
from tests.support.web import embedded, live, read_event, result


@pytest.fixture
async def site():
    async with embedded([result("old", 1, 0), live(1, day=2)]) as site:
        yield site


def connect(site, last_id=None, **query):
    return site.client.get("/api/stream", params=query, headers={"Last-Event-ID": last_id} if last_id else {})


async def test_a_snapshot_and_then_changes(site):
    async with connect(site) as stream:
        name, _, snapshot = await read_event(stream)
        [league] = snapshot["leagues"]
        assert name == "snapshot"
        assert [standing["team"] for standing in league["ratings"]] == ["Leeds", "Fulham"]
        assert [match["forecast"]["match_id"] for match in league["live"]] == ["m"]

        site.feed([live(5, 1, day=2), result("m", 1, 0, day=2)])
        events = [await read_event(stream, skip=("status", "alert")) for _ in range(4)]
        assert [name for name, _, _ in events] == ["forecast", "forecast", "rating", "rating"]
        assert events[0][2]["home_score"] == 1
        assert events[2][2]["change"] > 0


async def test_last_event_id_resumes_with_nothing_lost_or_repeated(site):
    async with connect(site) as stream:
        await read_event(stream)
        site.feed([live(2, day=2)])
        _, last_id, _ = await read_event(stream)
    site.feed([live(2, day=2) | {"clock": clock} for clock in range(200, 700)])
    async with connect(site, last_id) as stream:
        assert [(await read_event(stream))[2]["clock"] for _ in range(500)] == list(range(200, 700))


@pytest.mark.parametrize("last_id", ["other-1", "nonsense", "RUN-999999", "RUN--1", "RUN-" + "9" * 5000])
async def test_an_id_that_this_server_did_not_give_gets_a_snapshot(site, last_id):
    run = site.model.changes.event_id(0).partition("-")[0]
    async with connect(site, last_id.replace("RUN", run)) as stream:
        assert (await read_event(stream))[0] == "snapshot"


async def test_an_id_older_than_the_log_gets_a_snapshot(site, monkeypatch):
    monkeypatch.setattr(changes, "MAX_BYTES", 5_000)
    async with connect(site) as stream:
        _, last_id, _ = await read_event(stream)
    site.feed([live(minute, day=2) for minute in range(2, 40)])
    async with connect(site, last_id) as stream:
        name, _, snapshot = await read_event(stream)
    assert (name, snapshot["leagues"][0]["live"][0]["forecast"]["clock"]) == ("snapshot", 39 * 60)


async def test_a_client_hears_only_its_league_even_before_it_exists(site):
    async with connect(site, league="new") as stream:
        assert (await read_event(stream))[2]["leagues"][0]["ratings"] == []
        site.feed([live(2, day=2), live(3, league="new")])
        assert (await read_event(stream))[2]["league"] == "new"


async def test_a_name_cannot_forge_an_event(site):
    name = "a\n\nevent: alert\r\ndata: {}"
    async with connect(site) as stream:
        await read_event(stream)
        site.feed([live(1, match_id="n", home=name)])
        assert (await read_event(stream))[2]["home"] == name


async def test_while_loading_clients_get_only_the_status_and_then_a_new_snapshot(site):
    async with connect(site) as stream:
        await read_event(stream)
        site.model.start_loading()
        async with connect(site) as newcomer:
            name, _, status = await read_event(newcomer, skip=())
            assert (name, status["connection"]) == ("status", "loading")
        await site.get("ratings", 503)
        site.feed([live(9, league="other")])
        site.model.finish_loading()
        assert [league["league"] for league in (await read_event(stream))[2]["leagues"]] == ["other"]


async def test_a_client_that_stops_reading_is_bounded_and_dropped_while_others_go_on(site, monkeypatch):
    monkeypatch.setattr(broadcast, "STALL_SECONDS", 0.5)
    url = URL(site.url)
    with socket.create_connection((url.host, url.port)) as stalled:
        stalled.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        while not site.server.broadcast.clients:
            await asyncio.sleep(0.01)
        [transport] = site.server.broadcast.clients
        async with connect(site) as stream:
            await read_event(stream)
            buffered = number = 0
            while transport in site.server.broadcast.clients:
                buffered = max(buffered, transport.get_write_buffer_size())
                number += 1
                site.model.changes.append("epl", "alert", [number, "x" * 100_000])
                assert (await read_event(stream))[2][0] == number
            assert 0 < buffered < 200_000


async def test_a_full_stream_refuses_more_clients(site, monkeypatch):
    monkeypatch.setattr(broadcast, "MAX_CLIENTS", 1)
    async with connect(site) as first, connect(site) as second:
        assert (first.status, second.status) == (200, 503)
