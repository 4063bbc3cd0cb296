"""One partition's leagues, as they stand at a known place in its log."""

from collections.abc import AsyncIterator, Iterator, Sequence
from operator import attrgetter
from typing import Final, Protocol

from msgspec.structs import replace

from stream.events.errors import BadEvent, SkillstreamError
from stream.events.inputs import Record
from stream.events.outputs import Output, Rating, encode_lines, rejection
from stream.league.processor import Processor
from stream.league.stored import Stored
from stream.service.progress import Batch, Mark, Progress

IMPORT_KEY: Final = b"\x00skillstream-import"
"""The key of an input record that stands for a whole league's state."""

_RUN_LENGTH: Final = 256  # So that outputs are encoded and freed while they are in the processor's cache
_key: Final = attrgetter("key")


class Interrupted(Exception):
    """Work on a partition has to start again from what Kafka and Redis hold."""


class LogLost(SkillstreamError):
    """The log does not hold what was rated, or what is needed to go on."""


class Log(Protocol):
    """One input partition, and the outputs that belong to it."""

    @property
    def name(self) -> str: ...

    async def fence(self) -> None:
        """Ends any transaction of an earlier owner, and makes its later ones fail."""

    async def published(self) -> Progress | None: ...

    async def commit(self, outputs: bytes, progress: Progress) -> None:
        """Publishes the JSON Lines and the progress, or neither. After an error, nobody knows which."""

    async def bounds(self) -> tuple[int, int]: ...

    def read(self, start: int, end: int) -> AsyncIterator[Batch]: ...

    async def imported(self, record: Record) -> tuple[str, list[Stored]]:
        """The league and state that an import record stands for. Raises `BadEvent` if there is none."""


class Replica:
    def __init__(self, processor: Processor, progress: Progress, log: Log) -> None:
        self.processor = processor
        self.progress = progress
        self._log = log

    async def apply(self, batch: Batch, published: Progress | None = None) -> bytes:
        """Applies the records that it has not seen, and returns their outputs as JSON Lines.

        Given `published`, it is repeating earlier work, and returns nothing.
        """
        before = self.progress
        if batch.start > before.offset:
            raise Interrupted(f"offsets {before.offset} to {batch.start} were not delivered")
        records = batch.records
        if batch.start < before.offset:
            records = [record for record in records if record.offset >= before.offset]

        lines, imports = [], before.imports
        for run in _runs(records):
            outputs: list[Output] = []
            if run[0].key != IMPORT_KEY:
                outputs = self.processor.process(run)
            elif published is None or run[0].offset in published.imports:
                imported = await self._import(run[0], outputs, repeating=published is not None)
                imports = (*imports, run[0].offset) if imported else imports
            if published is None:
                lines.append(encode_lines(outputs))

        self.progress = replace(
            before,
            offset=max(before.offset, batch.end),
            records=before.records + len(records),
            last=Mark.of(records[-1]) if records else before.last,
            imports=imports,
        )
        return b"".join(lines)

    async def _import(self, record: Record, outputs: list[Output], *, repeating: bool) -> bool:
        try:
            league, entries = await self._log.imported(record)
            before = self.processor.republish(record.offset, league)
            self.processor.replace_league(entries)
        except BadEvent as error:
            if repeating:
                raise LogLost(
                    f"the import at offset {record.offset} of {self._log.name} cannot be repeated: {error}"
                ) from None
            outputs.append(rejection(record.offset, None, str(error), record.key, record.value))
            return False
        # Whatever the import does not bring back is withdrawn.
        latest = {_subject(output): _withdrawn(output) for output in before}
        latest |= {_subject(output): output for output in self.processor.republish(record.offset, league)}
        outputs += latest.values()
        return True


def _runs(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """Short runs, in which an import is always alone."""
    for start in range(0, len(records), _RUN_LENGTH):
        run = records[start : start + _RUN_LENGTH]
        if IMPORT_KEY in map(_key, run):
            yield from ([record] for record in run)
        else:
            yield run


def _subject(output: Output) -> tuple[str | None, str | None]:
    return getattr(output, "team", None), getattr(output, "match_id", None)


def _withdrawn(output: Output) -> Output:
    return (
        replace(output, matches=0, time=None) if type(output) is Rating else replace(output, status="expired")
    )


async def holds(log: Log, progress: Progress) -> bool:
    """Whether this is the log that `progress` was made in, as far as what remains of it can tell."""
    first, end = await log.bounds()
    last = progress.last
    if progress.offset > end:
        return False
    if last is None or last.offset < first:
        return True
    found = [
        Mark.of(record) async for batch in log.read(last.offset, last.offset + 1) for record in batch.records
    ]
    return found == [last]
