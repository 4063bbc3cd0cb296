"""Reads the extra fields of an event that formats use. One that makes no sense counts as missing."""

from math import isfinite, nan
from typing import Final, TypeAlias

Field: TypeAlias = str | float | None

_YES: Final = frozenset({"true", "yes", "y", "1", "1.0"})


def number(field: Field) -> float:
    try:
        value = nan if field is None else float(field)
    except ValueError:
        return nan
    return value if isfinite(value) else nan


def count(field: Field, most: int) -> int:
    value = field if type(field) is float else number(field)
    return most if value > most else int(value) if value > 0 else 0


def flag(field: Field, default: bool) -> bool:
    return default if field is None or field == "" else str(field).strip().lower() in _YES
