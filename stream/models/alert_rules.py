"""The `[alerts]` section."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from stream.models.section import Fraction, NonNegative, Section

RuleName: TypeAlias = Literal[
    "upset_brewing", "upset", "swing", "favourite_change", "rating_jump", "new_leader"
]


class AlertRules(Section, frozen=True):
    rules: tuple[RuleName, ...] = (
        "upset_brewing",
        "upset",
        "swing",
        "favourite_change",
        "rating_jump",
        "new_leader",
    )
    underdog: Fraction = 0.25
    """A side with at most this chance before the match, and half its opponent's or less."""
    brewing: Fraction = 0.5
    """The live chance at which an underdog's upset is brewing."""
    swing: Fraction = 0.3
    """The change in a side's chance, from one score or sending-off, that is a swing."""
    hysteresis: Fraction = 0.1
    """How far a chance must come back before its alert is retracted."""
    jump: NonNegative = 40.0
    """Elo points gained or lost by one result."""
    lead: NonNegative = 5.0
    """Elo points by which a team must pass the leader."""
    settled_after: Annotated[int, Meta(ge=0)] = 10
    """The matches that a team needs before its rating raises alerts."""
    recent_hours: NonNegative = 24.0
    """An older result is history, and raises nothing, unless its match was followed from before."""
