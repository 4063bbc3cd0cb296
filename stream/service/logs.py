"""Logs: JSON lines for collectors, plain text for a terminal. Fields go in `extra`."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any, Final

import msgspec

from stream.events.errors import ConfigError
from stream.service.secrets import scrub

LEVELS: Final = ("debug", "info", "warning", "error")
FORMATS: Final = ("auto", "json", "text")

_REPEAT_SECONDS: Final = 30
_STANDARD_ATTRIBUTES: Final = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return msgspec.json.encode(self.entry(record)).decode()

    def entry(self, record: logging.LogRecord) -> dict[str, Any]:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        entry |= {name: value for name, value in vars(record).items() if name not in _STANDARD_ATTRIBUTES}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return {name: _plain(value) for name, value in entry.items()}


class _TextFormatter(_JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = self.entry(record)
        del entry["logger"]
        exception = entry.pop("exception", None)
        line = f"{entry.pop('time')} {entry.pop('level'):7} {entry.pop('message')}"
        line += "".join(f" {name}={value}" for name, value in entry.items())
        # A team's name must not be able to forge a line or steer the terminal.
        line = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
        return f"{line}\n{exception}" if exception else line


class _RepeatFilter(logging.Filter):
    """aiokafka logs hundreds of errors a second while a broker is away."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("aiokafka") and record.levelno >= logging.WARNING:
            source = (record.pathname, record.lineno)
            if record.created - self._shown.get(source, 0) < _REPEAT_SECONDS:
                return False
            self._shown[source] = record.created
        return True


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, int | float) else scrub(str(value))


def configure_logging(level: str = "info", format: str = "auto") -> None:
    """Sends logs to standard error. "auto" means text on a terminal and JSON elsewhere."""
    level, format = level.lower(), format.lower()
    for what, choice, choices in (("level", level, LEVELS), ("format", format, FORMATS)):
        if choice not in choices:
            raise ConfigError(f"unknown log {what} {choice!r}; expected one of {', '.join(choices)}")
    as_text = format == "text" or (format == "auto" and sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.addFilter(_RepeatFilter())
    handler.setFormatter(_TextFormatter() if as_text else _JsonFormatter())
    # Libraries' debug lines hold whole requests, credentials included, so they are never shown.
    library_level = {"debug": logging.INFO, "error": logging.ERROR}.get(level, logging.WARNING)
    logging.basicConfig(level=library_level, handlers=[handler], force=True)
    logging.getLogger("stream").setLevel(level.upper())
    logging.captureWarnings(True)
