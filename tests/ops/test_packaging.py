"""The package as users install it, outside the checkout."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from deploy import programs
from deploy.programs import ROOT, run


@pytest.fixture
def environment(tmp_path):
    run(programs.uv(), "venv", "--python", sys.executable, tmp_path / "venv")
    return tmp_path / "venv"


def install(environment, *what):
    run(programs.uv(), "pip", "install", "--python", environment, *what)


def assert_demo_runs(environment):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    command = [environment / "bin" / "skillstream", "demo", "--teams", "4", "--port", "0"]
    done = subprocess.run(command, cwd=environment, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Rating" in done.stdout

    [installed] = environment.glob("lib/*/site-packages/stream")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "stream", text=True).splitlines()
    assert [name for name in tracked if not (installed / name).exists()] == []


def test_a_wheel_runs_the_demo(environment, tmp_path):
    run(programs.uv(), "build", "--wheel", "--out-dir", tmp_path / "dist", ROOT)
    install(environment, "--constraint", ROOT / "requirements.lock", *tmp_path.glob("dist/*.whl"))
    assert_demo_runs(environment)


def test_pip_installs_from_git(environment, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # The wheel's test has paid for compiling once already
    # uv links the dependencies from its cache in a second; pip still builds, resolves and installs the rest.
    install(environment, "--requirement", ROOT / "requirements.lock")
    install(environment, "pip")
    run(environment / "bin" / "python", "-m", "pip", "install", f"git+{ROOT.as_uri()}", cwd=environment)
    assert_demo_runs(environment)


@pytest.mark.parametrize(("lock", "groups"), [("requirements.lock", []), ("requirements-dev.lock", ["dev"])])
def test_the_lock_files_are_current(lock, groups):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = project["project"]["dependencies"]
    wanted += [line for group in groups for line in project["dependency-groups"][group]]
    text = (ROOT / lock).read_text()
    pins = re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE)
    for requirement in map(Requirement, wanted):
        versions = [version for name, version in pins if name == canonicalize_name(requirement.name)]
        assert any(requirement.specifier.filter(versions)), f"run scripts/lock for {requirement}"
    assert "://" not in text
