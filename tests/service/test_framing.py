"""The compiled framing against aiokafka's own builder."""

from aiokafka.record.default_records import DefaultRecordBatchBuilder
from hypothesis import given
from hypothesis import strategies as st

from stream.events.outputs import SCHEMA_VERSION, Alert, Forecast, Rating, encode, encode_lines, rejection
from stream.service.framing import Lines

BATCH_HEADER_BYTES = 61
names = st.text(st.sampled_from('a"\\\n\x00,é]😀'), min_size=1, max_size=60)
outputs = st.one_of(
    st.builds(
        lambda a, b, n: Rating(SCHEMA_VERSION, n, a, b, 1.0, None, 1, None),
        names,
        names,
        st.integers(0, 2**62),
    ),
    st.builds(
        lambda a, b: Forecast(SCHEMA_VERSION, 0, a, b, "t", a, b, "live", None, 0.5, 0.0, 0.5, 0.0),
        names,
        names,
    ),
    st.builds(
        lambda a, b: Alert(SCHEMA_VERSION, 0, a, b, "t", "id", "rule", "raised", a * 200), names, names
    ),
    st.builds(lambda a: rejection(0, None, a, None, a.encode()), names),
)


def built_by_aiokafka(some):
    builder = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, 0, 1 << 30)
    for number, output in enumerate(some):
        key = encode([output.league, output.team if isinstance(output, Rating) else output.match_id])
        builder.append(number, 0, key, encode(output), [])
    return bytes(builder.build()[BATCH_HEADER_BYTES:])


@given(st.lists(outputs, max_size=12), st.sampled_from([1, 30]), st.sampled_from([1, 700, 1_000_000]))
def test_records_are_the_same_byte_for_byte(some, repeats, limit):
    some *= repeats
    lines = Lines(encode_lines(some))
    for kind in ("rating", "forecast", "alert", "rejected"):
        left = [output for output in some if output.__struct_config__.tag == kind]
        assert lines.texts(kind) == list(map(encode, left))
        if kind != "rejected":
            for number, data in lines.records(kind, limit):
                assert data == built_by_aiokafka(left[:number])
                assert number == 1 or len(data) <= limit
                left = left[number:]
            assert not left
