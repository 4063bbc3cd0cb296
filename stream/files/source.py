"""Which files to read, and how. Commands import this as they start, so it stays light."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, Literal, Self, TypeAlias

from stream.events.errors import SkillstreamError

STANDARD_STREAM: Final = Path("-")
MOST_COMPLAINTS: Final = 20

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
DecimalMark: TypeAlias = Literal["point", "comma"]


class FileError(SkillstreamError, ValueError):
    """A file that cannot be read or written; the message names the file, the line and the cause."""


@dataclass(frozen=True)
class Source:
    paths: Sequence[Path] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column (in a feed, the path) that holds each field. An empty name means that none does."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Fields that have one value in every row."""
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    time_zone: str | None = None
    """Of a table's times of day that state no offset."""
    encoding: str | None = None
    sheet: str | None = None
    skip_bad_rows: bool = False
    """Warn of a table's bad rows and go on, rather than stop."""
    warn: Callable[[str], None] = warnings.warn


def origin(file: str, line: int) -> str:
    return f"{file} line {line}"


class Complaints:
    """Warns of lines that are left out: the first few one by one, and the rest as a count at the end."""

    def __init__(self, source: Source) -> None:
        self._warn = source.warn
        self._count = 0

    def add(self, file: str, line: int, reason: str) -> None:
        self._count += 1
        if self._count <= MOST_COMPLAINTS:
            self._warn(f"{origin(file, line)} is left out: {reason}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._count > MOST_COMPLAINTS:
            self._warn(f"{self._count - MOST_COMPLAINTS:,} more lines are left out")
