import pytest

from stream.events.errors import SkillstreamError
from stream.web.access import Access
from tests.support.web import embedded, result

TOKEN = "a-long-enough-token"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "desk.example"])
def test_an_address_beyond_loopback_needs_a_token_or_a_choice(host):
    with pytest.raises(SkillstreamError, match="--public"):
        Access(host)
    assert Access(host, public=True).host == Access(host, TOKEN).host == host


@pytest.mark.parametrize("token", ["short", "with spaces in the token", "ünïcödé-ünïcödé-ü"])
def test_a_weak_or_unsendable_token_is_refused(token):
    with pytest.raises(SkillstreamError, match="at least 16"):
        Access(token=token)


async def status(site, path, method="GET", **headers):
    async with site.client.request(method, path, headers=headers) as response:
        return response.status


async def test_a_token_guards_all_data_and_nothing_else():
    async with embedded([result("a", 1, 0)], access=Access(token=TOKEN)) as site:
        bearer = f"Bearer {TOKEN}"
        async with site.client.get("/api/openapi.json", headers={"Authorization": bearer}) as response:
            paths = (await response.json())["paths"]
        for path in [*paths, "/api/openapi.json"]:
            assert await status(site, path) == 401
            assert await status(site, path, Authorization=bearer + "é") == 401
        assert await status(site, "/api/ratings", Authorization=bearer) == 200
        for path in ("/", "/static/js/app.js", "/healthz", "/readyz"):
            assert await status(site, path) == 200


async def test_the_token_buys_a_cookie_that_does_not_hold_it():
    async with embedded(access=Access(token=TOKEN)) as site:
        assert await status(site, "/api/session", "POST", Authorization="Bearer wrong") == 401
        assert await status(site, "/api/session", "POST", Authorization=f"Bearer {TOKEN}") == 204
        [cookie] = site.client.cookie_jar
        assert cookie["httponly"] and cookie["samesite"] == "Strict" and TOKEN not in cookie.value
        assert await status(site, "/api/stream") == 200


@pytest.mark.parametrize("public", [False, True])
async def test_only_known_host_names_are_answered(public):
    async with embedded(access=Access(public=public, allowed_hosts=("Desk.example",))) as site:
        for host in ("localhost:1", "127.0.0.1", "[::1]:80", "desk.EXAMPLE:8765"):
            assert await status(site, "/api/leagues", Host=host) == 200
        for host in ("rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example", "a:b:c"):
            assert await status(site, "/api/leagues", Host=host) == 403
        assert await status(site, "/healthz", Host="rebound.example") == 200


async def test_every_response_carries_the_security_headers():
    async with embedded() as site:
        for path in ("/", "/api/stream", "/api/leagues", "/missing"):
            async with site.client.get(path) as response:
                assert "default-src 'none'" in response.headers["Content-Security-Policy"]
                assert response.headers["X-Content-Type-Options"] == "nosniff"
