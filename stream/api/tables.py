"""Takes matches in whatever form a caller has them, through the one file reader."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from stream.api.values import plain
from stream.events.decoding import EventDecoder
from stream.events.errors import BadEvent
from stream.events.inputs import DEFAULT_LEAGUE, Event
from stream.files import reading
from stream.files.source import Source
from stream.league import lifecycle
from stream.models.config import Config

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    Matches: TypeAlias = (
        pl.DataFrame | pd.DataFrame | str | PathLike[str] | Source | Iterable[Mapping[str, Any]]
    )
    """A frame, a file's path, a `Source` with options for reading, or events as dictionaries."""


def to_frame(matches: "Matches", config: Config) -> "pl.DataFrame":
    """The matches that stand, checked and in order."""
    from stream.files import frames

    if isinstance(matches, str | PathLike):
        matches = Source(paths=[Path(matches)])
    if isinstance(matches, Source):
        return reading.read_matches(matches, config)
    if hasattr(matches, "columns"):
        return reading.normalise(matches, config)
    events = _convert(matches, EventDecoder(config.context_fields), None)
    return frames.from_matches(lifecycle.standing(events), config.context_fields)


def read_events(matches: "Matches", config: Config, decoder: EventDecoder, league: str) -> list[Event]:
    """Events to apply in turn: dictionaries in their own order, anything else in order of time.

    Those that name no league go to `league`.
    """
    if not isinstance(matches, str | PathLike | Source) and not hasattr(matches, "columns"):
        return _convert(matches, decoder, league.encode())
    from stream.files import frames

    frame = to_frame(matches, config)
    frame = frame.with_columns(frame["league"].replace(DEFAULT_LEAGUE, league))
    return list(frames.to_matches(frame, config.context_fields))


def _convert(events: Iterable[Mapping[str, Any]], decoder: EventDecoder, key: bytes | None) -> list[Event]:
    converted: list[Event] = []
    for fields in events:
        try:
            converted.append(decoder.convert(plain(fields), key))
        except BadEvent as error:
            raise BadEvent(f"event {len(converted) + 1}: {error}") from None
    return converted
