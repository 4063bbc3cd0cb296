"""CSV output that a spreadsheet will not run as formulas."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

from stream.files.source import STANDARD_STREAM, FileError

if TYPE_CHECKING:
    import polars as pl

_FORMULA: Final = re.compile(r"^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NUMBER: Final = re.compile(r"^[+-]?[0-9]+(?:\.[0-9]+)?$")


def as_text(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would calculate."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.match(cell):
        return "'" + cell
    return cell


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_text, header))
    writer.writerows(map(as_text, row) for row in rows)
    return text.getvalue()


def write_csv(frame: "pl.DataFrame", path: Path) -> None:
    import polars as pl

    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA.pattern) & ~text.str.contains(_NUMBER.pattern)
    safe = frame.with_columns(
        pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text).name.keep()
    )
    safe = safe.rename(lambda name: str(as_text(name)))
    if path == STANDARD_STREAM:
        sys.stdout.write(safe.write_csv())
        return
    try:
        with path.open("wb") as file:
            safe.write_csv(file)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from None
