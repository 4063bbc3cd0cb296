"""A real broker with TLS, mutual TLS, each SASL mechanism and ACLs."""

import asyncio
import base64
import json
import time
from types import SimpleNamespace

import pytest
from aiohttp import encode_basic_auth, web
from aiohttp.test_utils import TestServer
from aiokafka import TopicPartition
from confluent_kafka import admin

from deploy.servers import free_port
from stream.analysis import simulated
from stream.events.errors import ConfigError
from stream.service.connections import ConnectionFailed, Kafka
from stream.service.tasks import run_command
from stream.service.topics import Topics
from tests.support.servers import KafkaServer, RedisServer
from tests.support.service import Service

PASSWORD = "correct-horse"
LOGIN = {"USERNAME": "rater", "PASSWORD": PASSWORD}
SECURITY = "org.apache.kafka.common.security"
LOGIN_MODULES = {
    "plain": f'plain.PlainLoginModule required user_rater="{PASSWORD}"',
    "scram-sha-256": "scram.ScramLoginModule required",
    "scram-sha-512": "scram.ScramLoginModule required",
    "oauthbearer": 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker"',
}


@pytest.fixture(scope="module")
def broker(tmp_path_factory, pki, java):
    server = KafkaServer(
        tmp_path_factory.mktemp("secure-kafka"),
        {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": pki.server,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": pki.authority,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            **{
                f"listener.name.sasl_ssl.{mechanism}.sasl.jaas.config": f"{SECURITY}.{line};"
                for mechanism, line in LOGIN_MODULES.items()
            },
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        },
    )
    addresses = SimpleNamespace(
        plain=server.address, mutual=server.add_listener("SSL"), sasl=server.add_listener("SASL_SSL")
    )
    server.start(*(f"--add-scram=SCRAM-SHA-{bits}=[name=rater,password={PASSWORD}]" for bits in (256, 512)))
    yield addresses
    server.kill()


def token(lifetime=600):
    now = int(time.time())
    parts = ({"alg": "none"}, {"sub": "rater", "iat": now - 1000, "exp": now + lifetime})
    return "".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts
    )


async def assert_connects(address):
    async with Kafka(address).administering() as client:
        assert len((await client.describe_cluster())["brokers"]) == 1


async def cause(address):
    with pytest.raises(ConnectionFailed) as failure:
        await Kafka(address).admin()
    assert "\n" not in str(failure.value)
    return str(failure.value)


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "scram-sha-512"])
async def test_a_password_is_accepted_or_named_as_the_cause(broker, pki, variables, mechanism):
    variables("KAFKA", CA_FILE=pki.authority, SASL_MECHANISM=mechanism, **LOGIN)
    await assert_connects(broker.sasl)
    variables("KAFKA", PASSWORD="wrong-horse")
    assert (await cause(broker.sasl)).endswith(f"refused the SASL {mechanism.upper()} credentials")


async def test_mutual_tls(broker, pki, variables):
    variables("KAFKA", CA_FILE=pki.authority)
    assert "certificate" in (await cause(broker.mutual)).lower()
    variables("KAFKA", CERT_FILE=pki.client, KEY_FILE=pki.locked_key)
    with pytest.raises(ConfigError, match="KEY_PASSWORD"):
        Kafka(broker.mutual)
    variables("KAFKA", KEY_PASSWORD="key-secret")
    await assert_connects(broker.mutual)


async def test_the_brokers_certificate_is_verified(broker, pki, variables):
    variables("KAFKA", CA_FILE=pki.stranger, **LOGIN)
    assert "certificate is not trusted" in await cause(broker.sasl)
    variables("KAFKA", CA_FILE=pki.authority)
    assert "mismatch" in await cause(broker.sasl.replace("127.0.0.1", "localhost"))


async def test_a_wrong_protocol_or_port_is_named(broker):
    assert "may need TLS or SASL" in await cause(broker.sasl)
    assert (await cause(f"127.0.0.1:{free_port()}")).endswith("connection refused")


async def test_an_oauth_token_file_is_read_again_for_each_connection(broker, pki, variables, tmp_path):
    path = tmp_path / "token"
    path.write_text(token(lifetime=-600) + "\n")
    variables("KAFKA", CA_FILE=pki.authority, OAUTH_TOKEN_FILE=path)
    kafka = Kafka(broker.sasl)
    with pytest.raises(ConnectionFailed, match="OAuth token"):
        await kafka.check()
    path.write_text(token() + "\n")
    await kafka.check()


