import asyncio

import pytest

from stream.web.jobs import MAX_WAITING, Jobs
from stream.web.refusal import Refusal


class Work:
    def __init__(self):
        self.runs = 0
        self.may_finish = asyncio.Event()

    async def __call__(self):
        self.runs += 1
        await self.may_finish.wait()
        return self.runs


async def test_those_who_ask_together_share_one_run_until_the_version_moves():
    jobs, work = Jobs(remembered=2), Work()
    impatient, *others = (asyncio.create_task(jobs.run("key", 1, work)) for _ in range(50))
    await asyncio.sleep(0)
    impatient.cancel()
    work.may_finish.set()
    assert set(await asyncio.gather(*others)) == {1}
    assert await jobs.run("key", 1, work) == 1
    assert await jobs.run("key", 2, work) == 2


async def test_a_versions_first_result_is_redone_once_since_redis_may_have_trailed(monkeypatch):
    monkeypatch.setattr("stream.web.jobs._FRESH_SECONDS", 0)
    jobs, work = Jobs(remembered=2), Work()
    work.may_finish.set()
    assert [await jobs.run("key", 1, work) for _ in range(3)] == [1, 2, 2]


async def test_one_job_runs_at_a_time_and_a_long_queue_is_refused():
    jobs, work = Jobs(remembered=2), Work()
    waiting = [asyncio.create_task(jobs.run(key, 1, work)) for key in range(MAX_WAITING)]
    await asyncio.sleep(0.01)
    with pytest.raises(Refusal) as refusal:
        await jobs.run("one more", 1, work)
    assert (refusal.value.status, work.runs) == (429, 1)
    work.may_finish.set()
    await asyncio.gather(*waiting)
    assert await jobs.run("one more", 1, work) == MAX_WAITING + 1


async def test_an_outage_is_not_remembered():
    jobs, work = Jobs(remembered=2), Work()
    work.may_finish.set()

    async def fail():
        raise Refusal(503, "Redis is down")

    with pytest.raises(Refusal):
        await jobs.run("key", 1, fail)
    assert await jobs.run("key", 1, work) == 1
