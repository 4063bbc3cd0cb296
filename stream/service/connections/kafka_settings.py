"""Turns the SKILLSTREAM_KAFKA_* variables into aiokafka's settings."""

import inspect
import os
from typing import Any, Final, TypeAlias

import msgspec
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from stream.events.errors import ConfigError
from stream.service.connections.tls import Certificates
from stream.service.secrets import read_secret

Settings: TypeAlias = dict[str, Any]

_KAFKA: Final = "SKILLSTREAM_KAFKA"
_PROTOCOLS: Final = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS: Final = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")

# aiokafka's settings, but for those that security, batching or exactly-once processing rests on.
_TUNABLE: Final[dict[str, type]] = {
    **dict.fromkeys(["client_id", "client_rack", "compression_type", "group_instance_id"], str),
    "check_crcs": bool,
    **{
        name: int
        for client in (AIOKafkaConsumer, AIOKafkaProducer)
        for name in inspect.signature(client).parameters
        if name.endswith(("_ms", "_bytes"))
    },
}


def read_security() -> Settings:
    certificates = Certificates.from_environment(_KAFKA)
    sasl = _read_sasl()
    # Credentials travel over TLS unless the operator says otherwise.
    implied = "SASL_SSL" if sasl else "SSL" if certificates.given else "PLAINTEXT"
    protocol = _read_choice(f"{_KAFKA}_SECURITY_PROTOCOL", _PROTOCOLS) or implied
    if protocol.startswith("SASL") != bool(sasl):
        problem = "would ignore the credentials" if sasl else f"needs {_KAFKA}_USERNAME or an OAuth token"
        raise ConfigError(f"{_KAFKA}_SECURITY_PROTOCOL={protocol} {problem}")
    if certificates.given and not protocol.endswith("SSL"):
        raise ConfigError(f"{_KAFKA}_SECURITY_PROTOCOL={protocol} would ignore the certificates")
    context = certificates.context() if protocol.endswith("SSL") else None
    return {"security_protocol": protocol, "ssl_context": context, **sasl}


def read_options() -> Settings:
    """The operator's own client settings. Names may be spelt with dots, as in Kafka's manual."""
    options: Settings = {}
    for spelling, text in _read_pairs(f"{_KAFKA}_OPTIONS").items():
        name = spelling.lower().replace(".", "_")
        if name not in _TUNABLE:
            raise ConfigError(
                f"{_KAFKA}_OPTIONS cannot set {spelling}; it takes {', '.join(sorted(_TUNABLE))}"
            )
        try:
            options[name] = msgspec.convert(text, _TUNABLE[name], strict=False)
        except msgspec.ValidationError:
            raise ConfigError(
                f"{_KAFKA}_OPTIONS: {spelling} must be of type {_TUNABLE[name].__name__}"
            ) from None
    return options


def _read_sasl() -> Settings:
    username, password = read_secret(f"{_KAFKA}_USERNAME", mask=False), read_secret(f"{_KAFKA}_PASSWORD")
    oauth = any(value and name.startswith(f"{_KAFKA}_OAUTH_") for name, value in os.environ.items())
    implied = "OAUTHBEARER" if oauth else "PLAIN" if username or password else None
    mechanism = _read_choice(f"{_KAFKA}_SASL_MECHANISM", _MECHANISMS) or implied
    if mechanism is None:
        return {}
    if mechanism == "OAUTHBEARER":
        from stream.service.connections.oauth import TokenSource  # aiohttp is slow to import

        tokens = TokenSource(_read_pairs(f"{_KAFKA}_OAUTH_EXTENSIONS"))
        return {"sasl_mechanism": mechanism, "sasl_oauth_token_provider": tokens}
    if not (username and password):
        raise ConfigError(f"SASL {mechanism} needs both {_KAFKA}_USERNAME and {_KAFKA}_PASSWORD")
    return {"sasl_mechanism": mechanism, "sasl_plain_username": username, "sasl_plain_password": password}


def _read_choice(variable: str, choices: tuple[str, ...]) -> str | None:
    choice = os.environ.get(variable, "").strip().upper()
    if choice and choice not in choices:
        raise ConfigError(f"{variable} must be one of {', '.join(choices)}")
    return choice or None


def _read_pairs(variable: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in os.environ.get(variable, "").split(",") if item.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ConfigError(f"{variable} must look like name=value,name=value")
    return {name.strip(): value.strip() for name, _, value in pairs}
