"""Times: epoch seconds inside, RFC 3339 in UTC outside."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Final

from msgspec import to_builtins

from stream.events.errors import BadEvent

DAY: Final = 86_400.0
YEAR: Final = 365.25 * DAY
MILLISECONDS_ABOVE: Final = 1e11

# Eight digits are a compact date (20260815); nine or more are an epoch sent as text.
_EPOCH_TEXT: Final = re.compile(r"\s*-?[0-9]{9,20}(\.[0-9]*)?\s*")
_from_iso: Final = datetime.fromisoformat
_from_timestamp: Final = datetime.fromtimestamp
_PUBLISHED_LENGTH: Final = len("2026-08-15T14:00:00Z")
_RECENT: Final = 1024  # Few enough to stay in the processor's cache
_RECENT_TEXTS: Final = 3 * _RECENT  # They are needed again only at the end of a batch
_EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST: Final = datetime(1000, 1, 1, tzinfo=UTC).timestamp()
LATEST: Final = datetime(3000, 1, 1, tzinfo=UTC).timestamp()


def parse_time(value: str | float | date) -> float:
    """Epoch seconds from RFC 3339, a date, or epoch seconds or milliseconds. No offset means UTC."""
    return recent_time(value) or new_time(value)


def new_time(value: str | float | date) -> float:
    """`parse_time`, for a value that `recent_time` does not know."""
    if len(_seconds) >= _RECENT:
        _seconds.clear()
        if len(_texts) >= _RECENT_TEXTS:
            _texts.clear()
    if isinstance(value, str):
        try:
            moment = _from_iso(value) if len(value) == _PUBLISHED_LENGTH else None
        except ValueError:
            moment = None
        if moment and to_builtins(moment) == value and EARLIEST <= (seconds := moment.timestamp()) < LATEST:
            _seconds[value], _texts[seconds] = seconds, value
            return seconds
        seconds = _from_epoch(float(value)) if _EPOCH_TEXT.fullmatch(value) else _from_text(value)
    elif isinstance(value, date):
        seconds = _from_text(value.isoformat())
    else:
        seconds = _from_epoch(value)
    if not EARLIEST <= seconds < LATEST:
        raise BadEvent(f"time {str(value)[:40]} is outside the years 1000 to 2999")
    _seconds[value] = seconds
    return seconds


def _from_epoch(number: float) -> float:
    if not abs(number) < 1e18:
        return LATEST
    return float(number / 1000 if abs(number) > MILLISECONDS_ABOVE else number)


def _from_text(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise _unreadable(text) from None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH).total_seconds()


def _unreadable(text: str) -> BadEvent:
    return BadEvent(
        f"time {text[:40]!r} is not RFC 3339 (2026-08-15T14:00:00Z), a date (2026-08-15) or epoch seconds"
    )


def to_datetime(seconds: float) -> datetime:
    # The quicker way fails before 1970 on Windows.
    return _from_timestamp(seconds, UTC) if seconds >= 0 else _EPOCH + timedelta(0, seconds)


class _Texts(dict[float, str]):
    """Recent times as text. An output nearly always repeats a time that was just read."""

    def __missing__(self, seconds: float) -> str:
        text: str = to_builtins(to_datetime(seconds))  # Several times faster than isoformat
        if len(self) >= _RECENT_TEXTS:
            self.clear()
        self[seconds] = text
        return text


_seconds: Final[dict[object, float]] = {}
recent_time: Final = _seconds.get
"""What `parse_time` made of the same value, if that was not long ago."""
_texts: Final = _Texts()
format_time: Final[Callable[[float], str]] = _texts.__getitem__
