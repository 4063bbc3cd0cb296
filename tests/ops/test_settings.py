"""Mistakes in connection settings are named before anything connects, and secrets are never shown."""

import json
import logging

import pytest

from stream.events.errors import ConfigError
from stream.service.connections import Kafka, explain, redis_address
from stream.service.logs import configure_logging
from stream.service.secrets import read_secret

ADDRESS = "127.0.0.1:9092"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"USERNAME": "a"}, "needs both"),
        ({"USERNAME": "a", "PASSWORD": "b", "PASSWORD_FILE": "c"}, "only one of"),
        ({"USERNAME": "a", "PASSWORD_FILE": "no-such-file"}, "No such file"),
        ({"USERNAME": "a", "PASSWORD": "b", "SECURITY_PROTOCOL": "SSL"}, "would ignore the credentials"),
        ({"SECURITY_PROTOCOL": "SASL_SSL"}, "needs SKILLSTREAM_KAFKA_USERNAME"),
        ({"SECURITY_PROTOCOL": "PLAINTEXT", "CA_FILE": "a"}, "would ignore the certificates"),
        ({"SASL_MECHANISM": "MD5"}, "must be one of"),
        ({"SASL_MECHANISM": "OAUTHBEARER"}, "needs SKILLSTREAM_KAFKA_OAUTH_TOKEN"),
        ({"CA_FILE": __file__}, "CA_FILE as PEM"),
        ({"OPTIONS": "isolation.level=read_uncommitted"}, "cannot set isolation.level"),
        ({"OPTIONS": "max_batch_size=1"}, "cannot set max_batch_size"),
        ({"OPTIONS": "request_timeout_ms=soon"}, "must be of type int"),
        ({"OPTIONS": "linger_ms"}, "name=value"),
    ],
)
def test_kafka_mistakes(variables, values, message):
    variables("KAFKA", **values)
    with pytest.raises(ConfigError, match=message):
        Kafka(ADDRESS)


def test_credentials_imply_tls(variables):
    variables("KAFKA", USERNAME="a", PASSWORD="b")
    assert Kafka(ADDRESS).security == "SASL_SSL PLAIN"


def test_options_reach_only_the_clients_that_take_them(variables):
    variables("KAFKA", OPTIONS="session.timeout.ms=45000, compression_type=lz4")
    kafka = Kafka(f"PLAINTEXT://{ADDRESS}, [::1]:9093,")
    consumer, producer = kafka.consumer_settings(session_timeout_ms=6000), kafka.producer_settings()
    assert consumer["bootstrap_servers"] == [ADDRESS, "[::1]:9093"]
    assert (consumer["session_timeout_ms"], consumer.get("compression_type")) == (45000, None)
    assert (producer.get("session_timeout_ms"), producer["compression_type"]) == (None, "lz4")


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (Kafka, "user:hunter2@localhost:9092"),
        (Kafka, "localhost:99999"),
        (redis_address, "https://:hunter2@localhost"),
        (redis_address, "redis://:hunter2"),
        (redis_address, "redis://localhost/zero"),
        (redis_address, "redis://localhost?password=hunter2"),
        (redis_address, "redis+sentinel://:hunter2@localhost"),
    ],
)
def test_a_malformed_address_is_not_repeated(read, text):
    with pytest.raises(ConfigError, match="must be") as failure:
        read(text)
    assert "hunter2" not in str(failure.value)


@pytest.fixture
def log():
    root, own = logging.getLogger(), logging.getLogger("stream")
    handlers, level = root.handlers[:], root.level
    yield logging.getLogger("stream.test")
    root.handlers[:] = handlers
    root.setLevel(level)
    own.setLevel(logging.NOTSET)
    logging.captureWarnings(False)


def test_secrets_are_masked_in_logs_and_errors(log, variables, tmp_path, capsys):
    (tmp_path / "secret").write_bytes(b'\xef\xbb\xbfhun"ter2\r\n')
    variables("TEST", PASSWORD_FILE=tmp_path / "secret")
    secret = read_secret("SKILLSTREAM_TEST_PASSWORD")
    assert secret == 'hun"ter2'
    configure_logging()
    log.error("sent %s", secret, extra={"partition": 3, "sent": secret}, exc_info=ValueError(secret))
    entry = json.loads(capsys.readouterr().err)
    assert entry | {"time": None} == {
        "time": None,
        "level": "error",
        "logger": "stream.test",
        "message": "sent ***",
        "partition": 3,
        "sent": "***",
        "exception": "ValueError: ***",
    }
    assert explain(ValueError(f"bad\n{secret}")) == "bad ***"


def test_a_name_cannot_forge_a_text_log_line(log, capsys):
    configure_logging("debug", "text")
    log.info("rated", extra={"league": "a\nb\x1b[2J"})
    logging.getLogger("aiokafka").debug("a whole request")
    assert capsys.readouterr().err.split(" ", 1)[1] == "info    rated league=a\\nb\\x1b[2J\n"


def test_an_outage_does_not_flood_the_log(log, capsys):
    configure_logging()
    for attempt in range(100):
        logging.getLogger("aiokafka").error("cannot connect: %s", attempt)
        log.info("rated")
    printed = capsys.readouterr().err
    assert (printed.count("cannot connect"), printed.count("rated")) == (1, 100)
