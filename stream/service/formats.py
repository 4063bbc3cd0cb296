"""Everything that the service stores is versioned JSON, so that a newer format is never misread."""

from typing import Final, TypeVar

import msgspec

from stream.events.errors import SkillstreamError

FORMAT: Final = 1

T = TypeVar("T")


class NewerFormat(SkillstreamError):
    """Stored by a later release."""


class _Versioned(msgspec.Struct):
    format: int


def decode(raw: bytes | str | None, kind: type[T], place: str) -> T | None:
    """None if `raw` is missing or is something else."""
    if raw is None:
        return None
    try:
        version = msgspec.json.decode(raw, type=_Versioned).format
        if version > FORMAT:
            raise NewerFormat(
                f"{place} is in format {version}, and this release reads up to format {FORMAT}; "
                "upgrade skillstream"
            )
        return msgspec.json.decode(raw, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
