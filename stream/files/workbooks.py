"""Excel workbooks: a grid for each visible sheet that holds matches."""

import io
import re
import zipfile
import zlib
from typing import Final

import fastexcel

from stream.files import columns, limits
from stream.files.grids import Grid, check_shape, from_columns, header_rank
from stream.files.opening import OpenFile, check_expansion, check_unpacked_size
from stream.files.source import FileError, Source

_CELL_WITH_CONTENT: Final = re.compile(rb'c r="([A-Z]{1,9})([0-9]{1,12})"[^<>]{0,200}(?<!/)>')
_CELL_WITH_ERROR: Final = re.compile(rb'c r="(\w{2,12})"[^<>]{0,200} t="e"')
_DAMAGED: Final = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
)


def read_workbook(file: OpenFile, source: Source) -> list[Grid]:
    data = file.read()
    try:
        _inspect(file.name, data, source)
        grids = _read_sheets(file.name, fastexcel.read_excel(data), source)
    except FileError:
        raise
    except _DAMAGED as error:
        cause = str(error).partition("\n")[0]
        raise FileError(f"{file.name} is a zip file, but not a readable xlsx workbook: {cause}") from None
    if not grids:
        raise FileError(f"{file.name} is empty")

    tables = [grid for grid in grids if not columns.missing(grid.header, source)]
    if not tables:
        return [min(grids, key=lambda grid: header_rank(grid.header, source))]  # To say what it lacks
    for grid in grids:
        if lacking := columns.missing(grid.header, source):
            source.warn(f"{grid.name} is left out: it has no column for {' or '.join(lacking)}")
    return tables


def _inspect(name: str, data: bytes, source: Source) -> None:
    """A sheet is loaded as one rectangle, so a single far-off cell could take all the memory there is."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked = sum(part.file_size for part in archive.infolist())
    check_expansion(name, len(data), unpacked)
    check_unpacked_size(name, unpacked)
    for part in archive.infolist():
        content, height, last_column = archive.read(part), 0, b""
        if b' t="e"' in content and (errors := _CELL_WITH_ERROR.findall(content)):
            some = b", ".join(errors[:5]).decode()
            source.warn(f"{name}: cells that show an error such as #REF! are read as empty ({some})")
        for cell in _CELL_WITH_CONTENT.finditer(content):
            height = max(height, int(cell[2]))
            last_column = max(last_column, cell[1].rjust(9, b"@"))
        width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last_column)))
        check_shape(name, height, width, part.file_size)


def _read_sheets(name: str, workbook: fastexcel.ExcelReader, source: Source) -> list[Grid]:
    if source.sheet and source.sheet not in workbook.sheet_names:
        raise FileError(f"{name} has no sheet {source.sheet!r}; it has {', '.join(workbook.sheet_names)}")
    grids = []
    for title in [source.sheet] if source.sheet else workbook.sheet_names:
        sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet.height and sheet.width and (source.sheet or sheet.visible == "visible"):
            cells = sheet.to_polars()
            first = [
                [cell.strip() for cell in row]
                for row in cells.head(limits.MAX_TITLE_ROWS + 1).fill_null("").rows()
            ]
            header = min(first, key=lambda row: header_rank(row, source))
            line = first.index(header) + 1
            grids.append(from_columns(f"{name} [{title}]", header, cells[line:].get_columns(), line + 1))
    return grids
