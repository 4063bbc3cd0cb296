"""Every kind of table as one thing: a header, and cells of text that know their line."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Final

import polars as pl

from stream.files import columns, limits
from stream.files.opening import OpenFile, check_encoding, check_expansion
from stream.files.source import FileError, Source

LINE: Final = "#line"
OVERFLOW: Final = "#overflow"

_SEPARATORS: Final = ",;\t|"
_ENCODINGS: Final = ["utf_8", "utf_16", "cp1252"]
_HEAD_BYTES: Final = 1 << 17
_SPARE_COLUMNS: Final = 2
_ROWS_AT_ONCE: Final = 20_000


@dataclass(frozen=True)
class Grid:
    name: str
    header: list[str]
    cells: pl.DataFrame
    """A column for each heading, in order; then LINE, and OVERFLOW where rows can outgrow the header."""
    separator: str | None = None


def check_shape(name: str, height: int, width: int, size: int | None = None) -> None:
    if width > limits.MAX_COLUMNS:
        raise FileError(f"{name} has {width:,} columns; the limit is {limits.MAX_COLUMNS:,}")
    if height * width > limits.MAX_CELLS:
        raise FileError(f"{name} has {height * width:,} cells; the limit is {limits.MAX_CELLS:,}")
    if size is not None and height * width > limits.FREE_CELLS + limits.MAX_CELLS_PER_BYTE * size:
        raise FileError(
            f"{name} spreads over {height:,} rows and {width:,} columns that are nearly all empty"
        )


def header_rank(row: Sequence[str], source: Source) -> tuple[int, int]:
    """Lower for a row that is more like the header. Of those that lack nothing, the first should win."""
    lacking = len(columns.missing(row, source))
    return lacking, -sum(map(bool, row)) if lacking else 0


def read_delimited(file: OpenFile, source: Source) -> Grid:
    text = _as_utf8(file, source)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    header_line, separator, header = min(
        _first_rows(text[:_HEAD_BYTES].decode(errors="ignore")),
        key=lambda row: (header_rank(row[2], source), row[0]),
        default=(1, ",", []),
    )
    columns.name_columns(file.name, header, source)  # Fails now, before a large file is parsed
    named = max((index + 1 for index, name in enumerate(header) if name), default=1)
    width = min(len(header), named + _SPARE_COLUMNS)
    check_shape(file.name, text.count(b"\n"), width, len(text))

    split = _split_plain if _is_plain(text, separator) else _split_with_care
    try:
        cells = split(text, separator, header_line, width + _SPARE_COLUMNS)
    except csv.Error as error:
        raise FileError(f"{file.name} {error}") from None
    spare = cells.columns[width : width + _SPARE_COLUMNS]
    overflow = pl.any_horizontal(pl.col(spare).str.strip_chars() != "") & (width == len(header))
    return Grid(
        file.name, header[:width], cells.with_columns(overflow.alias(OVERFLOW)).drop(spare), separator
    )


def _as_utf8(file: OpenFile, source: Source) -> bytes:
    from charset_normalizer import from_bytes

    encodings = [check_encoding(source.encoding)] if source.encoding else _ENCODINGS
    text = from_bytes(file.read(), cp_isolation=encodings, threshold=1, preemptive_behaviour=False).best()
    if text is None or "\0" in str(text)[:8]:
        raise FileError(f"{file.name} is not text in {' or '.join(encodings)}; name its --encoding")
    return str(text).encode()


def _first_rows(head: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each of the first rows, split by each separator, with the line on which it ends."""
    for separator in _SEPARATORS:
        rows = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        for row in islice(filter(any, rows), limits.MAX_TITLE_ROWS + 1):
            yield rows.line_num, separator, [cell.strip() for cell in row]


def _is_plain(text: bytes, separator: str) -> bool:
    """Whether each line is one row, and any quotes enclose whole cells."""
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)'
    whole = rf"^(?:{cell}[\n{separator}])*{cell}$"
    return b'"' not in text or pl.Series([text]).cast(pl.String).str.contains(whole).item()


def _split_plain(text: bytes, separator: str, header_line: int, width: int) -> pl.DataFrame:
    cells = pl.read_csv(
        text,
        has_header=False,
        skip_lines=header_line,
        separator=separator,
        schema=dict.fromkeys(map(str, range(width)), pl.String),
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    )
    return _numbered(cells, header_line + 1)


def _split_with_care(text: bytes, separator: str, header_line: int, width: int) -> pl.DataFrame:
    """Slower than polars, but it allows a quote within a name and can say where a quote is left open."""
    lines = islice(io.TextIOWrapper(io.BytesIO(text), encoding="utf-8"), header_line, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

    def rows() -> Iterator[list[Any]]:
        line = header_line + 1
        try:
            for row in reader:
                yield [*row[:width], *[None] * (width - len(row)), line]
                line = header_line + reader.line_num + 1
        except csv.Error as error:
            raise csv.Error(f"line {line}: a quoted cell does not end as it should ({error})") from None

    schema = pl.Schema({**dict.fromkeys(map(str, range(width)), pl.String), LINE: pl.Int64})
    parts, remaining = [schema.to_frame()], rows()
    while part := list(islice(remaining, _ROWS_AT_ONCE)):
        parts.append(pl.DataFrame(list(zip(*part, strict=True)), schema, orient="col"))
    return pl.concat(parts)


def _numbered(cells: pl.DataFrame, first_line: int) -> pl.DataFrame:
    return cells.with_columns((pl.int_range(pl.len()) + first_line).alias(LINE))


def from_columns(name: str, header: Iterable[object], data: Iterable[pl.Series], first_line: int = 1) -> Grid:
    cells = pl.DataFrame([_as_text(column).alias(str(index)) for index, column in enumerate(data)])
    return Grid(name, [str(heading).strip() for heading in header], _numbered(cells, first_line))


def read_parquet(name: str, data: bytes) -> Grid:
    scan = pl.scan_parquet(io.BytesIO(data))
    height, width = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
    check_shape(name, height, width)
    check_expansion(name, len(data), height * width)
    return from_frame(name, scan.collect())


def from_frame(name: str, frame: Any) -> Grid:
    """From polars or pandas."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = frame.lazy().collect()
        return from_columns(name, frame.columns, frame.get_columns())
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return from_columns(name, frame.columns, (_from_pandas(column) for _, column in frame.items()))


def _from_pandas(column: Any) -> pl.Series:
    """Without pyarrow, which polars' own conversion needs for text."""
    values = column.to_numpy()
    if values.dtype.kind in "biufM":
        return pl.Series(values.astype("datetime64[us]") if values.dtype.kind == "M" else values)
    return _from_objects(column.to_numpy(dtype=object, na_value=None))


def _from_objects(values: Iterable[object]) -> pl.Series:
    def text(value: Any) -> str | None:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, dict):  # Parquet gives every row the players of all rows, with nulls
            return json.dumps(
                {str(key): item for key, item in value.items() if item is not None}, default=str
            )
        if isinstance(value, list | tuple):
            return json.dumps(value, default=str)
        return None if value is None else str(value)

    return pl.Series([text(value) for value in values], dtype=pl.String)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        return _from_objects(column.to_list())
    if column.dtype.is_float():
        column = column.fill_nan(None)
    return column.cast(pl.String, strict=False)
