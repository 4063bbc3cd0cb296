"""The files under deploy/, each checked by a tool that knows its format."""

import json
import shutil
import socket
import subprocess

import kubernetes_validate
import pytest
import redis
import typer
import yaml

from deploy.programs import ROOT, run
from stream.cli.main import app

DEPLOY = ROOT / "deploy"
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
MANIFESTS = [
    manifest
    for path in sorted(DEPLOY.glob("kubernetes/*.yaml"))
    for manifest in yaml.safe_load_all(path.read_text())
    if manifest["kind"] != "Kustomization"
]


@pytest.fixture
def promtool():
    return shutil.which("promtool") or pytest.skip(
        "needs promtool, which scripts/test fetches only on Debian"
    )


def test_alert_rules_fire_when_they_should(promtool):
    run(promtool, "test", "rules", DEPLOY / "prometheus" / "rules.test.yml")


def test_dashboard_queries_are_valid(promtool, tmp_path):
    panels = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())["panels"]
    queries = [
        target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]
    ]
    rules = [{"record": f"query_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    run(promtool, "check", "rules", tmp_path / "rules.yml")


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda each: f"{each['kind']}-{each['metadata']['name']}")
def test_manifests_match_the_kubernetes_schemas(manifest):
    kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)


def test_compose_publishes_only_on_loopback():
    ports = [port for service in COMPOSE.values() for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_containers_run_commands_that_exist():
    pods = [each["spec"]["template"]["spec"] for each in MANIFESTS if each["kind"] == "Deployment"]
    lines = [container["args"] for pod in pods for container in pod["containers"]]
    lines += [service["command"] for service in COMPOSE.values() if "build" in service]
    assert len(lines) == 5
    for name, *arguments in lines:
        typer.main.get_command(app).commands[name].make_context(name, arguments)


def test_local_servers_come_up_and_go_down(tmp_path, java):
    def local(*arguments):
        return subprocess.check_output([DEPLOY / "local", *arguments, "--state", tmp_path], text=True)

    try:
        printed = local("up")
        assert local("up") == printed
        addresses = dict(line.split("=") for line in printed.splitlines())
        assert redis.from_url(addresses["SKILLSTREAM_REDIS"]).ping()
        broker = tuple(addresses["SKILLSTREAM_KAFKA"].split(":"))
        socket.create_connection(broker).close()
    finally:
        local("down", "--purge")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(broker)
    assert not (tmp_path / "kafka").exists()
