import polars as pl
import pytest

from stream.files.frames import context_columns

RAW = {
    "premier-league-1993.csv": 462,
    "premier-league-2004.csv": 380,
    "serie-a-2003.csv": 306,
    "la-liga-2024.csv": 380,
    "atp_matches_2017.csv": 2911,
    "nfl_games.csv": 16810,
    "international-results.csv": 49520,
}


def filled_context(frame):
    return {name for name in context_columns(frame) if frame[name].count()}


@pytest.mark.parametrize("name", RAW)
def test_publishers_files_need_no_options(read, shared_data, name):
    frame = read.frame(shared_data / "raw" / name)
    assert frame["match_id"].n_unique() == frame.filter(status="finished").height == RAW[name]
    assert read.warnings == []


@pytest.mark.parametrize(
    ("raw", "clean"), [("nfl_games.csv", "nfl"), ("international-results.csv", "international")]
)
def test_publishers_files_agree_with_their_cleaned_editions(read, shared_data, raw, clean):
    columns = ("time", "home", "away", "home_score", "away_score", "neutral", "season")
    ours = read.frame(shared_data / "raw" / raw).select(columns)
    assert ours.sort(columns).equals(
        read.frame(shared_data / f"{clean}.csv.gz").select(columns).sort(columns)
    )


def test_football_data(read):
    header = "Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,FTR,HTHG,HR,B365H,B365D,B365A,PSCH,PSCD,PSCA\n"
    frame = read.frame(
        header + "E0,01/09/24,15:00,A,B,1,0,H,1,1,2,3,4,2.1,3.1,4.1\nE0,01/02/25,,B,A,0,0,D,0,0,5,4,1.5,0,0,0"
    )
    assert frame.select("league", "time", "season", "odds_home", "odds_away", "home_red").rows() == [
        ("E0", 1725199200, "2024", 2.1, 4.1, 0),
        ("E0", 1738368000, "2024", 5, 1.5, 0),
    ]
    assert filled_context(frame) == set()


def test_five_thirty_eight_loses_its_own_forecasts(read):
    frame = read.frame(
        "date,playoff,team1,team2,elo1,elo_prob1,score1,score2,result1\n2020-01-01,0,A,B,1500,.6,3,7,0"
    )
    assert frame.select("home", "winner", "neutral").row(0) == ("A", "away", False)
    assert filled_context(frame) == {"playoff"}


def test_tennis_abstract(read):
    frame = read.frame(
        "tourney_id,surface,tourney_date,winner_id,winner_name,winner_rank,loser_id,loser_name,loser_rank,"
        "score,round,minutes,w_ace\n"
        "t,Clay,20170102,1,Zed,5,2,Abe,9,0-6 7-6(10) [10-8],F,90,3\n"
        "t,Clay,20170102,2,Abe,9,3,Kim,,1-4 RET,SF,20,0\n"
        "t,Clay,20170102,1,Zed,5,4,Kim,70,W/O,SF,,\n"
    )
    assert frame.select(
        "home", "away", "home_score", "away_score", "winner", "finish", "home_rank"
    ).rows() == [
        ("Abe", "Kim (3)", 1, 4, "home", "retired", 9),
        ("Kim (4)", "Zed", None, None, "away", "walkover", 70),
        ("Abe", "Zed", 12, 8, "away", "regular", 9),
    ]
    assert frame.select("neutral", "surface").unique().rows() == [(True, "clay")]
    assert not {"score", "minutes", "w_ace", "winner_rank"} & set(frame.columns)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Winner,Loser,Winner score,Loser score", {}),
        (
            "winner_name,loser_name,a,b",
            {"home": "winner_name", "away": "loser_name", "home_score": "a", "away_score": "b"},
        ),
        ("team1,team2,score1,score2", {}),
    ],
)
def test_a_table_that_lists_the_winner_first_gives_nothing_away(read, header, columns):
    rows = [f"2024-01-{day:02},{'A,B' if day % 3 else 'B,A'},3,1" for day in range(1, 31)]
    frame = read.frame(f"date,{header}\n" + "\n".join(rows), columns=columns)
    assert frame.select("home", "away", "neutral").unique().rows() == [("A", "B", True)]
    assert frame["winner"].to_list() == ["home", "home", "away"] * 10
    assert frame.select((pl.col("home_score") == 3) == (pl.col("winner") == "home")).to_series().all()


def test_a_winners_rating_is_not_taken_for_the_rating_beforehand(read):
    (match,) = read.matches(
        "date,winner,loser,winner_rating,loser_rating,score\n2024-01-01,B,A,1510,1490,1-2"
    )
    assert (match.home_rating, match.home_score, match.away_score, match.winner) == (None, 1, 2, "away")


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("winner", "A,draw,B"),
        ("Result", "H,D,A"),
        ("result", "1,X,2"),
        ("result", "1,0.5,0"),
        ("result", "1-0,1/2-1/2,0-1"),
    ],
)
def test_ways_to_give_a_result(read, heading, cells):
    rows = [f"2024-01-01,A,B,{cell}" for cell in cells.split(",")]
    assert read.frame(f"date,home,away,{heading}\n" + "\n".join(rows))["winner"].to_list() == [
        "home",
        "draw",
        "away",
    ]
