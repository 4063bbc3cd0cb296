"""Quix Streams, exactly once, with its RocksDB state and changelog, committing every second."""

from quixstreams import Application, State, message_context
from quixstreams.models.serializers import Serializer

from benchmarks.peers.plain_elo import (
    DIRECTORY,
    FORECASTS,
    KAFKA,
    MATCHES,
    PREFIX,
    RATINGS,
    Message,
    decode,
    rate,
)

app = Application(
    KAFKA,
    consumer_group=PREFIX,
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    commit_interval=1.0,
    state_dir=DIRECTORY,
    consumer_extra_config={"fetch.queue.backoff.ms": 10},
    loglevel="WARNING",
)


class Value(Serializer):
    def __call__(self, message: Message, ctx: object) -> bytes:
        return message[2]


topics = {name: app.topic(name, value_serializer=Value()) for name in (FORECASTS, RATINGS)}


def step(value: bytes, state: State) -> list[Message]:
    return rate(decode(value), message_context().offset, state.get, state.set)


frame = app.dataframe(app.topic(MATCHES, value_deserializer="bytes"))
frame = frame.apply(step, stateful=True, expand=True)
frame.to_topic(lambda message, *_: topics[message[0]], key=lambda message: message[1])

if __name__ == "__main__":
    app.run()
