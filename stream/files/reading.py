"""The one file reader, with two views of the same input: as events, and as the matches that stand.

polars is imported only once a table or a frame is needed, so that a feed starts at once.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, Final

from msgspec import Struct

from stream.events.errors import BadEvent
from stream.events.inputs import Event, Match
from stream.files.feeds import BATCH_SIZE, Entry, read_feed
from stream.files.opening import OpenFile, check_exists, open_file
from stream.files.source import Complaints, FileError, Source
from stream.files.spellings import warn_of_alike
from stream.league.lifecycle import standing
from stream.league.processor import record_decoder
from stream.models.config import Config

if TYPE_CHECKING:
    import polars as pl

    from stream.files.grids import Grid

_AS_IT_IS: Final = Source()


class FileEvent(Struct, gc=False):
    """A `Record` that knows where it came from."""

    offset: int
    timestamp: int
    key: bytes
    value: bytes
    file: str
    line: int


def read_events(source: Source, config: Config) -> Iterator[list[FileEvent]]:
    """Batches of encoded events. Tables given one after another are sorted as one; feeds keep their order."""
    return _numbered(_entries(_open(source), source, config))


def read_matches(source: Source, config: Config) -> "pl.DataFrame":
    """The matches that stand, in (time, match_id) order, with the columns of `frames.SCHEMA` and context."""
    return _with_spellings_checked(_matches(_open(source), source, config), source)


def normalise(frame: Any, config: Config, source: Source = _AS_IT_IS) -> "pl.DataFrame":
    """`read_matches` for a polars or pandas frame. In messages, its first row is line 1."""
    from stream.files import grids, tables

    matches = tables.standing_rows([grids.from_frame("the frame", frame)], source, config)
    return _with_spellings_checked(matches, source)


def _with_spellings_checked(matches: "pl.DataFrame", source: Source) -> "pl.DataFrame":
    warn_of_alike(matches["league"].unique(), "leagues", source)
    warn_of_alike({*matches["home"].unique(), *matches["away"].unique()}, "teams", source)
    return matches


def _matches(files: Iterator[OpenFile], source: Source, config: Config) -> "pl.DataFrame":
    from stream.files import frames, tables

    grids: list[Grid] = []
    for file in files:
        if _is_feed(file):
            earlier = _table_entries(grids, source, config) if grids else ()
            events = _numbered(chain(earlier, _entries(chain([file], files), source, config)))
            return frames.from_matches(_standing(events, source, config), config.context_fields)
        grids += tables.read_grids(file, source)
    return tables.standing_rows(grids, source, config)


def _open(source: Source) -> Iterator[OpenFile]:
    if not source.paths:
        raise FileError("no file was given")
    for path in source.paths:
        check_exists(path)  # Before anything is done with the first
    return map(open_file, source.paths)


def _is_feed(file: OpenFile) -> bool:
    return file.format in ("json_lines", "json_array")


def _entries(files: Iterable[OpenFile], source: Source, config: Config) -> Iterator[list[Entry]]:
    for are_feeds, run in groupby(files, _is_feed):
        if are_feeds:
            for file in run:
                yield from read_feed(file, source, config.mapping)
        else:
            from stream.files.tables import read_grids

            yield from _table_entries(
                (grid for file in run for grid in read_grids(file, source)), source, config
            )


def _table_entries(grids: Iterable["Grid"], source: Source, config: Config) -> Iterator[list[Entry]]:
    from stream.files import frames, tables
    from stream.files.draft import FILE
    from stream.files.grids import LINE

    rows = tables.checked_rows(grids, source, config)
    columns = frames.event_columns(rows)
    for part in rows.iter_slices(BATCH_SIZE):
        keys = map(str.encode, part["league"].to_list())
        files, lines = (part[name].to_list() for name in (FILE, LINE))
        yield list(zip(keys, frames.to_events(part, columns), files, lines, strict=True))


def _numbered(batches: Iterable[list[Entry]]) -> Iterator[list[FileEvent]]:
    first = 0
    for batch in batches:
        now = int(time.time() * 1000)
        yield [FileEvent(offset, now, *entry) for offset, entry in enumerate(batch, first)]
        first += len(batch)


def _standing(batches: Iterable[list[FileEvent]], source: Source, config: Config) -> list[Match]:
    """As in the service, a feed goes on past a bad line."""
    from stream.files.checking import league_checker

    decode, check_for_league = record_decoder(config), league_checker(config)
    record: FileEvent

    def reject(error: BadEvent) -> None:
        complaints.add(record.file, record.line, str(error))

    def events() -> Iterator[Event]:
        nonlocal record
        for record in chain.from_iterable(batches):
            try:
                event = decode(record.value, record.key)
                if isinstance(event, Match):
                    check_for_league(event, record.timestamp / 1000)
                yield event
            except BadEvent as error:
                reject(error)

    with Complaints(source) as complaints:
        return standing(events(), reject)
