"""Names of topics, and the settings that they are created with."""

import re
from dataclasses import dataclass
from typing import Final

from stream.events.errors import SkillstreamError

MAX_NAME_LENGTH: Final = 100
_NAME: Final = re.compile(rf"[A-Za-z0-9._-]{{1,{MAX_NAME_LENGTH}}}")

_COMPACTED: Final = {"cleanup.policy": "compact"}
_WEEK_OF_HISTORY: Final = _COMPACTED | {"min.compaction.lag.ms": str(7 * 86_400_000)}
CONFIGS: Final = {
    # The log is what everything else is rebuilt from.
    "matches": {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"},
    "forecasts": _WEEK_OF_HISTORY,
    "ratings": _WEEK_OF_HISTORY,
    "alerts": {"cleanup.policy": "delete"},
    # A rejection repeats its record, so it can be larger than the largest input.
    "rejected": {"cleanup.policy": "delete", "retention.ms": "-1", "max.message.bytes": str(2 << 20)},
    "progress": _COMPACTED | {"segment.bytes": str(64 << 20)},
    "control": _COMPACTED,
    "imports": _COMPACTED,
}
SINGLE_PARTITION: Final = ("control", "imports")
_SHARED_WITH_SHADOWS: Final = ("matches", "imports")


@dataclass(frozen=True)
class TopicSettings:
    partitions: int = 6
    replicas: int | None = None
    """Three by default, or as many brokers as there are."""


class _Topic:
    def __set_name__(self, owner: type, kind: str) -> None:
        self._kind = kind

    def __get__(self, topics: "Topics", owner: type) -> str:
        return topics.name(self._kind)


@dataclass(frozen=True)
class Topics:
    """A shadow reads the same input as the live service, and writes under a prefix of its own."""

    prefix: str
    shadow: str | None = None

    matches = _Topic()
    forecasts = _Topic()
    ratings = _Topic()
    alerts = _Topic()
    rejected = _Topic()
    progress = _Topic()
    control = _Topic()
    imports = _Topic()

    def __post_init__(self) -> None:
        for what, name in (("prefix", self.prefix), ("shadow's name", self.shadow)):
            if name is not None and not _NAME.fullmatch(name):
                raise SkillstreamError(
                    f"the {what} {name[:MAX_NAME_LENGTH]!r} must be 1 to {MAX_NAME_LENGTH} "
                    "ASCII letters, digits, dots, hyphens or underscores"
                )

    @property
    def own_prefix(self) -> str:
        """Starts the output topics and the Redis keys."""
        return self.prefix if self.shadow is None else f"{self.prefix}.shadow-{self.shadow}"

    @property
    def group(self) -> str:
        return f"{self.own_prefix}.workers"

    def name(self, kind: str) -> str:
        return f"{self.prefix if kind in _SHARED_WITH_SHADOWS else self.own_prefix}.{kind}"
