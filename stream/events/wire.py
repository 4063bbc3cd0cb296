"""Input events as producers write them. The bounds here also become the JSON Schema."""

from typing import Annotated, Final, TypeAlias

from msgspec import Meta, Struct, field

from stream.events import limits
from stream.events.inputs import Match, Status

NATIVE: Final = "skillstream"
"""An event with this field is already in our own form, so history can share a topic with a vendor's feed."""

Name: TypeAlias = Annotated[str, Meta(min_length=1, max_length=limits.MAX_ID_LENGTH)]
Id: TypeAlias = Name | Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Weight: TypeAlias = Annotated[float, Meta(gt=0, le=limits.MAX_WEIGHT)]
_SIDE_SIZE = Meta(min_length=1, max_length=limits.MAX_SIDE_SIZE)
WireSide: TypeAlias = Id | Annotated[list[Id], _SIDE_SIZE] | Annotated[dict[Name, Weight], _SIDE_SIZE]
WholeScore: TypeAlias = Annotated[int, Meta(ge=0, le=limits.MAX_SCORE)]
Score: TypeAlias = WholeScore | Annotated[float, Meta(ge=0, le=limits.MAX_SCORE)]
Revision: TypeAlias = Annotated[int, Meta(ge=0, le=limits.MAX_REVISION)]
Period: TypeAlias = Annotated[int, Meta(ge=1, le=limits.MAX_PERIOD)]
Clock: TypeAlias = Annotated[float, Meta(ge=0, le=limits.MAX_CLOCK_SECONDS)]
RedCards: TypeAlias = Annotated[int, Meta(ge=0, le=limits.MAX_RED_CARDS)]
GivenRating: TypeAlias = Annotated[float, Meta(ge=-limits.MAX_RATING, le=limits.MAX_RATING)]
Odds: TypeAlias = Annotated[float, Meta(ge=1, le=limits.MAX_ODDS)]


class MatchEvent(Struct, gc=False, omit_defaults=True):
    """A snapshot of one whole match, with absolute scores. Other fields are context for models."""

    match_id: Id
    time: str | float
    home: WireSide
    away: WireSide
    league: Id | None = None
    status: str | None = None
    revision: Revision | None = None
    home_score: Score | None = None
    away_score: Score | None = None
    winner: str | None = None
    finish: str | None = None
    neutral: bool | None = None
    season: Id | None = None
    period: Period | None = None
    clock: Clock | None = None
    home_red: RedCards | None = None
    away_red: RedCards | None = None
    home_rating: GivenRating | None = None
    away_rating: GivenRating | None = None
    odds_home: Odds | None = None
    odds_draw: Odds | None = None
    odds_away: Odds | None = None


class TidyEvent(Match, array_like=False, tag=False, forbid_unknown_fields=True):
    """A `MatchEvent` with no context, and every field spelled as a `Match` has it. It needs no copying."""

    league: Name
    match_id: Name
    time: str | float  # type: ignore[assignment]
    home: Name
    away: Name
    status: Status | None = None  # type: ignore[assignment]
    revision: Revision | None = None
    home_score: WholeScore | None = None
    away_score: WholeScore | None = None
    season: Name | None = None
    period: Period | None = None
    clock: Clock | None = None
    home_red: RedCards = 0
    away_red: RedCards = 0
    home_rating: GivenRating | None = None
    away_rating: GivenRating | None = None
    odds_home: Odds | None = None
    odds_draw: Odds | None = None
    odds_away: Odds | None = None
    context: int | None = field(default=None, name=NATIVE)  # type: ignore[assignment]
    """There is none, so its place takes the mark that `publish` puts on events."""


class MergeEvent(Struct, tag="merge", gc=False, omit_defaults=True):
    """Says that `team` is another id for `into`. Ratings become as if they had always been one."""

    team: Id
    into: Id
    league: Id | None = None
