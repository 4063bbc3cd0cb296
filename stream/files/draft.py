"""One table on its way from cells of text to typed rows."""

from dataclasses import dataclass
from typing import Final

import polars as pl

from stream.files import columns
from stream.files.grids import LINE, OVERFLOW, Grid
from stream.files.source import Complaints, DateOrder, Source, origin

FILE: Final = "#file"
PROBLEM: Final = "#problem"
HAS_PLAYER_IDS: Final = "#has_player_ids"

BLANKS: Final = ["na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "?", "-", "–", "—"]
_PADDING: Final = " \0\t\n\xa0\ufeff\u200b\u2009\u202f\u3000"


@dataclass
class Draft:
    name: str
    source: Source
    rows: pl.DataFrame
    """A column for each field that the table has, one for each other heading, then LINE and PROBLEM."""
    headings: dict[str, str]
    """What the file calls each column."""
    separator: str | None
    winner_first: bool = False
    usual_order: DateOrder | None = None
    """The publisher's, for dates that do not show it."""
    one_season: bool = False
    """Whether the publisher gives each season a file."""

    def has(self, *names: str) -> bool:
        return all(name in self.rows.columns for name in names)

    def set(self, **values: pl.Expr | pl.Series) -> None:
        self.rows = self.rows.with_columns(**values)

    def drop(self, *names: str) -> None:
        self.rows = self.rows.drop(names, strict=False)

    def flag(self, bad: pl.Expr | pl.Series, name: str, complaint: str) -> None:
        """Marks rows whose cell in column `name` cannot be read. A row keeps its first problem."""
        if self.rows.select(bad).to_series().any():
            heading = pl.lit(self.headings.get(name, name))
            reason = pl.format("{} '{}' {}", heading, pl.col(name).str.head(40), pl.lit(complaint))
            self.rows = self.rows.with_columns(pl.coalesce(PROBLEM, pl.when(bad).then(reason)))

    def origin_of(self, name: str, value: str) -> str:
        return origin(self.name, self.rows.filter(pl.col(name) == value)[LINE][0])


def start(grid: Grid, source: Source) -> Draft:
    """Names the columns, trims the cells, and leaves out what is plainly not a row of the table."""
    positions = columns.name_columns(grid.name, grid.header, source)
    headings = {name: grid.header[index] for name, index in positions.items()}
    overflow = pl.col(OVERFLOW) if OVERFLOW in grid.cells.columns else pl.lit(False)
    too_long = pl.lit("the row has more cells than the header; does a cell with a separator lack its quotes?")
    rows = grid.cells.select(
        *(_trimmed(grid.cells.to_series(index)).alias(name) for name, index in positions.items()),
        LINE,
        pl.when(overflow).then(too_long).alias(PROBLEM),
    )

    sides = ["home", "away"] if {"home", "away"} <= positions.keys() else ["winner", "loser"]
    filled = pl.sum_horizontal(pl.col(list(positions)).is_not_null())
    repeats_header = pl.all_horizontal(pl.col(name).eq_missing(headings[name]) for name in sides)
    dated = pl.any_horizontal(pl.lit(False), pl.col("^(time|date)$").str.contains(r"^\d"))
    no_sides = pl.all_horizontal(pl.col(sides).is_null())
    is_note = (filled == 1) | (no_sides & ~dated.fill_null(False))
    odd = rows.filter(repeats_header | pl.any_horizontal(pl.col(sides).is_null()))
    odd = odd.filter(repeats_header | is_note)
    with Complaints(source) as complaints:
        for line, *cells in odd.filter(~repeats_header, filled > 0).select(LINE, *positions).iter_rows():
            complaints.add(grid.name, line, f"not a match: {' '.join(filter(None, cells))[:60]!r}")
    if odd.height:
        rows = rows.filter(~pl.col(LINE).is_in(odd[LINE].implode()))
    return Draft(grid.name, source, rows, headings, grid.separator)


def _trimmed(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars(_PADDING)
    return cells.replace("", None) if cells.str.len_bytes().min() == 0 else cells


def unless_blank(name: str) -> pl.Expr:
    """The column, with the words that programs and people write for "nothing" as null."""
    return pl.when(~pl.col(name).str.to_lowercase().is_in(BLANKS)).then(pl.col(name))
