"""Fixtures that every area's tests share."""

import os
import shutil
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.servers import ClusterSet, KafkaServer, RedisServer, SentinelSet, require

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

_SETTINGS = {name: value for name, value in os.environ.items() if name.startswith("SKILLSTREAM_")}
_SERVER_FIXTURES = {"kafka", "redis_url", "java", "private_redis", "redis_sentinel", "redis_cluster"}


def pytest_collection_modifyitems(items):
    for item in items:
        if _SERVER_FIXTURES & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.servers)


@pytest.fixture(scope="session", autouse=True)
def _clean_environment():
    """Keeps a developer's own settings from reaching the commands under test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in _SETTINGS:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def kafka():
    """The shared broker's address."""
    return require(_SETTINGS.get("SKILLSTREAM_KAFKA"), "Kafka at SKILLSTREAM_KAFKA")


@pytest.fixture(scope="session")
def redis_url():
    """The shared Redis. Never flush it: use `private_redis`."""
    return require(_SETTINGS.get("SKILLSTREAM_REDIS"), "Redis at SKILLSTREAM_REDIS")


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def java():
    return require(shutil.which("java"), "Java")


@pytest.fixture
def private_kafka(tmp_path, java):
    with KafkaServer(tmp_path / "kafka") as server:
        yield server


@pytest.fixture
def private_redis(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def redis_sentinel(tmp_path):
    with SentinelSet(tmp_path / "sentinel") as servers:
        yield servers


@pytest.fixture
def redis_cluster(tmp_path):
    with ClusterSet(tmp_path / "cluster") as servers:
        yield servers


@pytest.fixture(scope="session")
def shared_data():
    """Real matches, which may not be redistributed and so live beside the project."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs real matches in ../shared/data")
    return path
