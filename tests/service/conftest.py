import pytest

from tests.support.service import Service


@pytest.fixture
def service(kafka, private_redis, tmp_path):
    """With a Redis of its own, which a test may damage."""
    with Service(kafka, private_redis.url, tmp_path) as service:
        # So that a dead worker is missed sooner.
        service.environment["SKILLSTREAM_KAFKA_OPTIONS"] = "session_timeout_ms=3000,heartbeat_interval_ms=500"
        yield service
