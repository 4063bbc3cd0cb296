"""Models as a configuration declares them."""

from typing import Annotated, Literal, NamedTuple, TypeAlias

from msgspec import Meta

from stream.events.wire import NATIVE, MatchEvent
from stream.models.kernels import Kernel
from stream.models.section import Fraction, NonNegative, Number, Positive, Section
from stream.models.sport import Sport, check_sport, format_fields
from stream.numerics.layout import MAX_PLACES
from stream.numerics.stakes import MOST_TEAMS

Label: TypeAlias = str | int | bool
Feature: TypeAlias = Literal[
    "always", "home", "experience", "debut", "absence", "short_rest", "injury", "stakes"
]
Place: TypeAlias = Annotated[int, Meta(gt=-MOST_TEAMS, lt=MOST_TEAMS)]


class ContextColumn(NamedTuple):
    """A number taken from an event: 1 if `field` is among `labels`, or with no labels the field itself."""

    field: str
    labels: frozenset[str]


def label(value: Label | float) -> str:
    """One spelling for "Clay" and "clay", for 5, 5.0 and "5", and for true and "TRUE"."""
    text = str(float(value) if isinstance(value, bool) else value).strip().casefold().removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text, text)


def _column(field: str, labels: tuple[Label, ...]) -> ContextColumn:
    if field in (*MatchEvent.__struct_fields__, NATIVE):
        raise ValueError(f"`field` must name extra context, and {field!r} is one of the event's own fields")
    return ContextColumn(field, frozenset(map(label, labels)))


class Term(Section, frozen=True):
    """One Gaussian process for each team, pair or league, and how it enters a match."""

    name: str
    kernels: Annotated[tuple[Kernel, ...], Meta(min_length=1)]
    per: Literal["team", "league", "pair"] = "team"
    affects: Literal["gap", "pace"] = "gap"
    mean: Number = 0.0
    feature: Feature = "always"
    days: Positive = 1.0
    """The longest rest that is short, or the unit of absence."""
    places: Annotated[tuple[Place, ...], Meta(max_length=MAX_PLACES)] = ()
    """For `stakes`: 4 is finishing in the top four, and -3 escaping the bottom three."""
    field: str | None = None
    """Multiplies the term by this field of the event, or switches it on by `values` or `each`."""
    values: tuple[Label, ...] = ()
    each: tuple[Label, ...] = ()
    """A separate process for each of these values."""

    def __post_init__(self) -> None:
        if (self.values or self.each) and self.field is None:
            raise ValueError("`values` and `each` need a `field`")
        if self.values and self.each:
            raise ValueError("give `values` or `each`, not both")
        if self.per == "pair" and self.feature != "always":
            raise ValueError("a term for each pair takes no `feature`")
        if (self.feature == "stakes") != bool(self.places) or 0 in self.places:
            raise ValueError('feature = "stakes" and `places`, such as [1, -3], go together')
        _ = self.columns

    @property
    def columns(self) -> list[ContextColumn | None]:
        """What multiplies each of the term's processes."""
        if self.field is None:
            return [None]
        return [_column(self.field, (value,)) for value in self.each] or [_column(self.field, self.values)]

    @property
    def is_skill(self) -> bool:
        """Whether it counts towards the published rating."""
        return (self.per, self.affects, self.feature, self.field) == ("team", "gap", "always", None)


class Occasion(Section, frozen=True):
    """Matches whose `field` is among `values` have sharper forecasts, or teach less."""

    field: str
    values: Annotated[tuple[Label, ...], Meta(min_length=1)]
    sharpness: Positive = 1.0
    weight: Fraction = 1.0

    def __post_init__(self) -> None:
        _ = self.column

    @property
    def column(self) -> ContextColumn:
        return _column(self.field, self.values)


class Newcomers(Section, frozen=True):
    """Where new teams start. A spread is the standard deviation of the league's skills."""

    offset: Number = 0.0
    """Spreads from the league's typical skill."""
    prior: Positive | None = None
    """Learns the offset, trusting the configured one as much as this many newcomers."""
    matching: Fraction = 0.0
    """How much of their first opponent's lead over the typical skill they are taken to share."""
    doubt: NonNegative = 0.0
    """Spreads of uncertainty, besides the kernels' own."""
    certainty: Fraction = 0.0
    """The share of the first kernel's variance that newcomers lack, being more alike than teams at large."""
    absent_days: Positive = 200.0
    pull: Fraction = 0.0
    """How far a team moves towards a newcomer's start, after its league played `absent_days` without it."""


