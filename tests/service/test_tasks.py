import asyncio
from contextlib import suppress

import pytest

from stream.service import tasks


async def test_the_others_end_even_if_they_swallow_a_cancellation(monkeypatch):
    monkeypatch.setattr(tasks, "CLEAN_UP_SECONDS", 0.01)

    async def stubborn():
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        await asyncio.Future()

    async def failing():
        raise KeyError

    other = asyncio.create_task(stubborn())
    with pytest.raises(KeyError):
        await tasks.first_to_finish(other, failing())
    assert other.cancelled()