async def test_oauth_client_credentials(broker, pki, variables):
    forms = []

    async def grant(request):
        if request.headers["Authorization"] != encode_basic_auth("rater", PASSWORD):
            return web.Response(status=401)
        forms.append(dict(await request.post()))
        return web.json_response({"access_token": token(), "expires_in": 600})

    app = web.Application()
    app.router.add_post("/token", grant)
    async with TestServer(app) as issuer:
        variables("KAFKA", CA_FILE=pki.authority, OAUTH_URL=issuer.make_url("/token"), OAUTH_SCOPE="kafka")
        variables("KAFKA", OAUTH_CLIENT_ID="rater", OAUTH_CLIENT_SECRET=PASSWORD)
        await assert_connects(broker.sasl)
        assert forms == [{"grant_type": "client_credentials", "scope": "kafka"}]  # One, for all connections
        variables("KAFKA", OAUTH_CLIENT_SECRET="wrong-horse")
        assert (await cause(broker.sasl)).endswith("the OAuth server answered 401")


def test_closing_does_not_wait_for_the_brokers_goodbye(broker, pki, variables, prefix):
    async def read_and_stop():
        async with Kafka(broker.sasl).consuming() as consumer:
            consumer.assign([TopicPartition(prefix, 0)])
            assert await consumer.getmany(timeout_ms=300) == {}
            stopping = asyncio.ensure_future(consumer.stop())
            await asyncio.wait([stopping], timeout=25)  # uvloop itself gives up after 30 s
            assert stopping.done()

    grant_documented_acls(broker.plain, prefix)
    client = admin.AdminClient({"bootstrap.servers": broker.plain})
    client.create_topics([admin.NewTopic(prefix, 1)])[prefix].result()
    variables("KAFKA", CA_FILE=pki.authority, **LOGIN)
    run_command(read_and_stop())


def grant_documented_acls(address, prefix):
    kinds, may = admin.ResourceType, admin.AclOperation
    needed = {
        kinds.TOPIC: (may.READ, may.WRITE, may.CREATE, may.DESCRIBE_CONFIGS),
        kinds.GROUP: (may.READ,),
        kinds.TRANSACTIONAL_ID: (may.WRITE,),
    }
    names = (prefix, admin.ResourcePatternType.PREFIXED, "User:rater", "*")
    client = admin.AdminClient({"bootstrap.servers": address})
    acls = [
        admin.AclBinding(kind, *names, operation, admin.AclPermissionType.ALLOW)
        for kind, operations in needed.items()
        for operation in operations
    ]
    for created in client.create_acls(acls).values():
        created.result()


def test_a_worker_runs_on_secured_servers_with_the_documented_rights(
    broker, pki, redis_tls, tmp_path, prefix
):
    grant_documented_acls(broker.plain, prefix)
    rights = f"on >redis-secret ~{prefix}* +@read +@write +@scripting +@connection -@dangerous"
    redis = redis_tls(RedisServer(tmp_path / "redis", {"user default": "off", "user rater": rights}))
    (tmp_path / "password").write_text(f"{PASSWORD}\n")
    with redis, Service(broker.plain, None, tmp_path, prefix=prefix) as service:
        service.environment |= {
            "SKILLSTREAM_KAFKA": broker.sasl,
            "SKILLSTREAM_KAFKA_CA_FILE": pki.authority,
            "SKILLSTREAM_KAFKA_SASL_MECHANISM": "SCRAM-SHA-512",
            "SKILLSTREAM_KAFKA_USERNAME": "rater",
            "SKILLSTREAM_KAFKA_PASSWORD_FILE": str(tmp_path / "password"),
            "SKILLSTREAM_KAFKA_OPTIONS": "compression.type=zstd, client_id=passed-through",
            "SKILLSTREAM_REDIS": f"rediss://rater:redis-secret@127.0.0.1:{redis.port}",
            "SKILLSTREAM_REDIS_CA_FILE": pki.authority,
        }
        worker = service.start_worker("--log-level", "debug")
        worker.wait_for("joined the group")
        service.send(simulated.results(200, leagues=3))
        service.settle()
        assert service.outputs() == service.replayed()
        client = admin.AdminClient({"bootstrap.servers": broker.plain})
        [group] = client.describe_consumer_groups([Topics(prefix).group]).values()
        assert [member.client_id for member in group.result().members] == ["passed-through"]
        worker.stop()

        status = service.run("status")
        assert "SASL_SSL SCRAM-SHA-512" in status
        assert "league-2" in status
        assert PASSWORD not in status + worker.log
        assert "redis-secret" not in status + worker.log

        (tmp_path / "password").write_text("wrong-horse")
        assert service.run("worker", succeed=False) == (
            f"error: cannot connect to Kafka at {broker.sasl}: "
            "it refused the SASL SCRAM-SHA-512 credentials\n"
        )
