"""Every Kafka and Redis client comes from here, so that security is set up in one place."""

from stream.service.connections.errors import KAFKA_ERRORS, REDIS_ERRORS, ConnectionFailed, explain
from stream.service.connections.kafka import Kafka
from stream.service.connections.redis import RedisClient, connect_redis, redis_address, redis_connection

__all__ = [
    "KAFKA_ERRORS",
    "REDIS_ERRORS",
    "ConnectionFailed",
    "Kafka",
    "RedisClient",
    "connect_redis",
    "explain",
    "redis_address",
    "redis_connection",
]
