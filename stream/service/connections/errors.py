"""One-line causes for what goes wrong between here and a server."""

import os
import socket
import ssl
from typing import Final

from aiokafka.errors import KafkaError
from redis.asyncio.sentinel import MasterNotFoundError
from redis.exceptions import RedisClusterException, RedisError

from stream.events.errors import SkillstreamError
from stream.service.secrets import scrub


class ConnectionFailed(SkillstreamError):
    """A server could not be reached, or refused us."""


KAFKA_ERRORS: Final = (KafkaError, OSError, ConnectionFailed)
REDIS_ERRORS: Final = (RedisError, RedisClusterException, OSError)


def explain(error: BaseException) -> str:
    """The cause on one line, with no secret in it."""
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = f"its TLS certificate is not trusted: {error.verify_message}"
    elif isinstance(error, ssl.SSLError):
        cause = f"TLS failed: {error.reason or error.strerror}"
    elif isinstance(error, socket.gaierror):
        cause = "its host name does not resolve"
    elif isinstance(error, TimeoutError):
        cause = "no answer in time"
    elif isinstance(error, OSError) and error.errno:
        cause = os.strerror(error.errno).lower()
    elif isinstance(error, MasterNotFoundError):
        cause = str(error).partition(" : ")[0]  # The rest lists every setting of every Sentinel
    else:
        cause = str(error) or type(error).__name__
    return " ".join(scrub(cause).split())
