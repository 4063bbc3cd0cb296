"""Names that differ only as one name does when typed twice."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Final

from stream.files.source import Source

_MOST_WARNINGS: Final = 5


def fold(name: str) -> str:
    """A name without its case, accents, spare spaces or final full stop."""
    if not name.isascii():
        name = "".join(
            char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char)
        )
    return " ".join(name.casefold().split()).removesuffix(".")


def alike(names: Iterable[str]) -> list[list[str]]:
    """The groups of `names` that fold to one, each in the order given."""
    groups = defaultdict(list)
    for name in names:
        groups[fold(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def warn_of_alike(names: Iterable[str], kind: str, source: Source) -> None:
    """For names that stay apart, as ids do: two players may well be "maru" and "Maru"."""
    for first, second, *_ in sorted(map(sorted, alike(names)))[:_MOST_WARNINGS]:
        source.warn(f"{first!r} and {second!r} are spelled differently, so they are two {kind}")
