"""Gives each column its type. A cell that cannot be read marks its row; its sense is judged later."""

import re
from collections.abc import Mapping
from typing import Final

import polars as pl

from stream.events.decoding import FINISHES, STATUSES, WINNERS
from stream.events.times import DAY, to_datetime
from stream.files import dates
from stream.files.draft import BLANKS, Draft, unless_blank
from stream.files.frames import FIELDS, SIDES
from stream.files.source import DecimalMark, FileError
from stream.files.spellings import fold


def _spellings(**meanings: str) -> dict[str, str]:
    return {word: meaning for meaning, words in meanings.items() for word in words.split()}


_TRUTHS: Final = _spellings(
    true="true t yes y 1 1.0 1,0 x wahr vrai verdadero vero waar verdadeiro",
    false="false f no n 0 0.0 0,0 falsch faux falso onwaar",
)
WORDS: Final[dict[str, Mapping[str, str]]] = {
    "status": STATUSES
    | _spellings(finished="ft full_time final completed complete played ended", scheduled="ns not_started"),
    "winner": WINNERS | _spellings(home="h 1 home_win", away="a 2 away_win", draw="d x tie"),
    "finish": FINISHES
    | _spellings(
        extra_time="aet et ot overtime", shootout="pen pens penalties so", retired="ret", walkover="w/o wo"
    ),
    "neutral": _TRUTHS,
}
_NUMBERS: Final = [name for name, kind in FIELDS.items() if kind.is_numeric() and name != "time"]
_THOUSANDS_OR_DECIMALS: Final = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_POINT_NUMBER: Final = r"^[-+]?(\d{1,3}(,\d{3})+(\.\d*)?|\d*\.\d+)$"
_COMMA_NUMBER: Final = r"^[-+]?(\d{1,3}(\.\d{3})+(,\d*)?|\d*,\d+)$"
_GROUPING: Final = r"(\d)[ '’](\d{3})\b"
_SPOILED_ID: Final = r"^(#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)|\d[.,]\d+[Ee]\+\d+)$"
_LONG_ID: Final = r"^\d{10,}$"
_SEASON_LENGTH: Final = 400 * DAY


def give_types(draft: Draft) -> None:
    _read_times(draft)
    _read_numbers(draft)
    for name in filter(draft.has, WORDS):
        draft.set(**{name: _read_words(draft.rows[name], WORDS[name])})
    if draft.has("neutral"):
        draft.flag(~pl.col("neutral").is_in(["true", "false"]), "neutral", "is not true or false")
        draft.set(neutral=pl.col("neutral") == "true")
    if draft.has("season"):
        draft.set(season=unless_blank("season").str.replace(r"^([12])[,.\s](\d{3})$", "$1$2"))
    for name in filter(draft.has, ("league", "match_id", "season", *SIDES)):
        draft.flag(pl.col(name).str.contains(_SPOILED_ID), name, "is an id that a spreadsheet has spoiled")
        draft.set(**{name: _read_ids(draft.rows[name])})
    draft.set(**{name: pl.lit(None, kind) for name, kind in FIELDS.items() if not draft.has(name)})
    if draft.one_season:
        _name_season(draft)


def _read_times(draft: Draft) -> None:
    source = draft.source
    texts = draft.rows["time"].drop_nulls().unique(maintain_order=True)
    order = source.date_order or dates.settle_order(
        texts, lambda text: draft.origin_of("time", text), draft.usual_order
    )
    any_epoch = "date" not in draft.headings.get("time", "").lower()
    seconds = dates.read_times(texts, order, dates.time_zone(source.time_zone), any_epoch)
    times = draft.rows["time"].replace_strict(texts, seconds, default=None, return_dtype=pl.Float64)
    draft.flag(times.is_null(), "time", "is not a date or time, such as 2026-08-15 or 15/08/2026 14:00")
    draft.set(time=times.cast(pl.Float64))


def _name_season(draft: Draft) -> None:
    """By the year in which it starts, as the file's first match shows."""
    first, last = draft.rows.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
    if first is not None and last - first < _SEASON_LENGTH and "season" not in draft.source.columns:
        year = to_datetime(first - 180 * DAY).year
        draft.set(season=pl.col("season").fill_null(str(year)))


