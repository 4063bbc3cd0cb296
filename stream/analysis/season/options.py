"""What a simulation can be told, and its limits."""

from typing import Annotated, Final, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from stream.events.errors import SkillstreamError
from stream.models.section import NonNegative, Number
from stream.models.sport import Count, TieBreak

MAX_SEASONS: Final = 10_000_000
MAX_TEAMS: Final = 1_000
MAX_MATCHES: Final = 50_000

Places: TypeAlias = Annotated[int, Meta(ge=0, le=MAX_TEAMS)]


class Simulation(Struct, frozen=True, kw_only=True):
    seasons: Annotated[int, Meta(ge=1, le=MAX_SEASONS)] = 10_000
    seed: Annotated[int, Meta(ge=0)] = 0


class SeasonOptions(Simulation, frozen=True, kw_only=True):
    """What is None follows from the matches and the sport."""

    top: Places = 4
    relegated: Places | None = None
    season: str | None = None
    """The label of the season to play out."""
    since: float | None = None
    """When it began, in epoch seconds."""
    meetings: Count | None = None
    """Adds fixtures until each pair meets this often; 0 adds none."""
    points: tuple[NonNegative, NonNegative, NonNegative] | None = None
    """For a win, a draw and a loss."""
    tie_breaks: tuple[TieBreak, ...] | None = None
    adjustments: dict[str, Number] = field(default_factory=dict)
    """Points added to a team's, such as bonuses, or deductions as negative numbers."""


Options = TypeVar("Options", bound=Simulation)


def checked(options: Options) -> Options:
    try:
        return msgspec.convert(msgspec.structs.asdict(options), type(options), strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")
        raise SkillstreamError(f"{path.strip('`$.')}: {problem.replace('`', '').lower()}") from None
