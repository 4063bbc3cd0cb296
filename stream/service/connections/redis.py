"""Redis clients for one server, Sentinel or Cluster, chosen by the URL's scheme."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, Final, NamedTuple, TypeAlias
from urllib.parse import unquote

from redis.asyncio import Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import MasterNotFoundError
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, ResponseError

from stream.events.errors import ConfigError
from stream.service.connections.errors import REDIS_ERRORS, ConnectionFailed, explain
from stream.service.connections.tls import Certificates
from stream.service.secrets import keep_secret, read_secret

RedisClient: TypeAlias = Redis | RedisCluster

_REDIS: Final = "SKILLSTREAM_REDIS"
_TIMEOUTS: Final = {"socket_connect_timeout": 5, "socket_timeout": 15}
_HOST: Final = re.compile(r"(?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?", re.I)
_URL: Final = re.compile(
    r"(?:(?P<scheme>rediss?(?:\+sentinel|\+cluster)?|unix)://)?"
    r"(?:(?P<username>[^:/]*)(?::(?!//)(?P<password>.*))?@)?"
    r"(?P<hosts>[^/?]*)(?P<path>[^?]*)",
    re.I,
)
_FORMS: Final = (
    "Redis's URL must be redis[s]://host:port[/db], redis[s]+sentinel://host:port,host:port/name[/db], "
    "redis[s]+cluster://host:port,host:port or unix:///path"
)


class _Location(NamedTuple):
    scheme: str
    hosts: list[tuple[str, int]]
    name: str
    """A Unix socket's path, or the name that the Sentinels know the primary by."""
    database: int
    username: str | None
    password: str | None


class _SentinelClient(Redis):
    """Also closes its connections to the Sentinels."""

    sentinels: list[Redis]

    async def aclose(self, close_connection_pool: bool | None = None) -> None:
        await super().aclose(close_connection_pool)
        for sentinel in self.sentinels:
            await sentinel.aclose()


async def connect_redis(url: str) -> RedisClient:
    """A client that has answered a ping. It does not retry commands: callers know what is safe to repeat."""
    client = _make_client(_parse(url))
    try:
        await _greet(client)
    except (*REDIS_ERRORS, ConnectionFailed) as error:
        await client.aclose()
        cause = _diagnose(error)
        raise ConnectionFailed(f"cannot connect to Redis at {redis_address(url)}: {cause}") from None
    return client


async def _greet(client: RedisClient) -> None:
    try:
        await client.ping()
    except MasterNotFoundError:
        if isinstance(client, _SentinelClient):
            await client.sentinels[0].ping()  # If the Sentinels are out of reach, this says why
        raise
    if isinstance(client, Redis):
        with suppress(ResponseError):  # Some proxies do not know this command
            about = await client.execute_command("HELLO")  # type: ignore[no-untyped-call]
            for mode in ("cluster", "sentinel"):
                if mode.encode() in (about.values() if isinstance(about, dict) else about):
                    raise ConnectionFailed(
                        f"it is in {mode} mode, so the URL must start with redis+{mode}://"
                    )


@asynccontextmanager
async def redis_connection(url: str) -> AsyncIterator[RedisClient]:
    client = await connect_redis(url)
    try:
        yield client
    finally:
        await client.aclose()


def redis_address(url: str) -> str:
    """The URL without its credentials."""
    location = _parse(url)
    hosts = ",".join(f"{host}:{port}" for host, port in location.hosts)
    return f"{location.scheme}://{hosts}{'/' if hosts and location.name else ''}{location.name}"


def _parse(url: str) -> _Location:
    # No message here repeats the URL, since it may hold a password.
    match = _URL.fullmatch(url.strip())
    if not match:
        raise ConfigError(_FORMS)
    scheme = (match["scheme"] or "redis").lower()
    username = unquote(match["username"] or "") or read_secret(f"{_REDIS}_USERNAME", mask=False)
    password = keep_secret(_REDIS, unquote(match["password"] or "")) or read_secret(f"{_REDIS}_PASSWORD")
    if scheme == "unix":
        return _Location(scheme, [], match["path"], 0, username, password)

    sentinel = scheme.endswith("+sentinel")
    hosts = [_parse_host(host, 26379 if sentinel else 6379) for host in match["hosts"].split(",")]
    database = match["path"].strip("/")
    name, _, database = database.partition("/") if sentinel else ("", "", database)
    if (sentinel and not name) or (len(hosts) > 1 and "+" not in scheme) or not (database or "0").isdecimal():
        raise ConfigError(_FORMS)
    return _Location(scheme, hosts, name, int(database or 0), username, password)


def _parse_host(text: str, default_port: int) -> tuple[str, int]:
    match = _HOST.fullmatch(text.strip())
    if not match or int(match[3] or 0) > 65535:
        raise ConfigError(_FORMS)
    return match[1] or match[2], int(match[3] or default_port)


def _make_client(location: _Location) -> RedisClient:
    transport: dict[str, Any] = {**_TIMEOUTS, **_read_tls(location.scheme)}
    settings: dict[str, Any] = transport | {
        "username": location.username,
        "password": location.password,
        "db": location.database,
    }
    if location.scheme.endswith("+cluster"):
        if location.database:
            raise ConfigError("Redis Cluster has only database 0")
        return RedisCluster(startup_nodes=[ClusterNode(*host) for host in location.hosts], **settings)

    settings["retry"] = Retry(NoBackoff(), 0)
    if location.scheme.endswith("+sentinel"):
        transport["username"] = read_secret(f"{_REDIS}_SENTINEL_USERNAME", mask=False)
        transport["password"] = read_secret(f"{_REDIS}_SENTINEL_PASSWORD")
        watchers = Sentinel(location.hosts, sentinel_kwargs=transport, **settings)
        client: _SentinelClient = watchers.master_for(location.name, _SentinelClient)
        client.sentinels = watchers.sentinels
        return client
    if location.scheme == "unix":
        return Redis(unix_socket_path=location.name, **settings)
    [(host, port)] = location.hosts
    return Redis(host=host, port=port, **settings)


def _read_tls(scheme: str) -> dict[str, Any]:
    certificates = Certificates.from_environment(_REDIS)
    if not scheme.startswith("rediss"):
        if certificates.given:
            raise ConfigError(f"{_REDIS}_CA_FILE and _CERT_FILE need a URL that starts with rediss")
        return {}
    certificates.context()  # redis-py loads the files itself, but would not say which one is wrong
    if certificates.key_password and scheme.endswith("+cluster"):
        raise ConfigError("the Redis Cluster client cannot use a key that has a password")
    return {
        "ssl": True,
        "ssl_ca_certs": certificates.authority,
        "ssl_certfile": certificates.certificate,
        "ssl_keyfile": certificates.key,
    } | ({"ssl_password": certificates.key_password} if certificates.key_password else {})


def _diagnose(error: BaseException) -> str:
    """redis-py wraps the first error, sometimes twice."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, AuthenticationError):
            return "it refused the user name and password, or needs them"
        if isinstance(cause, ConnectionResetError):
            return "it hung up; check whether it needs TLS (rediss://) or a client certificate"
        if isinstance(cause, OSError):
            return explain(cause)
        cause = cause.__cause__ or cause.__context__
    return explain(error)
