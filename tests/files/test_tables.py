import gzip
import io
import unicodedata
from datetime import date, datetime, time

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from stream.events.inputs import Match
from stream.files.frames import SCHEMA, to_matches
from stream.files.reading import normalise
from stream.models import config as configs

CLEAN = """league,match_id,time,home,away,home_score,away_score,neutral,odds_home
cup,1,2024-08-03,Köln,Málaga,2,1,false,1.85
cup,2,2024-08-17,Leeds,Köln,0,0,true,2.875
"""
EXPECTED = [
    Match("cup", "1", 1722643200, "Köln", "Málaga", "finished", None, 2, 1, "home", odds_home=1.85),
    Match(
        "cup", "2", 1723852800, "Leeds", "Köln", "finished", None, 0, 0, "draw", neutral=True, odds_home=2.875
    ),
]
HEADER, FIRST, SECOND = CLEAN.splitlines()
SHORT = "time,home,away,home_score,away_score\n"

SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:90].encode()) + gzip.compress(CLEAN[90:].encode()) + b"\0\0",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"',
    "quotes after spaces": CLEAN.replace(",Leeds", ', "Leeds"'),
    "title rows": "sep=,\nThe cup, 2024\n\n" + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,,\n,,\n\n"),
    "index column": f",{HEADER}\n0,{FIRST}\n1,{SECOND}\n",
    "repeated header": f"{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}\n",
    "newest first": f"{HEADER}\n{SECOND}\n{FIRST}\n",
    "headings as typed": CLEAN.replace(
        HEADER, "League,Match ID,Date,Home Team,AWAY,HomeGoals,away-pts,Neutral?,Home odds"
    ),
    "floats from pandas": CLEAN.replace("cup,1,", "cup,1.0,")
    .replace("cup,2,", "cup,2.0,")
    .replace(",0,0", ",0.0,0.0"),
    "yes and no": CLEAN.replace("false", "No").replace("true", "Y"),
    "one score column": CLEAN.replace("home_score,away_score", "Score")
    .replace("2,1,", "2–1,")
    .replace("0,0,", "0 : 0,"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, how):
    assert read.matches(SAVED[how]) == EXPECTED
    assert read.warnings == []


def test_a_frame_has_every_column_and_then_context(read):
    frame = read.frame("time,home,away,winner,Court Type,Best of,indoor\n2024-01-01,A,B,H,clay,3,TRUE\n")
    assert pl.Schema(list(frame.schema.items())[: len(SCHEMA)]) == SCHEMA
    assert frame.select("league", "winner", "court_type", "best_of", "indoor").row(0) == (
        "default",
        "home",
        "clay",
        3,
        1,
    )
    assert read.config.context_fields <= set(frame.columns)


