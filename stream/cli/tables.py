"""Tables for people and JSON for programs."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Final, TypeAlias

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from stream.cli.terminal import printable
from stream.events.outputs import Rating, encode

Cell: TypeAlias = str | int | float | None

_NUMERIC: Final = re.compile(r"[-+−±]?[0-9][0-9,.]*%?( .*)?|[-–]?")


def print_json(value: object) -> None:
    print(encode(value).decode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Cell]], title: str | None = None) -> None:
    """Pads the cells itself: rich's own tables cut long names short, and take a second for 2,000 rows."""
    columns = [_align(column) for column in zip(headers, *([*map(_text, row)] for row in rows), strict=True)]
    header, *lines = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    console = Console(soft_wrap=True)
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(Text(header, style="bold"))
    console.print(Text("  ".join("─" * cell_len(column[0]) for column in columns), style="dim"))
    sys.stdout.writelines(line + "\n" for line in lines)


def _text(cell: Cell) -> str:
    if cell is None:
        return ""
    return f"{cell:.4f}" if isinstance(cell, float) else f"{cell:,}" if isinstance(cell, int) else cell


def _align(column: Sequence[str]) -> list[str]:
    cells = [printable(cell) for cell in column]
    width = max(map(cell_len, cells))
    if all(map(_NUMERIC.fullmatch, cells[1:])):
        return [" " * (width - cell_len(cell)) + cell for cell in cells]
    return [cell + " " * (width - cell_len(cell)) for cell in cells]


def print_ratings(ratings: Iterable[Rating], top: int | None = None) -> None:
    """One table a league, from ratings that come league by league and best first."""
    for index, (league, table) in enumerate(groupby(ratings, key=lambda rating: rating.league)):
        if index:
            print()
        rows = [
            (
                rank,
                rating.team,
                f"{rating.rating:.0f}",
                None if rating.sd is None else f"{rating.sd:.0f}",
                rating.matches,
                rating.time and rating.time[:10],
            )
            for rank, rating in enumerate(list(table)[:top], start=1)
        ]
        print_table(("#", "Team", "Rating", "SD", "Matches", "Last match"), rows, title=league)