def _read_numbers(draft: Draft) -> None:
    names = list(filter(draft.has, _NUMBERS))
    mark = draft.source.decimal or _settle_decimal_mark(draft, names)
    for name in names:
        texts = draft.rows[name]
        numbers = _numbers(texts, mark)
        if numbers.null_count() > texts.null_count():
            draft.flag(unless_blank(name).is_not_null() & numbers.is_null(), name, "is not a number")
        if FIELDS[name].is_integer():
            # A revision may have more digits than a float holds.
            whole = texts.cast(pl.Int64, strict=False).fill_null(numbers.cast(pl.Int64, strict=False))
            draft.flag(numbers.ne_missing(whole.cast(pl.Float64)), name, "is not a whole number")
            numbers = whole
        draft.set(**{name: numbers})


def _settle_decimal_mark(draft: Draft, names: list[str]) -> DecimalMark:
    european = draft.separator == ";"
    if not (european or any(draft.rows[name].str.contains(",", literal=True).any() for name in names)):
        return "point"
    marks, unclear = set(), None
    for name in names:
        marks |= _marks_shown(texts := draft.rows[name])
        if len(either := texts.filter(texts.str.contains(_THOUSANDS_OR_DECIMALS))):
            unclear = name, either[0]
    if unclear and len(marks) != 1:
        name, text = unclear
        raise FileError(
            f"{draft.origin_of(name, text)}: {draft.headings.get(name, name)} {text!r} is ambiguous, "
            "and no other number settles the decimal mark; give --decimal point or --decimal comma"
        )
    return "comma" if marks == {","} else "point"


def _marks_shown(texts: pl.Series) -> set[str]:
    """The decimal marks of the numbers that can be read in only one way."""
    clear = texts.filter(~texts.str.contains(_THOUSANDS_OR_DECIMALS))
    return {mark for mark in ".," if clear.str.contains(rf"^[^{mark}]*[{mark}]\d+$").any()}


def _numbers(texts: pl.Series, mark: DecimalMark) -> pl.Series:
    """Null where a text is not a number. `mark` decides only those that could be read in two ways."""
    numbers = texts.cast(pl.Float64, strict=False)
    if mark == "comma" or numbers.null_count() > texts.null_count():
        text = (
            pl.col(texts.name).str.normalize("NFKC").str.replace_all(_GROUPING, "$1$2").str.replace("−", "-")
        )
        with_point = pl.when(text.str.contains(_POINT_NUMBER)).then(text.str.replace_all(",", ""))
        with_comma = pl.when(text.str.contains(_COMMA_NUMBER)).then(
            text.str.replace_all(".", "", literal=True).str.replace(",", ".")
        )
        readings = (with_comma, with_point) if mark == "comma" else (with_point, with_comma)
        numbers = (
            texts.to_frame().select(pl.coalesce(*readings, text).cast(pl.Float64, strict=False)).to_series()
        )
    return numbers.fill_nan(None)


def _read_words(texts: pl.Series, words: Mapping[str, str]) -> pl.Series:
    """A word that is not known stays as it is, for the decoder to refuse."""
    changes: dict[str, str | None] = {}
    for text in texts.drop_nulls().unique():
        word = None if text.lower() in BLANKS else words.get(re.sub("[ -]", "_", fold(text)), text)
        if word != text:
            changes[text] = word
    return texts.replace(changes) if changes else texts


def _read_ids(texts: pl.Series) -> pl.Series:
    if texts.str.ends_with(".0").all() and texts.str.contains(r"^\d+\.0$").all():
        return texts.str.strip_suffix(".0")  # Integers that a gap in their column turned into floats
    return _composed(texts)


def _composed(texts: pl.Series) -> pl.Series:
    """With one form for each accented letter, and plain spaces."""
    if (texts.str.len_bytes() == texts.str.len_chars()).all():
        return texts
    return texts.str.normalize("NFC").str.replace_all("\xa0", " ")


def read_context(texts: pl.Series, mark: DecimalMark | None) -> pl.Series:
    """Numbers if every cell is a number or a truth value; else the text."""
    if not texts.count():
        return texts.cast(pl.Float64)
    for sample in (texts.drop_nulls().head(20), texts):  # The first cells show most text for what it is
        has_commas = sample.str.contains(",", literal=True).any()
        numbers = _numbers(
            sample, mark or ("comma" if has_commas and _marks_shown(sample) == {","} else "point")
        )
        if numbers.null_count() > sample.null_count():
            words = sample.str.to_lowercase()
            truths = words.replace_strict({"true": 1, "yes": 1, "false": 0, "no": 0}, default=None)
            numbers = numbers.fill_null(truths.cast(pl.Float64))
            if not words.filter(numbers.is_null()).is_in(BLANKS).all():
                return _composed(texts)
    return texts if texts.str.contains(_LONG_ID).all() else numbers.alias(texts.name)
