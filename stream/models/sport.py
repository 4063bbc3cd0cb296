"""A sport's match format, which in-play forecasts follow."""

from stream.models.section import Section


class Sport(Section, frozen=True):
    name: str


def format_fields(sport: str | Sport | None) -> set[str]:
    """The extra fields of an event that the format reads."""
    return set()
