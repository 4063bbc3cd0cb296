"""Kafka clients, started, with the environment's security and the operator's own settings."""

import asyncio
import inspect
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Final

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import AIOKafkaConnection, create_conn, get_ip_port_afi
from aiokafka.protocol.metadata import MetadataRequest

from stream.events.errors import ConfigError
from stream.service.connections.errors import KAFKA_ERRORS, ConnectionFailed, explain
from stream.service.connections.kafka_settings import Settings, read_options, read_security

CONNECT_SECONDS: Final = 10

_SERVER: Final = re.compile(r"(?:kafka://|plaintext://)?((?:[\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?)/?", re.I)
_CONSUMER_DEFAULTS: Final = {
    "isolation_level": "read_committed",
    "enable_auto_commit": False,
    "auto_offset_reset": "earliest",
}

# Where logging is not set up, aiokafka would print its own lines beside the one-line cause.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())

_close_politely: Final = AIOKafkaConnection.close


def _close_promptly(connection: Any, *reason: Any, **details: Any) -> Any:
    """Under uvloop, a TLS connection with a fetch in flight would wait 30 s for the broker's goodbye."""
    writer = connection._writer
    closed = _close_politely(connection, *reason, **details)
    if writer and connection._ssl_context:
        writer.transport.abort()
    return closed


AIOKafkaConnection.close = _close_promptly


class Kafka:
    """One cluster, given its bootstrap servers as `host:port,host:port`."""

    def __init__(self, servers: str) -> None:
        self.servers = [_parse_server(server.strip()) for server in servers.strip(", ").split(",")]
        self._security = read_security()
        self._options = read_options()
        self._reached = False

    @property
    def security(self) -> str:
        """Such as "SASL_SSL SCRAM-SHA-512"."""
        return f"{self._security['security_protocol']} {self._security.get('sasl_mechanism', '')}".strip()

    def consumer_settings(self, **settings: Any) -> Settings:
        return self._settings(AIOKafkaConsumer, _CONSUMER_DEFAULTS | settings)

    def producer_settings(self, **settings: Any) -> Settings:
        return self._settings(AIOKafkaProducer, settings)

    async def consumer(self, *topics: str, **settings: Any) -> AIOKafkaConsumer:
        return await self._start(AIOKafkaConsumer, self.consumer_settings(**settings), *topics)

    async def producer(self, **settings: Any) -> AIOKafkaProducer:
        return await self._start(AIOKafkaProducer, self.producer_settings(**settings))

    async def admin(self) -> AIOKafkaAdminClient:
        return await self._start(AIOKafkaAdminClient, self._settings(AIOKafkaAdminClient, {}))

    @asynccontextmanager
    async def consuming(self, *topics: str, **settings: Any) -> AsyncIterator[AIOKafkaConsumer]:
        async with _closing(await self.consumer(*topics, **settings)) as consumer:
            yield consumer

    @asynccontextmanager
    async def producing(self, **settings: Any) -> AsyncIterator[AIOKafkaProducer]:
        async with _closing(await self.producer(**settings)) as producer:
            yield producer

    @asynccontextmanager
    async def administering(self) -> AsyncIterator[AIOKafkaAdminClient]:
        async with _closing(await self.admin()) as admin:
            yield admin

    async def check(self) -> None:
        """Raises `ConnectionFailed` unless a server lets us in. aiokafka's own error hides the cause."""
        causes = []
        for server in self.servers:
            try:
                await self._greet(server)
            except KAFKA_ERRORS as error:
                causes.append(f"{server}: {self._diagnose(error)}")
            else:
                self._reached = True
                return
        raise ConnectionFailed(f"cannot connect to Kafka at {'; '.join(causes)}")

    def _settings(self, client: type, settings: Settings) -> Settings:
        accepted = inspect.signature(client).parameters
        options = {name: value for name, value in self._options.items() if name in accepted}
        return {"client_id": "skillstream", **settings, **options, **self._security} | {
            "bootstrap_servers": self.servers
        }

    async def _start(self, kind: Any, settings: Settings, *topics: str) -> Any:
        if not self._reached:
            await self.check()
        try:
            client = kind(*topics, **settings)
        except ValueError as error:
            raise ConfigError(f"Kafka client settings: {explain(error)}") from None
        try:
            await client.start()
        except BaseException as error:
            await _close(client)
            if not isinstance(error, KAFKA_ERRORS):
                raise
            await self.check()
            raise ConnectionFailed(f"Kafka at {','.join(self.servers)}: {explain(error)}") from error
        return client

    async def _greet(self, server: str) -> None:
        host, port, _ = get_ip_port_afi(server)
        async with asyncio.timeout(CONNECT_SECONDS):
            connection = await create_conn(host, port, client_id="skillstream", **self._security)
            try:
                metadata = await connection.send(MetadataRequest([]))
            finally:
                connection.close()
        # aiokafka overlooks the refusal of a token, after which the broker gives an empty answer.
        if not metadata.brokers and self._security.get("sasl_mechanism") == "OAUTHBEARER":
            raise ConnectionFailed("it refused the OAuth token")

    def _diagnose(self, error: BaseException) -> str:
        protocol, mechanism = self._security["security_protocol"], self._security.get("sasl_mechanism")
        if isinstance(error, errors.SaslAuthenticationFailed):
            return f"it refused the SASL {mechanism} credentials"
        if isinstance(error, errors.UnsupportedSaslMechanismError):
            return f"it does not offer SASL {mechanism}; set SKILLSTREAM_KAFKA_SASL_MECHANISM"
        if isinstance(error, errors.IllegalSaslStateError):
            return "it does not use SASL; check the port"
        if isinstance(error, errors.KafkaConnectionError | ConnectionResetError):
            # A broker gives no reason in these cases: it just hangs up.
            needs = "TLS or SASL" if protocol == "PLAINTEXT" else "a client certificate or another protocol"
            return f"it hung up on {protocol}; it may need {needs}"
        return explain(error)


def _parse_server(server: str) -> str:
    match = _SERVER.fullmatch(server)
    if not match or int(match[2] or 0) > 65535:
        # The text is not repeated, since it may hold a password.
        raise ConfigError(
            "Kafka's address must be host:port,host:port; security goes in SKILLSTREAM_KAFKA_* variables"
        )
    return match[1]


async def _close(client: Any) -> None:
    await (client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop())


@asynccontextmanager
async def _closing(client: Any) -> AsyncIterator[Any]:
    try:
        yield client
    finally:
        await _close(client)
