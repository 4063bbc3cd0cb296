import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream.events.inputs import LogRecord
from stream.service import inbox as inbox_module
from stream.service.inbox import Inbox
from stream.service.progress import Batch
from stream.service.replica import Interrupted


def batch(start, end):
    return Batch(start, end, [LogRecord(offset, 0, None, None) for offset in range(start, end) if offset % 5])


@given(st.lists(st.one_of(st.none(), st.tuples(st.integers(-9, 3), st.integers(0, 30)))))
def test_what_is_taken_has_no_holes_however_it_was_delivered(steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inbox_module, "RECORDS_AT_ONCE", 7)
        inbox, delivered, taken = Inbox(10, lambda offset: None), 10, 10
        for step in [*steps, *[None] * 10 * len(steps)]:
            if step is not None:
                start = delivered + step[0]
                inbox.put(batch(start, start + step[1]))
                delivered = max(delivered, start + step[1]) if step[0] <= 0 else delivered
            elif taken < delivered:
                got = inbox.take()
                assert got.start <= taken
                assert got == batch(got.start, got.end)
                assert len(got.records) <= 7
                taken = max(taken, got.end)
        assert taken == delivered


def test_a_gap_is_fetched_again():
    asked = []
    inbox = Inbox(0, asked.append)
    inbox.put(batch(0, 10))
    inbox.put(batch(20, 20))
    assert asked == [0, 10]


def test_fetching_stops_when_full_and_resumes_before_empty():
    asked = []
    inbox = Inbox(0, asked.append)
    inbox.put(batch(0, 60_000))
    assert asked == [0, None]
    while len(asked) == 2:
        inbox.take()
    assert asked[-1] == 60_000
    assert inbox.waiting > 0


async def test_a_lost_offset_interrupts():
    inbox = Inbox(0, lambda offset: None)
    inbox.put(None)
    with pytest.raises(Interrupted):
        await inbox.wait()
