"""Work that has been decided but not yet computed.

An event is handled in two steps. First its league decides what it means, and queues rows for the engine
and steps for its publisher. On `flush` each engine runs its rows in one call, and the steps build outputs
in event order. A league reads what a publisher or engine writes only straight after a flush, so where a
batch ends never changes an output.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from stream.events.inputs import Match
from stream.events.outputs import Output
from stream.league.engine import Engine

Step: TypeAlias = tuple[Callable[[Match, bool, int, bool], None], Match, bool, int, bool]
"""A publisher's method, and its arguments: the match, whether followed, the offset, and whether watched."""


@dataclass(slots=True)
class Counts:
    """Running totals since the process began, for metrics."""

    events: int = 0
    results: int = 0
    duplicates: int = 0
    stale: int = 0
    late: int = 0
    corrections: int = 0
    rejected: int = 0
    scored: int = 0
    log_loss: float = 0.0
    """Summed over the `scored` results."""


class Batch:
    def __init__(self) -> None:
        self.engines: list[Engine] = []
        self.steps: list[Step] = []
        self.outputs: list[Output] = []
        self.counts = Counts()

    def flush(self) -> None:
        for engine in self.engines:
            if engine.queue:
                engine.run_queue()
        for publish, match, followed, offset, watched in self.steps:
            publish(match, followed, offset, watched)
        self.steps.clear()

    def take(self) -> list[Output]:
        self.flush()
        outputs = self.outputs.copy()
        self.outputs.clear()
        return outputs
