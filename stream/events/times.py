"""Times: epoch seconds inside, RFC 3339 in UTC outside."""

from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Final

from stream.events.errors import BadEvent

DAY: Final = 86_400.0
YEAR: Final = 365.25 * DAY
MILLISECONDS_ABOVE: Final = 1e11

_EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST: Final = datetime(1000, 1, 1, tzinfo=UTC).timestamp()
LATEST: Final = datetime(3000, 1, 1, tzinfo=UTC).timestamp()


@lru_cache(maxsize=4096)
def parse_time(value: str | float | date) -> float:
    """Epoch seconds from RFC 3339, a date, or epoch seconds or milliseconds. No offset means UTC."""
    if isinstance(value, str):
        seconds = _parse_text(value.strip())
    elif isinstance(value, date):
        seconds = _parse_text(value.isoformat())
    else:
        seconds = _from_epoch(value)
    if not EARLIEST <= seconds < LATEST:
        raise BadEvent(f"time {str(value)[:40]} is outside the years 1000 to 2999")
    return seconds


def _from_epoch(number: float) -> float:
    if not abs(number) < 1e18:
        return LATEST
    return number / 1000 if abs(number) > MILLISECONDS_ABOVE else float(number)


def _parse_text(text: str) -> float:
    # Eight digits are a compact date (20260815); nine or more are an epoch sent as text.
    if len(text) > 8 and text.isascii() and text.replace(".", "", 1).isdigit():
        return _from_epoch(float(text))
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise BadEvent(
            f"time {text[:40]!r} is not RFC 3339 (2026-08-15T14:00:00Z), a date (2026-08-15) or epoch seconds"
        ) from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def to_datetime(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


@lru_cache(maxsize=4096)
def format_time(seconds: float) -> str:
    return to_datetime(seconds).isoformat()[:-6] + "Z"
