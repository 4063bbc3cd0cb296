import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.service import Service

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
SETTINGS = '[mapping.fields]\nleague = "in"\nhome = "sides[0]"\naway = "sides[1]"\n'
TABLE = "league,time,home,away,home_score,away_score\ncup,2024-05-01,A,B,2,0\nshield,2024-05-01,C,D,1,1\n"
FEED = '{"in":"cup","match_id":9,"time":"2024-05-02","sides":["B","E"],"winner":"away"}\n'


@pytest.fixture
def service(kafka, redis_url, tmp_path):
    with Service(kafka, redis_url, tmp_path) as service:
        yield service


def test_the_example_subscriber_sees_the_example_producers_match(service):
    service.send([])  # Creates the topics
    service.start_worker()
    arguments = [service.kafka, service.topics.prefix]
    subprocess.run([sys.executable, EXAMPLES / "producer.py", *arguments], check=True)
    command = [sys.executable, EXAMPLES / "subscriber.py", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as subscriber:
        try:
            lines = [subscriber.stdout.readline().split(":")[0] for _ in range(5)]
        finally:
            subscriber.kill()
    forecasts = [f"Reds v Blues, {status}" for status in ("scheduled", "live", "finished")]
    assert sorted(lines) == sorted([*forecasts, "Reds", "Blues"])


def test_redis_gives_what_the_files_do_through_a_mapping(service, read):
    settings, *files = map(read.save, (SETTINGS, TABLE, FEED))
    service.run("publish", *files, "--config", settings)
    service.start_worker("--config", settings)
    service.checkpointed()

    table = service.run("ratings", "--csv")
    assert table == service.run("ratings", "--csv", *files, "--config", settings)
    assert len(table.splitlines()) == 6
    forecast = json.loads(service.run("forecast", "A", "E", "--json"))
    assert forecast == json.loads(service.run("forecast", "A", "E", "--json", *files, "--config", settings))