class Practice(Section, frozen=True):
    """Playing improves a team: its n-th match adds `gain` / (n + `matches`) to its skill."""

    gain: NonNegative
    matches: NonNegative = 0.0
    ageing: NonNegative = 0.0
    """It has also lost this much for each squared year since its first match."""


class Odds(Section, frozen=True):
    """After a match, `scale` · log(odds_away / odds_home) is an observation of the gap."""

    scale: Positive
    noise: Positive


class _Model(Section, frozen=True, kw_only=True):
    sport: str | Sport | None = None
    """The match format that in-play forecasts follow."""
    initial_rating: Number = 1500.0
    draw_margin: NonNegative = 0.0
    draw_prior: Positive | None = None
    """Learns the draw rate, trusting the configured one as much as this many draws."""
    flukes: Fraction = 0.0
    """The share of wins that either side is as likely to get, such as by a retirement."""
    sharpness: Positive = 1.0
    """Multiplies the log odds of a home win against an away win, or the gap where goals are counted."""
    sharpening: NonNegative = 0.0
    """Learns a factor on the log odds, with this prior standard deviation around 1."""
    memory: Annotated[float, Meta(ge=10, le=1e9)] = 5000.0
    """The matches over which those two, and the typical margin, are learned."""
    occasions: tuple[Occasion, ...] = ()

    def __post_init__(self) -> None:
        check_sport(self.sport)

    @property
    def columns(self) -> list[ContextColumn]:
        return list(dict.fromkeys(occasion.column for occasion in self.occasions))

    @property
    def fields(self) -> set[str]:
        """The extra fields of an event that the model reads."""
        return {column.field for column in self.columns} | format_fields(self.sport)


class Elo(_Model, frozen=True, tag="elo"):
    """Everything is in Elo points."""

    k: NonNegative = 20.0
    home_advantage: Number = 0.0
    home_k: NonNegative = 0.0
    """The step with which each league learns its own home advantage."""
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    margin_of_victory: bool = False
    autocorrelation: NonNegative = 0.0
    reversion: Fraction = 0.0
    revert_to: Number | None = None
    batch: Literal["match", "day", "week", "month", "season"] = "match"
    spread: Positive | None = None
    """Elo points for one point of expected margin; learned if left out."""


class Filter(_Model, frozen=True, tag="filter"):
    """Skill is in units of the noise (probit, logit), the margin (Gaussian) or log goals (the others)."""

    terms: tuple[Term, ...]
    likelihood: Literal["probit", "logit", "gaussian", "poisson", "skellam"] = "probit"
    noise: Positive = 1.0
    forecast_noise: Positive | None = None
    total_noise: Positive | None = None
    margin: Literal["difference", "share", "standardised"] = "difference"
    margin_cap: Positive | None = None
    winner_bonus: NonNegative = 0.0
    surprise_cap: Positive | None = None
    """No result counts as more than this many standard deviations from its forecast."""
    retired_weight: Fraction = 1.0
    draw_inflation: NonNegative = 1.0
    odds: Odds | None = None
    newcomers: Newcomers | None = None
    practice: Practice | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not any(term.is_skill for term in self.terms):
            raise ValueError("`terms` needs a skill: a term for each team, with no feature or field")
        if len({term.name for term in self.terms}) < len(self.terms):
            raise ValueError("two of `terms` have the same `name`")
        if self.total_noise is not None and not self.in_points:
            raise ValueError('`total_noise` needs likelihood = "gaussian" and margin = "difference"')

    @property
    def counts_goals(self) -> bool:
        return self.likelihood in ("poisson", "skellam")

    @property
    def in_points(self) -> bool:
        """Whether the gap is the expected margin."""
        return (self.likelihood, self.margin) == ("gaussian", "difference")

    @property
    def columns(self) -> list[ContextColumn]:
        in_terms = [column for term in self.terms for column in term.columns if column]
        return list(dict.fromkeys(super().columns + in_terms))


ModelSpec: TypeAlias = Elo | Filter
