"""Finds the programs that development needs, and fetches missing ones into `.local/`.

Only the standard library is used here: this runs before anything is installed.
"""

import fcntl
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".local"
CONDA = CACHE / "conda"

_APT = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=300")
_KAFKA_POM = ROOT / "deploy" / "kafka" / "pom.xml"
_CONDA_INSTALL = """
import asyncio, sys, rattler
machine = rattler.VirtualPackage.detect()
records = asyncio.run(rattler.solve(["conda-forge"], [sys.argv[2]], virtual_packages=machine))
asyncio.run(rattler.install(records, sys.argv[1], show_progress=False))
"""
_PLAYWRIGHT_CHROMIUM = """
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    print(playwright.chromium.executable_path)
"""


class SetupError(Exception):
    """Something could not be fetched or started; the message says what."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None) -> None:
    """Runs a set-up step, and shows its output only if it fails."""
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        output = done.stdout.decode(errors="replace")[-3000:]
        raise SetupError(f"{Path(command[0]).name} failed with status {done.returncode}:\n{output}")


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """Keeps two processes from fetching the same thing at once."""
    CACHE.mkdir(exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def installed(program: str, advice: str) -> str:
    if found := shutil.which(program):
        return found
    raise SetupError(f"{program} is not on PATH; {advice}")


def kafka_classpath() -> str:
    jars = CACHE / f"kafka-{hashlib.sha256(_KAFKA_POM.read_bytes()).hexdigest()[:8]}"
    with exclusively("kafka"):
        if not jars.exists():
            maven = installed("mvn", "install Maven, which fetches Kafka's jars")
            say("Fetching Apache Kafka with Maven (once)...")
            partial = jars.with_suffix(".partial")
            run(
                maven,
                "-B",
                "-q",
                "-f",
                _KAFKA_POM,
                "dependency:copy-dependencies",
                f"-DoutputDirectory={partial}",
            )
            partial.rename(jars)
    return f"{jars}/*"


def redis_server() -> str:
    return shutil.which("redis-server") or from_conda_forge("redis-server", "redis-server")


def uv() -> str:
    return shutil.which("uv") or os.fspath(from_pypi("uv==0.13.8") / "uv")


def kcat() -> str:
    if found := shutil.which("kcat"):
        return found
    return from_debian("kcat") if _can_use_apt() else from_conda_forge("kafkacat", "kcat")


def promtool() -> str | None:
    """Unpacked from Debian's package, since installing that would start a Prometheus server."""
    if found := shutil.which("promtool"):
        return found
    unpacked = CACHE / "prometheus"
    program = unpacked / "usr" / "bin" / "promtool"
    if not unpacked.exists() and _can_use_apt():
        say("Fetching promtool with apt-get (once)...")
        run(*_APT, "update")
        with tempfile.TemporaryDirectory() as downloads:
            run(*_APT, "download", "prometheus", cwd=Path(downloads))
            CACHE.mkdir(exist_ok=True)
            run("dpkg-deb", "--extract", *Path(downloads).glob("*.deb"), unpacked)
    return os.fspath(program) if program.exists() else None


def chromium(environment: Path) -> str:
    """Debian's where it can be installed, or else the build that Playwright fetches."""
    if found := shutil.which("chromium"):
        return found
    if _can_use_apt() and platform.freedesktop_os_release()["ID"] == "debian":
        return from_debian("chromium")
    launcher = CACHE / "bin" / "chromium"
    if not launcher.exists():
        say("Fetching Chromium with Playwright (once)...")
        python = environment / "bin" / "python"
        run(python, "-m", "playwright", "install", "--no-shell", "chromium")
        browser = subprocess.check_output([python, "-c", _PLAYWRIGHT_CHROMIUM], text=True).strip()
        launcher.parent.mkdir(parents=True, exist_ok=True)
        launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(browser)} "$@"\n')
        launcher.chmod(0o755)
    return os.fspath(launcher)


def _can_use_apt() -> bool:
    return os.geteuid() == 0 and shutil.which("apt-get") is not None


def from_debian(package: str) -> str:
    say(f"Installing {package} with apt-get...")
    run(*_APT, "update")
    run(*_APT, "install", "--yes", "--no-install-recommends", package)
    return installed(package, "its package did not provide it")


def from_pypi(requirement: str) -> Path:
    """The `bin` directory of a small environment that holds just this package."""
    environment = CACHE / requirement.replace("==", "-")
    with exclusively(environment.name):
        if not (environment / "complete").exists():
            run(sys.executable, "-m", "venv", "--clear", environment)
            run(environment / "bin" / "python", "-m", "pip", "install", requirement)
            (environment / "complete").touch()
    return environment / "bin"


def from_conda_forge(package: str, program: str) -> str:
    """Needs neither root nor conda, and starts no system service."""
    prefix = CONDA / package
    with exclusively(package):
        if not (prefix / "complete").exists():
            say(f"Fetching {program} from conda-forge (once)...")
            run(from_pypi("py-rattler==0.28.0") / "python", "-c", _CONDA_INSTALL, prefix, package)
            (prefix / "complete").touch()
    return os.fspath(prefix / "bin" / program)
