"""The values that callers pass, and their plain forms as an event in JSON would have them."""

from collections.abc import Mapping
from datetime import date
from os import PathLike
from typing import Any, Final, TypeAlias

import numpy as np

from stream.models.config import Config

Time: TypeAlias = str | float | date
FilePath: TypeAlias = str | PathLike[str]
Configuration: TypeAlias = FilePath | Mapping[str, Any] | Config | None
"""A TOML file, the same tables as a dictionary, or what `tune` made."""

_PLAIN: Final = frozenset({str, int, float, bool, type(None)})


def plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value if type(value) in _PLAIN else _plain(value) for name, value in fields.items()}


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return str(value.astype("datetime64[us]"))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {str(player): _plain(weight) for player, weight in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(player) for player in value]
    return value
