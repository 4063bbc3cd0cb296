"""The base of every section of a configuration, and the kinds of number that sections share."""

from typing import Annotated, Final, TypeAlias

from msgspec import Meta, Struct

LARGEST: Final = 1e6

Number: TypeAlias = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Positive: TypeAlias = Annotated[float, Meta(ge=1 / LARGEST, le=LARGEST)]
NonNegative: TypeAlias = Annotated[float, Meta(ge=0, le=LARGEST)]
Fraction: TypeAlias = Annotated[float, Meta(ge=0, le=1)]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table in a TOML file. An unknown key is a mistake."""
