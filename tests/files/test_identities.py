import random

HEADER = "date,home,away,home_score,away_score\n"


def table(*rows, header=HEADER):
    return header + "\n".join(rows)


def test_the_same_teams_and_date_twice_are_two_matches_in_file_order(read):
    rows = [f"2024-05-01,{'B,A' if score % 2 else 'A,B'},{score},0" for score in range(120)]
    frame = read.frame(table(*rows))
    assert frame["home_score"].to_list() == list(range(120))
    assert frame["match_id"].n_unique() == 120


def test_a_knockout_played_in_one_day_keeps_its_rounds_in_order(read):
    frame = read.frame(table("2024-05-01,Y,Z,1,0", "2024-05-01,A,X,2,0", "2024-05-01,A,Y,3,0"))
    assert frame["match_id"].to_list() == ["2024-05-01.1.A-v-X", "2024-05-01.1.Y-v-Z", "2024-05-01.2.A-v-Y"]


def test_ids_stay_when_rows_are_added_moved_or_corrected(read):
    rows = [f"2024-05-0{day} 15:00,H{number},A{number},1,0" for day in (1, 2) for number in range(5)]
    edited = [row.replace("1,0", "2,2").replace("15:00", "17:00") for row in rows] + ["2024-05-01,C,D,0,0"]
    random.Random(0).shuffle(edited)
    assert set(read.frame(table(*rows))["match_id"]) < set(read.frame(table(*edited))["match_id"])


def test_ids_of_long_names_are_short_enough(read):
    first, second = read.matches(table(*(f"2024-05-01,{'a' * 255}{n},{'b' * 255}{n},1,0" for n in (1, 2))))
    assert first.match_id != second.match_id
    assert len(first.match_id) <= 256


def test_files_are_sorted_together_and_their_overlap_counts_once(read):
    early = table("2024-05-01,A,B,1,0", "2024-05-08,B,A,,", "2024-05-09,C,D,1,0")
    late = table("2024-05-08,B,A,2,2", "2024-05-01,A,B,1,0", "2024-05-09,C,D,0,3")
    for files in ((early, late), (late, early)):
        assert sorted(read.frame(*files)["winner"]) == ["away", "draw", "home", "home"]
        assert read.warnings.pop() == "2 matches are listed in more than one table; each counts once"


def test_a_repeated_id_is_a_correction(read):
    rows = (
        "1,2,2024-05-01,A,B,2,0",
        "1,1,2024-05-01,A,B,0,1",
        "2,,2024-05-02,A,B,1,1",
        "2,,2024-05-02,A,B,1,3",
    )
    text = table(*rows, header="match_id,revision," + HEADER)
    assert read.frame(text)["winner"].to_list() == ["home", "away"]
    assert len(read.events(text)) == 4


def test_seasons_that_each_count_from_one_do_not_overwrite_each_other(read):
    seasons = [table(row, header="id," + HEADER) for row in ("1,2023-05-01,A,B,1,0", "1,2024-05-01,C,D,1,0")]
    assert "match_id '1' is that of another match" in read.refusal(*seasons)
    assert read.frame(*seasons, columns={"match_id": ""}).height == 2
