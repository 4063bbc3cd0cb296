from collections import Counter

import pytest

from stream.service import checkpoints
from tests.service.simulation import TIGHT_COMPACTION, MemoryLog, run_schedule


@pytest.fixture(autouse=True)
def _tight_compaction(monkeypatch):
    for name, value in TIGHT_COMPACTION.items():
        monkeypatch.setattr(checkpoints, name, value)


async def test_every_fault_schedule_ends_as_a_clean_replay():
    faults = Counter()
    for seed in range(300):
        faults += await run_schedule(seed)
    kinds = (
        "crash",
        "error",
        "stall",
        "stale owner",
        "redelivery",
        "dropped batch",
        "redis damage",
        "compaction",
    )
    assert all(faults[kind] > 20 for kind in kinds), faults


class ProgressBeforeOutputs(MemoryLog):
    async def commit(self, outputs, progress):
        await super().commit(b"", progress)
        await super().commit(outputs, progress)


class OutputsBeforeProgress(MemoryLog):
    async def commit(self, outputs, progress):
        await super().commit(outputs, self.world.progress)
        await super().commit(b"", progress)


class ProgressReadBeforeFencing(MemoryLog):
    async def fence(self):
        self.epoch = None

    async def published(self):
        progress = await super().published()
        if self.epoch is None:
            await super().fence()
        return progress


@pytest.mark.parametrize("broken", [ProgressBeforeOutputs, OutputsBeforeProgress, ProgressReadBeforeFencing])
async def test_a_wrong_order_of_steps_is_caught(broken):
    with pytest.raises(AssertionError, match=r"the outputs differ|a checkpoint went"):
        for seed in range(300):
            await run_schedule(seed, broken)
