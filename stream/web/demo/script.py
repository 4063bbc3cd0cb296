"""What the demo sends, and when."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, Final, NamedTuple

import msgspec

from stream.analysis import simulated
from stream.events.decoding import EventDecoder
from stream.events.errors import BadEvent
from stream.events.inputs import Event, Match, Record
from stream.events.outputs import encode
from stream.events.wire import NATIVE
from stream.models.config import Config
from stream.service.batches import Pair

Send = Callable[[Sequence[Pair]], Awaitable[object]]

LEAGUE: Final = "Simulated League"
LONGEST_WAIT: Final = 1.5
"""In real seconds, so that the days between rounds pass quickly."""

_AT_ONCE: Final = 200  # events, between which the server gets its turn
_PLAYED_RESULTS: Final = 500
_FIXTURES_AHEAD: Final = 20
# A file does not say when each event was sent, so it is paced by these, in match seconds.
_WAITS: Final = {"live": 10.0, "finished": 120.0}
_RESULT_FIELDS: Final = ("home_score", "away_score", "winner", "finish", "period", "clock", "revision")


class Cue(NamedTuple):
    wait: float
    """Match seconds since the cue before."""
    record: Pair


class Script(NamedTuple):
    opening: list[Cue]
    """Sent at once, to give the ratings a past."""
    cues: list[Cue]


def simulated_script(seed: int, teams: int, first_revision: int = 0) -> Script:
    season = simulated.season(league=LEAGUE, teams=teams, seed=seed)

    def cue(wait: float, event: simulated.Fields) -> Cue:
        event = event | {"revision": first_revision + event["revision"], NATIVE: 1}
        return Cue(wait, (LEAGUE.encode(), encode(event)))

    moments = pairwise([season.play[0], *season.play])
    return Script(
        [cue(0, event) for event in (*season.history, *season.fixtures)],
        [cue(moment.at - before.at, moment.event) for before, moment in moments],
    )


def file_script(records: Sequence[Record], config: Config) -> Script:
    """Plays from the first live snapshot or, given only results, the last few hundred with fixtures ahead."""
    decoder = EventDecoder(config.context_fields)

    def read(record: Record) -> Event | None:
        try:
            if config.mapping:
                return decoder.convert(config.mapping.translate(record.value), record.key)
            return decoder.decode(record.value, record.key)
        except BadEvent:
            return None  # It is still sent, to be rejected with its reason

    def fixture(record: Record) -> Cue:
        value = record.value or b""
        fields: dict[str, Any] = (
            config.mapping.translate(value) if config.mapping else msgspec.json.decode(value)
        )
        setup = {name: field for name, field in fields.items() if name not in _RESULT_FIELDS}
        return Cue(0, (record.key, encode(setup | {"status": "scheduled", NATIVE: 1})))

    statuses = [event.status if isinstance(event, Match) else "" for event in map(read, records)]
    cues = [Cue(_WAITS.get(status, 0), (r.key, r.value)) for status, r in zip(statuses, records, strict=True)]
    if "live" in statuses:
        start = statuses.index("live")
        return Script(cues[:start], cues[start:])

    played = [index for index, status in enumerate(statuses) if status == "finished"][-_PLAYED_RESULTS:]
    start = played[0] if played else 0
    announced: dict[int, list[Cue]] = {}
    for number, index in enumerate(played):
        announced.setdefault(played[max(0, number - _FIXTURES_AHEAD)], []).append(fixture(records[index]))
    rest = [cue for index in range(start, len(cues)) for cue in (*announced.get(index, ()), cues[index])]
    return Script(cues[:start], rest)


async def play(cues: Iterable[Cue], send: Send, speed: float = 0) -> None:
    """Sends `speed` match seconds' worth every second or, at 0, as fast as they are taken."""
    due = time.monotonic()
    batch: list[Pair] = []
    for wait, record in cues:
        if speed:
            # After a pause, such as a laptop's sleep, carry on rather than rush to catch up.
            due = max(due, time.monotonic() - LONGEST_WAIT) + min(wait / speed, LONGEST_WAIT)
        if len(batch) >= _AT_ONCE or due > time.monotonic():
            await send(batch)
            await asyncio.sleep(due - time.monotonic())
            batch = []
        batch.append(record)
    await send(batch)
