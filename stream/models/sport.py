"""A sport's format, which in-play forecasts and season tables follow."""

import math
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Final, Literal, TypeAlias

import msgspec
from msgspec import Meta

from stream.models.section import NonNegative, Positive, Section

TieBreak: TypeAlias = Literal["difference", "scored", "wins", "head_to_head"]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=50)]
Target: TypeAlias = Annotated[int, Meta(ge=1, le=50)]
Effect: TypeAlias = Annotated[float, Meta(ge=-2, le=2)]
Chance: TypeAlias = Annotated[float, Meta(ge=0.01, le=0.99)]

MOST_SETS: Final = 49
STANDING_FIELDS: Final = frozenset({"sport", "knockout", "head_start", "best_of"})
"""The extra fields of an event that hold for the whole match."""
TIMED_FIELDS: Final = frozenset(
    {"knockout", "head_start", "progress", "home_shootout", "away_shootout", "home_kicks", "away_kicks"}
)
_SET_FIELDS: Final = frozenset(
    {"best_of", "server", "home_sets", "away_sets", "home_games", "away_games", "home_points", "away_points"}
)
_ALIASES: Final = {
    "soccer": "football",
    "nba": "basketball",
    "nfl": "american-football",
    "nhl": "ice-hockey",
    "mlb": "baseball",
    "rugby-union": "rugby",
}


class Format(Section, frozen=True, cache_hash=True):
    """Every key of a format. Effects are added to the log of a side's scoring rate."""

    scoring: Literal["goals", "points", "sets"]
    total: Positive
    """Both sides' score in a usual match, until the league's own results show it."""
    spread: NonNegative = 0.0
    """The standard deviation of a whole match's luck, in points; 0 for that of Poisson counts."""
    margin: NonNegative = 0.0
    """The usual winning margin; 0 for what follows from `spread`."""

    periods: Target = 1
    minutes: NonNegative = 0.0
    clock: Literal["within_period", "since_start", "countdown", "none"] = "within_period"
    added_minutes: NonNegative = 0.0
    final_added_minutes: NonNegative = 0.0
    endgame_minutes: NonNegative = 0.0
    """The extra playing time that the closing possessions are worth."""
    late_scoring: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    """How much the scoring rate rises from start to end, as a share of its mean."""
    gap_growth: Annotated[float, Meta(ge=-1, le=1)] = 0.0
    """How much more the gap between the sides tells at the end than at the start, as a share of it."""
    leading: Effect = 0.0
    trailing: Effect = 0.0
    level_caution: Effect = 0.0
    """Taken from both rates at a level score, growing from nothing at the start to this at the end."""
    short_handed: Effect = 0.0
    extra_player: Effect = 0.0

    level: Literal["draw", "overtime", "play_on"] = "draw"
    """A level score after regulation time stands, or gets overtime and then stands, or never stands."""
    knockout: bool = False
    """Whether a match is a knockout when its events do not say."""
    overtime_periods: Count = 1
    overtime_minutes: NonNegative = 0.0
    overtime_pace: Annotated[float, Meta(ge=0.1, le=10)] = 1.0
    sudden_death: bool = False
    kicks: Target = 5
    conversion: Chance = 0.75

    best_of: Annotated[int, Meta(ge=1, le=MOST_SETS)] = 3
    games: Target = 1
    """To win a set, by two clear. In a sport without games, these are its points."""
    deciding_games: Count = 0
    """The same in the last possible set, where that differs."""
    points: Annotated[int, Meta(ge=0, le=25)] = 0
    """To win a game, by two clear."""
    tiebreak: Count = 0
    """The points to win the tie-break, played when both sides have `games`."""
    serve: Chance = 0.5
    form: Annotated[float, Meta(ge=0, le=5)] = 0.0
    """How much the gap varies from day to day, next to the luck of the points."""

    table_points: tuple[NonNegative, NonNegative, NonNegative] = (2.0, 1.0, 0.0)
    overtime_points: tuple[NonNegative, NonNegative] | None = None
    """For a win and a loss in overtime or a shoot-out, where those differ."""
    tie_breaks: tuple[TieBreak, ...] = ("head_to_head", "difference", "scored")
    meetings: Count = 0
    """How often each pair meets in a season, if it is a round robin."""
    relegated: Count = 0

    def __post_init__(self) -> None:
        if self.scoring != "sets" and self.minutes < 0.01:
            raise ValueError("`minutes` must give the length of a period")
        if self.scoring == "points" and self.spread < 0.01:
            raise ValueError('scoring = "points" needs a `spread`')
        if self.best_of % 2 == 0:
            raise ValueError("`best_of` must be odd")
        if self.level != "draw" and not self.overtime_minutes * self.overtime_periods:
            raise ValueError(f'level = "{self.level}" needs `overtime_minutes` and `overtime_periods`')

    @property
    def luck(self) -> float:
        return self.spread if self.spread >= 0.01 else math.sqrt(self.total)

    @property
    def usual_margin(self) -> float:
        return self.margin if self.margin >= 0.01 else 0.9 * self.luck + 0.3


Sport: Any = msgspec.defstruct(
    "Sport",
    [
        ("like", str | None, None),
        *((field.name, field.type | None, None) for field in msgspec.structs.fields(Format)),
    ],
    bases=(Section,),
    module=__name__,
    frozen=True,
)
"""A format as a table declares it: any of the keys, laid over the format that `like` names."""


@cache
def _shipped() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("sports.toml").read_text(encoding="utf-8"))


def shipped_names() -> list[str]:
    return sorted(_shipped())


def sport_name(text: str) -> str | None:
    """The shipped format that `text` means, however it is spelled."""
    name = text.strip().lower().replace("_", "-").replace(" ", "-")
    return name if name in _shipped() else _ALIASES.get(name)


def _keys(sport: str | dict[str, Any]) -> dict[str, Any]:
    if isinstance(sport, dict):
        own = {key: value for key, value in sport.items() if key != "like"}
        return _keys(sport["like"]) | own if "like" in sport else own
    name = sport_name(sport)
    if name is None:
        raise ValueError(f"{sport!r} is unknown; the sports are {', '.join(shipped_names())}")
    return _keys(_shipped()[name])


@lru_cache(maxsize=256)
def format_of(sport: str | Section) -> Format:
    """Raises ValueError, naming the key, for a format that is unknown or cannot be played."""
    try:
        return msgspec.convert(_keys(msgspec.to_builtins(sport)), Format)
    except (ValueError, msgspec.ValidationError) as error:
        problem = str(error).replace("Object missing required field", "without `like`, it needs")
        raise ValueError(f"`sport`: {problem}") from None


def check_sport(sport: str | Section | None) -> None:
    if sport is not None:
        format_of(sport)


def format_fields(sport: str | Section | None) -> frozenset[str]:
    """The extra fields of an event that the format reads. With none named, a match may have any."""
    if sport is None:
        return STANDING_FIELDS | TIMED_FIELDS | _SET_FIELDS
    return _SET_FIELDS if format_of(sport).scoring == "sets" else TIMED_FIELDS
