"""Keeps one shard running: takes over, applies batches, checkpoints, and starts again after a fault."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Final

from aiokafka import errors

from stream.events.errors import SkillstreamError
from stream.service.checkpoints import StoreUnavailable
from stream.service.connections import KAFKA_ERRORS, explain
from stream.service.inbox import Inbox
from stream.service.log import KafkaLog
from stream.service.metrics import PartitionWatch
from stream.service.progress import Batch
from stream.service.replica import Interrupted
from stream.service.shard import Shard
from stream.service.tasks import cancel, first_to_finish

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS: Final = 0.2
BUSY_CHECKPOINT_SECONDS: Final = 1.0
BLOCKS_AT_ONCE: Final = 4_000
BUSY_BLOCKS_AT_ONCE: Final = 500
"""In a huge league every result changes two more keys. The rest are written when there is time."""
AUDIT_SECONDS: Final = 1.0
RETRY_SECONDS: Final = 2.0
"""Longer than a heartbeat, so that a fenced worker learns of its loss before it can fence back."""
FAREWELL_SECONDS: Final = 3.0

_REFUSALS: Final = (
    errors.TopicAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
    errors.ClusterAuthorizationFailedError,
    errors.MessageSizeTooLargeError,
)


class Partition:
    def __init__(self, number: int, shard: Shard, log: KafkaLog, watch: PartitionWatch) -> None:
        self._shard = shard
        self._log = log
        self._watch = watch
        self._about = {"partition": number}
        self._inbox: Inbox | None = None
        self._stopping = False
        self.published: int | None = None
        shard.on_replay = lambda batch: watch.restoring(batch.end)

    def deliver(self, batch: Batch | None) -> None:
        if self._inbox is not None:
            self._inbox.put(batch)

    async def run(self, follow: Callable[[int | None], None]) -> None:
        """Returns after `stop`. Raises only what trying again cannot cure."""
        task, self._stopping = asyncio.current_task(), False
        assert task is not None
        while not self._stopping:
            try:
                await self._serve(follow)
                continue
            except (Interrupted, StoreUnavailable, asyncio.CancelledError, *KAFKA_ERRORS) as error:
                # aiokafka lets its own cancellations escape, when a consumer is closed during an outage.
                if task.cancelling():
                    raise
                if isinstance(refusal := error.__cause__ or error, _REFUSALS):
                    raise SkillstreamError(f"Kafka refuses {self._log.name}: {explain(refusal)}") from error
                logger.warning("taking over again: %s", explain(error), extra=self._about)
                self._watch.recovered("interrupted")
                self._watch.restoring(self.published or 0)
            finally:
                self._inbox = self.published = None
                follow(None)
                await self._log.close()
            await asyncio.sleep(RETRY_SECONDS)

    async def stop(self, running: asyncio.Task[None]) -> None:
        """Lets a transaction finish and writes a last checkpoint, if that is quick."""
        self._stopping = True
        if self._inbox is not None:
            self._inbox.close()
            await asyncio.wait([running], timeout=FAREWELL_SECONDS)
        await cancel(running)

    async def _serve(self, follow: Callable[[int | None], None]) -> None:
        await self._shard.take_over()
        if self._stopping:
            return
        replica = self._shard.replica
        self.published = replica.progress.offset
        self._watch.serving(self.published, replica.processor)
        logger.info("serving", extra=self._about | {"offset": self.published})
        self._inbox = inbox = Inbox(self.published, follow)
        await first_to_finish(self._apply_batches(inbox), self._keep_checkpoints(inbox))
        with suppress(StoreUnavailable):
            await self._checkpoint(BLOCKS_AT_ONCE)

    async def _checkpoint(self, most_blocks: int, *, always: bool = False) -> None:
        meta = self._shard.checkpointed
        if always or meta is None or meta.behind or meta.progress.offset != self.published:
            await self._shard.checkpoint(most_blocks)
            if meta := self._shard.checkpointed:
                self._watch.checkpointed(meta.progress.offset)

    async def _apply_batches(self, inbox: Inbox) -> None:
        while await inbox.wait():
            batch = inbox.take()
            await self._shard.apply(batch)
            self.published = self._shard.replica.progress.offset
            self._watch.committed(batch.records)

    async def _keep_checkpoints(self, inbox: Inbox) -> None:
        shard, audited, reachable = self._shard, time.monotonic(), True
        first = True  # It starts to write every team's key, whatever has become of it
        while True:
            try:
                await self._checkpoint(BUSY_BLOCKS_AT_ONCE if inbox.waiting else BLOCKS_AT_ONCE, always=first)
                first = False
                if time.monotonic() - audited > AUDIT_SECONDS:
                    audited = time.monotonic()
                    if not await shard.audit():
                        logger.warning("Redis has lost state; writing it again", extra=self._about)
                        self._watch.recovered("redis_damaged")
                reachable = True
            except StoreUnavailable as error:
                if reachable:
                    logger.warning("going on without checkpoints: %s", error, extra=self._about)
                    self._watch.recovered("redis_unreachable")
                reachable = False
            busy = inbox.waiting or not reachable
            await asyncio.sleep(BUSY_CHECKPOINT_SECONDS if busy else CHECKPOINT_SECONDS)
