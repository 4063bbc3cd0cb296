"""Turns one match into one row of a tape."""

import struct
import zlib
from functools import lru_cache
from math import nan
from typing import Final

from stream.events.errors import BadEvent
from stream.events.inputs import Context, Match
from stream.events.limits import MAX_CONTEXT_VALUE
from stream.models.spec import ContextColumn, ModelSpec, label
from stream.numerics.layout import CONTEXTS

OUTCOMES: Final = {"home": 1.0, "draw": 0.0, "away": -1.0, None: nan}
_pack_fields: Final = struct.Struct(f"{CONTEXTS}d").pack


@lru_cache(maxsize=1024)
def season_code(season: str | None) -> float:
    """A number for a season's label that no process or file order can change."""
    return 0.0 if season is None else 1.0 + zlib.crc32(season.encode())


@lru_cache(maxsize=4096)
def context_value(column: ContextColumn, value: str | float | None) -> float:
    """A missing field is 0, which switches its term off."""
    if value is None or value == "":
        return 0.0
    if column.labels:
        return float(label(value) in column.labels)
    try:
        number = float(label(value))
    except ValueError:
        number = nan
    if not abs(number) <= MAX_CONTEXT_VALUE:
        raise BadEvent(f"{column.field} must be a number within ±{MAX_CONTEXT_VALUE:g}, not {value!r}")
    return number


class RowEncoder:
    def __init__(self, spec: ModelSpec) -> None:
        self._columns = spec.columns
        self._fixed_size = CONTEXTS + len(self._columns)
        self._pack_context = struct.Struct(f"{len(self._columns)}d").pack

    def context(self, context: Context | None) -> list[float]:
        values = context or {}
        return [context_value(column, values.get(column.field)) for column in self._columns]

    def encode(self, match: Match, rated: bool, league: int, pair: int, sides: bytes) -> bytes:
        """`sides` is a slot and a signed weight for each member. Unless `rated`, the row only forecasts."""
        outcome = home_score = away_score = nan
        if rated:
            outcome = 0.0 if match.finish == "shootout" else OUTCOMES[match.winner]
            if match.home_score is not None and match.away_score is not None:
                home_score, away_score = match.home_score, match.away_score
        row = _pack_fields(
            match.time,
            outcome,
            home_score,
            away_score,
            1.0 if match.finish == "retired" else 0.0,  # Floats pack faster than anything else
            0.0 if match.neutral else 1.0,
            season_code(match.season) if match.season else 0.0,
            nan if match.home_rating is None else match.home_rating,
            nan if match.away_rating is None else match.away_rating,
            match.odds_home or nan,
            match.odds_draw or nan,
            match.odds_away or nan,
            league,
            pair or 0.0,
            len(sides) / 16,
        )
        if self._columns:
            row += self._pack_context(*self.context(match.context))
        return row + sides

    def member_count(self, rows: int, size: int) -> int:
        """How many members there are in `rows` rows that take `size` bytes."""
        return (size // 8 - rows * self._fixed_size) // 2
