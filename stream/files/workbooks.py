"""Excel workbooks: a grid for each visible sheet that holds matches."""

import io
import re
import zipfile
from typing import Final

import fastexcel

from stream.files import columns, limits
from stream.files.grids import Grid, check_shape, from_columns, header_rank
from stream.files.opening import check_expansion, check_unpacked_size
from stream.files.source import FileError, Source

_CELL_WITH_ERROR: Final = re.compile(rb'c r="(\w{2,12})"[^<>]{0,200} t="e"')


def read_workbook(name: str, data: bytes, source: Source) -> list[Grid]:
    _inspect(name, data, source)
    grids = _read_sheets(name, fastexcel.read_excel(data), source)
    if not grids:
        raise FileError(f"{name} is empty")

    tables = [grid for grid in grids if not columns.missing(grid.header, source)]
    if not tables:
        return [min(grids, key=lambda grid: header_rank(grid.header, source))]  # To say what it lacks
    for grid in grids:
        if lacking := columns.missing(grid.header, source):
            source.warn(f"{grid.name} is left out: it has no column for {' or '.join(lacking)}")
    return tables


def _inspect(name: str, data: bytes, source: Source) -> None:
    archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked = sum(part.file_size for part in archive.infolist())
    check_expansion(name, len(data), unpacked)
    check_unpacked_size(name, unpacked)
    for part in archive.infolist():
        if b' t="e"' in (content := archive.read(part)) and (errors := _CELL_WITH_ERROR.findall(content)):
            some = b", ".join(errors[:5]).decode()
            source.warn(f"{name}: cells that show an error such as #REF! are read as empty ({some})")


def _read_sheets(name: str, workbook: fastexcel.ExcelReader, source: Source) -> list[Grid]:
    if source.sheet and source.sheet not in workbook.sheet_names:
        raise FileError(f"{name} has no sheet {source.sheet!r}; it has {', '.join(workbook.sheet_names)}")
    grids = []
    for title in [source.sheet] if source.sheet else workbook.sheet_names:
        sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet.height and sheet.width and (source.sheet or sheet.visible == "visible"):
            check_shape(f"{name} [{title}]", sheet.height, sheet.width)
            cells = sheet.to_polars()
            first = [
                [cell.strip() for cell in row]
                for row in cells.head(limits.MAX_TITLE_ROWS + 1).fill_null("").rows()
            ]
            header = min(first, key=lambda row: header_rank(row, source))
            line = first.index(header) + 1
            grids.append(from_columns(f"{name} [{title}]", header, cells[line:].get_columns(), line + 1))
    return grids
