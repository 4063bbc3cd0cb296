"""Checked, normalised input events. `decoding` makes them from bytes."""

from typing import Final, Literal, Protocol, TypeAlias

from msgspec import Struct

DEFAULT_LEAGUE: Final = "default"

Status: TypeAlias = Literal["scheduled", "live", "finished", "postponed", "cancelled", "abandoned", "void"]
Winner: TypeAlias = Literal["home", "away", "draw"]
Finish: TypeAlias = Literal["regular", "extra_time", "shootout", "retired", "walkover", "awarded"]
Side: TypeAlias = str | dict[str, float]
"""One team, or several players with their weights."""
Context: TypeAlias = dict[str, str | float]

UNRATED_FINISHES: Final = frozenset({"walkover", "awarded"})


class Match(Struct, array_like=True, tag="match", gc=False):
    """A snapshot of one whole match. It is stored as an array, so new fields go last, with defaults."""

    league: str
    match_id: str
    time: float
    home: Side
    away: Side
    status: Status
    revision: int | None = None
    home_score: int | float | None = None
    away_score: int | float | None = None
    winner: Winner | None = None
    """Set on every finished match, from the score where the event did not say."""
    finish: Finish = "regular"
    neutral: bool = False
    season: str | None = None
    period: int | None = None
    clock: float | None = None
    home_red: int = 0
    away_red: int = 0
    home_rating: float | None = None
    away_rating: float | None = None
    odds_home: float | None = None
    odds_draw: float | None = None
    odds_away: float | None = None
    context: Context | None = None
    """The other fields that some model in the configuration names."""

    @property
    def rated(self) -> bool:
        return self.status == "finished" and self.finish not in UNRATED_FINISHES

    @property
    def teams(self) -> tuple[str, ...]:
        home, away = self.home, self.away
        return (home, away) if type(home) is str and type(away) is str else (*members(home), *members(away))


class Merge(Struct, array_like=True, tag="merge", gc=False):
    """Says that `team` is another id for `into`, and always was."""

    league: str
    team: str
    into: str


Event: TypeAlias = Match | Merge


def members(side: Side) -> dict[str, float]:
    return {side: 1.0} if isinstance(side, str) else side


class Record(Protocol):
    """What the state machine needs of a Kafka record."""

    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int:
        """Epoch milliseconds."""

    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...


class LogRecord(Struct, gc=False):
    """A record that did not come from Kafka."""

    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
