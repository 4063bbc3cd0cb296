"""The order of steps that makes a partition exact.

Per batch: apply, then commit the outputs and the progress together. Only committed state is ever
checkpointed. On taking over: fence, read the progress, load a checkpoint, and replay silently up to it.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from stream.events.outputs import encode_lines
from stream.league.processor import Processor
from stream.service import formats
from stream.service.checkpoints import Checkpoints, Meta, Store, StoreUnavailable
from stream.service.progress import Batch, Progress
from stream.service.replica import Interrupted, Log, LogLost, Replica, holds

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rules:
    """How a partition is rated."""

    deployment: str
    model: str
    generation: int
    new_processor: Callable[[], Processor]

    def at(self, progress: Progress) -> Progress:
        return replace(progress, format=formats.FORMAT, model=self.model, generation=self.generation)

    def starting(self, origin: int) -> Progress:
        return Progress(formats.FORMAT, self.deployment, self.model, self.generation, origin, origin)


class Shard:
    """After any error, call `take_over` again. `checkpoint` may run beside `apply`."""

    def __init__(self, rules: Rules, log: Log, store: Store) -> None:
        self._rules = rules
        self._log = log
        self._checkpoints = Checkpoints(store)
        self._replica: Replica | None = None  # None while it holds anything that is not committed
        self._between_batches = asyncio.Lock()
        self.on_replay: Callable[[Batch], None] = lambda batch: None

    @property
    def replica(self) -> Replica:
        if self._replica is None:
            raise Interrupted("the last batch was not committed")
        return self._replica

    @property
    def checkpointed(self) -> Meta | None:
        return self._checkpoints.meta

    async def take_over(self) -> None:
        await self._log.fence()
        published = await self._log.published()
        if published is None:
            if self._replica is not None and self._replica.progress.records:
                raise LogLost(f"the record of what was published from {self._log.name} has been deleted")
            first, _ = await self._log.bounds()
            published = self._rules.starting(first)
        elif published.generation > self._rules.generation:
            raise Interrupted("a newer model has taken over")
        await self.catch_up(published)

        replica = self.replica
        outputs = []
        if published.last and published.model != self._rules.model:
            outputs = replica.processor.republish(published.last.offset)
        await self._log.commit(encode_lines(outputs), replica.progress)

    async def catch_up(self, published: Progress) -> None:
        """Reaches the state that was published, without publishing anything."""
        log = self._log
        if published.deployment != self._rules.deployment:
            raise LogLost(f"the control topic was re-created after {log.name} was rated; use a new --prefix")
        if not await holds(log, published):
            raise LogLost(
                f"{log.name} no longer holds the records that were rated, so the topic was re-created or "
                "truncated; start again under a new --prefix (`skillstream export` still works)"
            )
        first, _ = await log.bounds()
        if self._replica is None or not first <= self._replica.progress.offset <= published.offset:
            self._replica = None
            self._replica = await self._restore(published, first)

        replica = self._replica
        async for batch in log.read(replica.progress.offset, published.offset):
            self._replica = None
            await replica.apply(batch, published)
            self._replica = replica
            self.on_replay(batch)
        if replica.progress != self._rules.at(published):
            self._replica = None
            raise LogLost(
                f"{log.name} has {replica.progress.records:,} records before offset {published.offset:,}, "
                f"but {published.records:,} were rated; it was compacted or rewritten"
            )

    async def _restore(self, published: Progress, first: int) -> Replica:
        try:
            found = await self._checkpoints.load()
        except StoreUnavailable:
            if first > published.origin:
                raise
            found = None
        processor, progress = self._rules.new_processor(), self._rules.starting(published.origin)
        if found and await self._leads_to(found[0], published):
            progress = self._rules.at(found[0])
            processor.restore(found[1])
        else:
            self._checkpoints.forget()
            if published.records:
                logger.warning("no usable checkpoint for %s; rating it again from the log", self._log.name)
        if progress.offset < first:
            raise LogLost(
                f"{self._log.name} starts at offset {first:,}, but its state ends at {progress.offset:,}: "
                "the records between were deleted. Restore a later Redis backup, or use a new --prefix"
            )
        return Replica(processor, progress, self._log)

    async def _leads_to(self, stored: Progress, published: Progress) -> bool:
        return (
            (stored.deployment, stored.model, stored.origin)
            == (published.deployment, self._rules.model, published.origin)
            and stored.offset <= published.offset
            and await holds(self._log, stored)
        )

    async def apply(self, batch: Batch) -> None:
        async with self._between_batches:
            replica = self.replica
            if batch.end <= replica.progress.offset:
                return
            self._replica = None
            outputs = await replica.apply(batch)
            await self._log.commit(outputs, replica.progress)
            self._replica = replica

    async def checkpoint(self, most_blocks: int | None = None) -> None:
        """Brings the store up to date, unless another process has taken it further or gets in between.

        The journal is always whole. Teams' keys past `most_blocks` wait for a later checkpoint.
        """
        async with self._between_batches:
            processor, progress = self.replica.processor, self.replica.progress
        try:
            stored = await self._checkpoints.prepare(processor.stored_count)
        except StoreUnavailable:
            self._checkpoints.forget()
            processor.take_changes(0)  # They would pile up for as long as the outage lasts
            raise
        if stored and stored.offset > progress.offset:
            published = await self._log.published()
            if published and await self._leads_to(stored, published):
                return
        async with self._between_batches:
            write = self._checkpoints.capture(self.replica, most_blocks)
        await self._checkpoints.write(write)

    async def audit(self) -> bool:
        return await self._checkpoints.audit()
