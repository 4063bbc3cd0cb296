"""Real Redis with TLS, ACL users, Sentinel and Cluster."""

from contextlib import suppress

import pytest

from deploy.servers import free_port
from stream.analysis import simulated
from stream.events.errors import ConfigError
from stream.service.connections import REDIS_ERRORS, ConnectionFailed, connect_redis, redis_connection
from stream.service.reader import StateReader
from tests.support.servers import RedisServer, SentinelSet
from tests.support.service import Service

pytestmark = pytest.mark.servers


async def cause(url):
    with pytest.raises(ConnectionFailed) as failure:
        await connect_redis(url)
    assert "\n" not in str(failure.value)
    assert "secret" not in str(failure.value)
    return str(failure.value)


async def test_tls_with_an_acl_user(tmp_path, pki, redis_tls, variables):
    users = {"user default": "off", "user rater": "on >a/secret@1 ~* +@all"}
    with redis_tls(RedisServer(tmp_path, users)) as server:
        address = f"127.0.0.1:{server.port}"
        assert "needs TLS" in await cause(f"redis://{address}")
        assert "certificate is not trusted" in await cause(f"rediss://{address}")
        variables("REDIS", CA_FILE=pki.authority)
        assert "user name and password" in await cause(f"rediss://{address}")
        assert "user name and password" in await cause(f"rediss://rater:wrong-secret@{address}")
        with pytest.raises(ConfigError, match="starts with rediss"):
            await connect_redis(f"redis://{address}")
        for password in ("a%2Fsecret%401", "a/secret@1"):
            async with redis_connection(f"rediss://rater:{password}@{address}/2") as redis:
                assert (await redis.client_info())["db"] == 2
        variables("REDIS", USERNAME="rater", PASSWORD="a/secret@1")
        async with redis_connection(f"rediss://{address}") as redis:
            assert (await redis.client_info())["user"] == "rater"


async def test_mutual_tls(tmp_path, pki, redis_tls, variables):
    with redis_tls(RedisServer(tmp_path), client_certificates=True) as server:
        url = f"rediss://127.0.0.1:{server.port}"
        variables("REDIS", CA_FILE=pki.authority)
        assert "certificate" in (await cause(url)).lower()
        variables("REDIS", CERT_FILE=pki.client, KEY_FILE=pki.locked_key, KEY_PASSWORD="key-secret")
        async with redis_connection(url) as redis:
            assert await redis.set("key", 1)


async def test_a_client_follows_a_sentinel_failover(tmp_path, variables):
    with SentinelSet(tmp_path, {"requirepass": "a-secret", "masterauth": "a-secret"}) as servers:
        assert "user name and password" in await cause(servers.url)
        variables("REDIS", PASSWORD="a-secret")
        assert "'other'" in await cause(servers.url.replace(servers.NAME, "other"))
        async with redis_connection(servers.url) as redis:
            await redis.set("before", 1)
            servers.fail_over()
            with suppress(*REDIS_ERRORS):  # The first command may meet the closed connection
                await redis.ping()
            await redis.set("after", 2)
        assert servers.primary() is servers.nodes[1]
        assert servers.primary().client().get("after") == b"2"


@pytest.mark.parametrize("form", ["redis://{}", "{}", "redis+cluster://{}", "redis+sentinel://{}/primary"])
async def test_an_unreachable_server_is_named(form):
    address = f"127.0.0.1:{free_port()}"
    found = await cause(form.format(f":a-secret@{address}"))
    assert address in found
    assert found.endswith("connection refused")


async def test_the_wrong_kind_of_url_is_named(redis_cluster, private_redis):
    assert "redis+cluster://" in await cause(redis_cluster.nodes[0].url)
    assert "luster" in await cause(private_redis.url.replace("redis", "redis+cluster"))


def test_a_worker_keeps_its_state_on_redis_cluster(kafka, redis_cluster, tmp_path):
    events = list(simulated.results(600, leagues=12))
    with Service(kafka, redis_cluster.url, tmp_path, partitions=12) as service:
        service.send(events[:300])
        worker = service.start_worker()
        service.checkpointed()
        worker.crash()
        service.send(events[300:])
        service.start_worker()
        service.settle()
        service.checkpointed()
        assert service.outputs() == service.replayed()
        assert len(service.ask_redis(StateReader.leagues)) == 12
        assert sum(node.client().dbsize() > 0 for node in redis_cluster.nodes) > 1