def test_parquet_and_frames(read):
    frame = pl.read_csv(CLEAN.encode(), try_parse_dates=True)
    saved = io.BytesIO()
    frame.write_parquet(saved)
    assert read.matches(saved.getvalue()) == EXPECTED
    from_pandas = pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"], dtype={"home": "category"})
    zoned = from_pandas.assign(time=from_pandas["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    for given in (frame, frame.lazy(), from_pandas, from_pandas.set_index("time"), zoned.convert_dtypes()):
        assert to_matches(normalise(given, read.config)) == EXPECTED


def test_sides_of_several_players(read):
    text = (
        'time,home,away,winner\n2024-01-01,"[""b"",""a""]","{""c"":0.5}",home\n2024-01-02,[OG]Ana,[7],away\n'
    )
    sides = [({"a": 1, "b": 1}, {"c": 0.5}), ("[OG]Ana", "7")]
    assert [(match.home, match.away) for match in read.matches(text)] == sides
    assert b'"home":{"a":1.0,"b":1.0}' in read.events(text)[0].value
    given = {"time": ["2024-01-01"], "home": [["b", "a"]], "away": [{"c": 0.5}], "winner": ["home"]}
    for frame in (pl.DataFrame(given), pd.DataFrame(given)):
        assert normalise(frame, read.config).select("home", "home_players").row(0) == (
            "a + b",
            '{"a":1.0,"b":1.0}',
        )


def workbook(**sheets):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
    return saved.getvalue()


def test_a_workbooks_error_cells_are_named(read):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["time", "home", "away", "winner"])
        sheet.write_row(1, 0, ["2024-01-01", "A", "B"])
        sheet.write_formula("D2", "=Z1", value="#REF!")
    assert read.matches(saved.getvalue())[0].status == "scheduled"
    assert read.warnings[0].endswith("are read as empty (D2)")


def test_workbooks(read):
    header = ["Date", "Time", "Home", "Away", "Home score", "Away score"]
    book = workbook(
        Notes=[["Read me"]],
        Spring=[["Results"], header, [date(2024, 3, 2), time(15, 30), "A", 7, 1, 0]],
        Autumn=[header, [datetime(2024, 9, 1), None, 7, "A", 2, 2], ["2024-09-08", "", "A", "A", 0, 0]],
    )
    assert "[Autumn] line 4: 'A' is on both sides" in read.refusal(book)
    matches = read.matches(book, skip_bad_rows=True)
    assert [(match.time, match.home) for match in matches] == [(1709393400, "A"), (1725148800, "7")]
    assert "[Notes] is left out" in read.warnings[0]
    assert len(read.matches(book, sheet="Spring")) == 1
    assert "it has Notes, Spring, Autumn" in read.refusal(book, sheet="Summer")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2024-01-02,A,B,-1,0", "home_score: expected float >= 0"),
        ("2024-01-02,A,B,two,0", "home_score 'two' is not a number"),
        ("2024-01-02,A,B,1,", "home_score and away_score must be given together"),
        ("2024-01-02,A,A,1,0", "'A' is on both sides"),
        ("2024-01-02,A,,1,0", "missing field away"),
        ("2024-02-30,A,B,1,0", "time '2024-02-30' is not a date"),
        ("2924-01-02,A,B,1,0", "a finished match is dated 2924-01-02"),
        ("2024-01-02,1.2E+11,B,1,0", "home '1.2E+11' is an id that a spreadsheet has spoiled"),
        ("2024-01-02,A,B,1,0,3", "the row has more cells than the header"),
    ],
)
def test_a_bad_row_is_named_with_its_line_and_cause(read, row, cause):
    for team in ("C", '"C\nD"'):
        text = f"Title\n{SHORT}2024-01-01,A,{team},1,0\n\n{row}\n"
        place = f"line {text.count(chr(10))}"
        assert f"{place}: {cause}" in read.refusal(text)
        assert len(read.matches(text, skip_bad_rows=True)) == 1
        assert f"{place} is left out: {cause}" in read.warnings[-1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("when,who,whom\n", "no column for time or home or away; name it with --map time=COLUMN"),
        ("time,home,away,home\n", "two columns named 'home'"),
        ("time,home,away,home_score,theirs\n", "no column for away_score"),
        (SHORT + '2024-01-01,"A,B,1,0\n2024-01-02,A,B,1,0\n', "line 2: a quoted cell does not end"),
        ("league," + SHORT + "x,2024-01-01,A,B,1,0\n,2024-01-02,A,B,1,0\n", "line 3: missing field league"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (CLEAN.encode("utf-16-le"), "name its --encoding"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as xlsx or CSV"),
        (b"PK\x03\x04 and no more", "not a readable xlsx workbook"),
        (b"PAR1 and no more", "not a readable Parquet file"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    assert cause in read.refusal(content)


def test_a_word_where_the_model_needs_a_number(read):
    skill = {"name": "skill", "kernels": [{"type": "constant", "sd": 1}]}
    travel = skill | {"name": "travel", "per": "league", "field": "travel"}
    read.config = configs.from_dict({"model": {"terms": [skill, travel]}})
    text = "time,home,away,winner,Travel\n2024-01-01,A,B,home,120\n2024-01-02,A,B,home,far\n"
    assert "line 3: travel must be a number" in read.refusal(text)


def test_what_is_not_a_match_is_left_out_aloud(read):
    assert read.matches(CLEAN + "Total,,,,,2,1\nSource: the club\n") == EXPECTED
    assert ["line 4" in read.warnings[0], "line 5" in read.warnings[1]] == [True, True]


def test_a_table_with_no_known_score_column_says_so(read):
    assert read.matches("time,home,away,for,against\n2024-01-01,A,B,1,0\n")[0].status == "scheduled"
    assert "--map home_score=COLUMN" in read.warnings[0]


def test_map_and_set(read):
    text = "Tag,Heim,Gast,T1,T2,Platz,id\n2024-01-01,A,B,1,0,Sand,9\n"
    columns = {"time": "Tag", "home": "heim", "Gast": "away", "home_score": "T1", "away_score": "T2"}
    frame = read.frame(
        text, columns=columns | {"surface": "Platz", "match_id": ""}, constants={"league": "x"}
    )
    assert frame.select("league", "match_id", "away", "winner", "surface").row(0) == (
        ("x", "2024-01-01.1.A-v-B", "B", "home", "Sand")
    )
    assert "no column 'Tor' for home_score" in read.refusal(text, columns=columns | {"home_score": "Tor"})


def test_other_encodings_are_named(read):
    assert (
        read.matches((SHORT + "2024-01-01,Łódź,B,1,0\n").encode("cp1250"), encoding="cp1250")[0].home
        == "Łódź"
    )
    assert "unknown encoding" in read.refusal(CLEAN, encoding="rot13")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["1,500", "2.5"], 1500), (["1,500", "2,5"], 1.5), (["1.500", "2,5"], 1500), (["1 500,5", "2"], 1500.5)],
)
def test_other_numbers_settle_the_decimal_mark(read, cells, expected):
    text = "time;home;away;home_rating;away_rating\n2024-01-01;A;B;" + ";".join(cells)
    assert read.matches(text)[0].home_rating == expected


def test_an_unsettled_decimal_mark_is_asked_for(read):
    text = "time;home;away;home_rating\n2024-01-01;A;B;1.500"
    assert "line 2: home_rating '1.500' is ambiguous" in read.refusal(text)
    assert read.matches(text, decimal="comma")[0].home_rating == 1500


def test_names_that_look_like_missing_values_are_names(read):
    (match,) = read.matches("league," + SHORT + "NA,2024-01-01,None,007,NA,NA\n")
    assert (match.league, match.home, match.away, match.status) == ("NA", "None", "007", "scheduled")


def test_slips_in_spelling(read):
    rows = ["EPL,2024-01-01,Köln,maru,1,0", "epl,2024-01-02,koln,Köln B,1,0", "EPL,2024-01-03,Köln,C,1,0"]
    frame = read.frame("league," + SHORT + "\n".join([*rows, "EPL,2024-01-04,maru,Maru,1,0"]))
    assert frame.select("league", "home").rows() == [("EPL", "Köln")] * 3 + [("EPL", "maru")]
    assert read.warnings == [
        "'epl' is read as 'EPL'",
        "'koln' is read as 'Köln'",
        "'Maru' and 'maru' are spelled differently, so they are two teams",
    ]
    with_ids = "id,league," + SHORT + "\n".join(f"{number},{row}" for number, row in enumerate(rows))
    assert read.frame(with_ids)["home"].to_list() == ["Köln", "koln", "Köln"]


def test_a_table_without_dates_can_be_given_one(read):
    frame = read.frame("winner;loser;form\nA;B;1,500\nA;C;0,5", constants={"date": "1970-01-02"})
    assert frame.select("time", "form").rows() == [(86400, 1.5), (86400, 0.5)]
