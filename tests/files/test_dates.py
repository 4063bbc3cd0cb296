import pytest

from stream.events.times import format_time


def times(read, *cells, heading="date", **options):
    rows = [f"{number};{cell};A;B;home" for number, cell in enumerate(cells)]
    matches = read.matches("\n".join([f"match_id;{heading};home;away;winner", *rows]), **options)
    return [format_time(match.time) for match in sorted(matches, key=lambda match: match.match_id)]


@pytest.mark.parametrize(
    "text",
    [
        *("2024-08-15", "2024/8/15", "20240815", "15/08/2024", "8/15/24", "15.8.2024", "15-Aug-24", "45519"),
        *("Thu, 15th August 2024", "Aug 15, 2024", "2024-08-15 00:00:00", "1723680000", "1723680000000"),
        *("2024年8月15日", "2024-W33-4", "202408150000", "15/08/2024 12:00 AM", "2024-08-15T02:00:00+02:00"),
    ],
)
def test_spellings_of_a_date(read, text):
    assert times(read, text) == ["2024-08-15T00:00:00Z"]


@pytest.mark.parametrize(
    "clock", ["15:30", "15:30:00", "3:30 pm", "3:30p", "15h30", "15.30", "0.645833333", "17:30 +0200"]
)
def test_a_time_of_day_in_its_own_column(read, clock):
    assert times(read, f"15/08/2024;{clock}", "16/08/2024;", heading="Date;Time") == [
        "2024-08-15T15:30:00Z",
        "2024-08-16T00:00:00Z",
    ]


def test_the_whole_column_settles_day_and_month(read):
    assert times(read, "01/02/2024", "13/02/2024")[0] == "2024-02-01T00:00:00Z"
    assert times(read, "01/02/2024", "02/13/2024")[0] == "2024-01-02T00:00:00Z"
    assert times(read, "01/02/2024", date_order="mdy") == ["2024-01-02T00:00:00Z"]
    assert times(read, "24-08-15", date_order="ymd") == ["2024-08-15T00:00:00Z"]
    assert times(read, "30/07/66") == ["1966-07-30T00:00:00Z"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/01/2024", "01/02/2024"], "line 3: the date '01/02/2024' is ambiguous"),
        (["13/01/2024", "01/13/2024"], "line 2: '13/01/2024' has the day first, but '01/13/2024'"),
        (["24-08-15", "24-08-16"], "give --date-order dmy, mdy or ymd"),
        (["20240815", "2024081"], "line 3: date '2024081' is not a date"),
        (["20240815", "20240816", "202408177"], "line 4: date '202408177' is not a date"),
        (["2024"], "is not a date"),
        (["15 Aug"], "is not a date"),
        (["2024-08-15 15:00 EST"], "is not a date"),
    ],
)
def test_what_cannot_be_settled_is_asked_for(read, cells, cause):
    assert cause in read.refusal("date;home;away;winner\n" + "\n".join(f"{cell};A;B;home" for cell in cells))


def test_a_time_column_of_small_numbers_counts_seconds(read):
    assert times(read, "0", "86400", heading="time") == ["1970-01-01T00:00:00Z", "1970-01-02T00:00:00Z"]


def test_a_time_zone_applies_only_to_times_of_day_without_an_offset(read):
    cells = ("2024-08-15 20:00", "2024-01-15 20:00", "2024-08-15", "2024-08-15T20:00:00Z")
    assert times(read, *cells, time_zone="Europe/Paris") == [
        "2024-08-15T18:00:00Z",
        "2024-01-15T19:00:00Z",
        "2024-08-15T00:00:00Z",
        "2024-08-15T20:00:00Z",
    ]
    assert "unknown time zone" in read.refusal("time,home,away\n2024-01-01,A,B", time_zone="Mars")
