"""What an operator sees of a real worker: metrics, logs, `status` and rejected records."""

import json
import re
from urllib.request import urlopen

import pytest
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from deploy.programs import ROOT
from deploy.servers import free_port, wait_until
from stream.service.deployment import partition_for
from tests.support.service import Service


def result(match_id, day, home_score=1, league="epl"):
    sides = {"home": "A", "away": "B", "home_score": home_score, "away_score": 0}
    return {"league": league, "match_id": match_id, "time": f"2025-01-0{day}", **sides}


@pytest.fixture(scope="module")
def service(kafka, redis_url, tmp_path_factory):
    with Service(kafka, redis_url, tmp_path_factory.mktemp("operating")) as service:
        service.metrics = f"127.0.0.1:{free_port()}"
        service.start_worker("--metrics", service.metrics)
        twice, late, corrected = result(1, 2), result(2, 1), result(1, 2, home_score=3)
        service.send([twice, twice, late, corrected, result(3, 3, home_score=-1)])
        service.checkpointed()
        yield service


def scrape(service):
    with urlopen(f"http://{service.metrics}/metrics") as response:
        return list(text_string_to_metric_families(response.read().decode()))


def total(service, name):
    samples = (sample for family in scrape(service) for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == f"skillstream_{name}")


def test_metrics_count_what_happened(service):
    wait_until(lambda: total(service, "ready") and not total(service, "checkpoint_age_seconds"), "readiness")
    names = ("events", "duplicates", "late_results", "corrections", "rejections")
    assert [total(service, f"{name}_total") for name in names] == [5, 1, 1, 1, 1]
    assert 0.1 < total(service, "log_loss_total") / total(service, "scored_results_total") < 3
    assert total(service, "latency_seconds_count") >= 1
    assert total(service, "leagues") == 1


def test_rules_dashboard_and_manual_name_only_real_metrics(service):
    real = {family.name for family in scrape(service)}
    for path in ("deploy/prometheus/rules.yml", "deploy/grafana/dashboard.json", "docs/operations.md"):
        named = re.findall(r"skillstream_\w+?(?=(?:_total|_bucket)?\b)", (ROOT / path).read_text())
        assert named
        assert {*named} <= real


def test_logs_are_json_lines(service):
    entries = [json.loads(line) for line in service.workers[0].log.splitlines()]
    assert [0, 1, 2] in [entry.get("partitions") for entry in entries]


def test_status(service):
    status = json.loads(service.run("status", "--json"))
    home = partition_for(b"epl", 3)
    assert status["problems"] == []
    assert {"league": "epl", "partition": home, "teams": 2} in status["leagues"]
    partition = status["partitions"][home]
    assert [partition[name] for name in ("end", "published", "checkpoint", "lag")] == [5, 5, 5, 0]
    assert partition["worker"].startswith("127.0.0.1/")

    unused = json.loads(service.run("status", "--json", "--prefix", f"{service.topics.prefix}-unused"))
    assert "missing Kafka topics" in unused["problems"][-1]
    error = service.run("status", "--redis", f"127.0.0.1:{free_port()}", succeed=False)
    assert re.fullmatch(r"error: cannot connect to Redis at \S+: connection refused\n", error)


def test_rejected_records_are_listed_and_sent_again(service):
    stray = json.dumps(result(1, 1, league="cup"))
    producer = Producer({"bootstrap.servers": service.kafka})
    producer.produce(service.topics.matches, stray, "cup", partition=(partition_for(b"cup", 3) + 1) % 3)
    assert producer.flush(60) == 0
    service.settle()

    table = service.run("rejected", "list", "--limit", 1)
    assert "belongs in partition" in table
    assert table.endswith("2 rejected; the newest 1 are shown.\n")
    assert service.run("rejected", "list", "--originals", "--reason", "Partition") == stray + "\n"
    [line] = service.run("rejected", "list", "--json", "--reason", "home_score").splitlines()
    assert service.run("rejected", "resend", json.loads(line)["id"]) == "Sent 0 records again.\n"
    assert "no rejected record '9:9'" in service.run("rejected", "resend", "9:9", succeed=False)

    assert service.run("rejected", "resend", "--all") == "Sent 1 record again.\n"
    service.settle()
    assert service.latest("ratings")["cup", "A"]["matches"] == 1
