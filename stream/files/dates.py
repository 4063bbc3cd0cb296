"""A table's dates and times. What one cell leaves open, the whole column settles, or the user is asked."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import Final
from zoneinfo import ZoneInfo

import polars as pl

from stream.events.errors import BadEvent
from stream.events.times import DAY, parse_time
from stream.files.source import DateOrder, FileError

_MONTHS: Final = "january february march april may june july august september october november december"
_MONTH_NUMBERS: Final = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, len(name))
}
_FILLER: Final = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|at)\b|[年月日년월일]"
)
_DATE_AND_CLOCK: Final = re.compile(r"(.*?\d)(?:[t ,_]+| at )(\d{1,2}(?:[:h]\d\d|\.\d\d$| ?[ap]\.?m?\b).*)")
_CLOCK: Final = re.compile(
    r"(?P<hour>\d{1,2})(?:[:.h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?"
    r" ?(?:(?P<half>[ap])\.?m?\.?)? ?(?P<utc>z|utc|gmt)? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?"
)
_THREE_NUMBERS: Final = r"^\D*(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d{2})(?:\D|$)"
_NUMBER: Final = re.compile(r"-?\d+(?:\.\d+)?(?:e\+?\d+)?")
_COMPACT: Final = re.compile(r"([12]\d{3})(0[1-9]|1[0-2])([0-3]\d)(?:\.0)?")
_COMPACT_MOMENT: Final = rf"^{_COMPACT.pattern}([0-2]\d([0-5]\d){{1,2}})?$"
_SERIAL: Final = re.compile(r"(?:[1-7]\d|[3-9])\d{3}(?:\.\d+)?")
_SERIAL_ZERO: Final = datetime(1899, 12, 30)
_RFC_3339: Final = r"^[12]\d{3}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(Z|[+-]\d\d:\d\d)$"
_EPOCH_SECONDS: Final = r"^[1-9]\d{8,9}$"
_LAST_SHORT_YEAR: Final = 2049
_LONGEST: Final = 64


def time_zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise FileError(f"unknown time zone {name!r}; give a name such as Europe/Paris") from None


def settle_order(texts: pl.Series, origin: Callable[[str], str], usual: DateOrder | None) -> DateOrder:
    """`origin` says where a value first stands, for the message."""
    dates = (
        texts.to_frame("text")
        .select("text", pl.col("text").str.extract_groups(_THREE_NUMBERS).alias("parts"))
        .unnest("parts")
        .drop_nulls()
        .select(
            "text",
            *(pl.col(str(n)).cast(pl.Int64, strict=False).alias(name) for n, name in enumerate("abc", 1)),
        )
    )
    first, second, third = pl.col("a"), pl.col("b"), pl.col("c")
    day_first = dates.filter(first.is_between(13, 31), second <= 12)["text"]
    month_first = dates.filter(second.is_between(13, 31), first <= 12)["text"]
    if len(day_first) and len(month_first):
        raise FileError(
            f"{origin(day_first[0])}: {day_first[0]!r} has the day first, but {month_first[0]!r} "
            f"({origin(month_first[0])}) has the month first; correct one, or give --date-order"
        )
    if usual and not len(month_first):
        return usual
    # In 24-08-15, the year is the end that changes less.
    year_first = (third <= 31).all() & (second <= 12).all() & (first.n_unique() < third.n_unique())
    if dates.select(year_first).item():
        example, choices = dates["text"][0], "dmy, mdy or ymd"
    elif len(day_first) or len(month_first) or (unclear := dates.filter(first != second)).is_empty():
        return "mdy" if len(month_first) else "dmy"
    else:
        example, choices = unclear["text"][0], "dmy or mdy"
    raise FileError(
        f"{origin(example)}: the date {example!r} is ambiguous, and no other row settles the order of "
        f"day and month; give --date-order {choices}"
    )


def read_times(texts: pl.Series, order: DateOrder, zone: tzinfo, any_epoch: bool) -> pl.Series:
    """Epoch seconds for each of the distinct `texts`, or null.

    With `any_epoch`, a column of small numbers that are not dates counts seconds from 1970.
    """
    if 2 * texts.str.contains(_COMPACT_MOMENT).sum() > len(texts):
        # In such a column, a digit too many or too few is a slip, not an epoch.
        any_epoch = False
        texts = texts.str.replace(r"^(\d{8})(\d\d)(\d\d)(\d\d)$", "${1} ${2}:${3}:${4}")
        texts = texts.str.replace(r"^(\d{8})(\d\d)(\d\d)$", "${1} ${2}:${3}").str.replace(r"^\d{9,}$", "")
    seconds = _read_usual_forms(texts, zone)
    others = [" ".join(text.lower().split()) for text in texts.filter(seconds.is_null()).str.head(_LONGEST)]
    small_epochs = (
        any_epoch
        and len(others) == len(texts) - texts.str.contains(_EPOCH_SECONDS).sum()
        and all(map(_NUMBER.fullmatch, others))
        and not all(_SERIAL.fullmatch(text) and float(text) >= 10_000 for text in others)
    )
    read_date, read_clock = cache(lambda text: _date(text, order)), cache(lambda text: _clock(text, zone))

    def read(text: str) -> float | None:
        with suppress(ValueError, OverflowError, BadEvent):
            if _NUMBER.fullmatch(text) and (small_epochs or abs(float(text)) >= 1e8):
                return parse_time(float(text))
            if _SERIAL.fullmatch(text) and float(text) % 1:
                moment = _SERIAL_ZERO + timedelta(seconds=round(float(text) * DAY))
                return parse_time(moment.replace(tzinfo=zone))
            if parts := _DATE_AND_CLOCK.fullmatch(text):
                return parse_time(datetime.combine(read_date(parts[1]), read_clock(parts[2])))
            return parse_time(read_date(text))
        with suppress(BadEvent):  # The rarer forms of ISO 8601
            return parse_time(text)
        return None

    return seconds.scatter(seconds.is_null().arg_true(), pl.Series(map(read, others), dtype=pl.Float64))


def _read_usual_forms(texts: pl.Series, zone: tzinfo) -> pl.Series:
    """Whole seconds as programs write them. A large table may have a different time in every row."""
    text = texts.str.replace(r"^\d{4}-\d\d-\d\d$", "${0}T00:00:00Z")
    text = text.str.replace(r"^(.{10})[ T](\d\d:\d\d:\d\d)(?:\.0+)?", "${1}T${2}")
    if zone is UTC:
        text = text.str.replace(r"^.{10}T.{8}$", "${0}Z")
    moments = text.set(~text.str.contains(_RFC_3339), None).str.to_datetime(
        "%Y-%m-%dT%H:%M:%S%#z", strict=False
    )
    epochs = texts.set(~texts.str.contains(_EPOCH_SECONDS), None).cast(pl.Int64, strict=False)
    return moments.dt.epoch("s").fill_null(epochs).cast(pl.Float64)


def _date(text: str, order: DateOrder) -> date:
    if _SERIAL.fullmatch(text):
        return _SERIAL_ZERO.date() + timedelta(days=int(float(text)))
    if compact := _COMPACT.fullmatch(text):
        return date(*map(int, compact.groups()))
    words = re.findall(r"\d+|[^\W\d]+", _FILLER.sub(" ", text))
    if named := [word for word in words if word in _MONTH_NUMBERS]:
        words.remove(named[0])
        day, year = words
        month = str(_MONTH_NUMBERS[named[0]])
        if len(day) == 4 or (order == "ymd" and len(year) < 4):
            day, year = year, day
    else:
        parts = dict(zip("ymd" if words and len(words[0]) == 4 else order, words, strict=True))
        day, month, year = parts["d"], parts["m"], parts["y"]
    if len(year) not in (2, 4):
        raise ValueError(text)
    full_year = int(year) if len(year) == 4 else _LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - int(year)) % 100
    return date(full_year, int(month), int(day))


def _clock(text: str, zone: tzinfo) -> time:
    parts = _CLOCK.fullmatch(text)
    if not parts or (parts["half"] and int(parts["hour"]) > 12):
        raise ValueError(text)
    hour, minute, second, hours, minutes = (
        int(parts[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    if parts["sign"] or parts["utc"]:
        zone = timezone(timedelta(hours=hours, minutes=minutes) * (-1 if parts["sign"] == "-" else 1))
    return time(hour, minute, second, int((parts["fraction"] or "").ljust(6, "0")[:6]), zone)
