import json

import pytest
from typer.testing import CliRunner

from stream.cli.main import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in an empty directory, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def feed(tmp_path):
    def feed(events):
        path = tmp_path / "feed.jsonl"
        path.write_text("".join(json.dumps(event) + "\n" for event in events))
        return path

    return feed
