import numpy as np
import polars as pl
import pytest

import stream
from stream.analysis import simulated
from stream.events.times import parse_time

RESULTS = pl.DataFrame(simulated.results(200, teams=6))


@pytest.mark.parametrize("preset", ["elo", "generic", "football"])
def test_arrays_frames_and_the_model_agree(preset):
    scores = RESULTS["home_score"].to_numpy(), RESULTS["away_score"].to_numpy()
    home, away = (RESULTS[side].str.strip_prefix("team-").cast(int) for side in ("home", "away"))
    times = [parse_time(time) for time in RESULTS["time"]]
    rated = stream.rate(times, home, away, np.sign(scores[0] - scores[1]), scores=scores, preset=preset)

    frame = RESULTS.select("match_id", "time", "home", "away", "home_score", "away_score")
    forecasts = stream.backtest(frame, preset).forecasts().drop("match_id").to_numpy()
    model = stream.Model(preset).feed(frame)
    assert rated.chances == pytest.approx(forecasts, abs=2e-6)
    assert rated.ratings.tolist() == [model.rating(f"team-{number}").rating for number in range(6)]


def test_a_history_ends_about_where_the_filter_does():
    last = stream.Model().feed(RESULTS).ratings()
    smoothed = {rating.team: rating.rating for rating in stream.history(RESULTS).table()}
    assert all(abs(smoothed[rating.team] - rating.rating) < rating.sd for rating in last)


def test_a_history_of_several_leagues_needs_one_named():
    with pytest.raises(stream.SkillstreamError, match="say which `league`: league-0, league-1"):
        stream.history(list(simulated.results(10, leagues=2)))


def test_season_odds_share_out_one_title():
    season = simulated.season(teams=6, earlier_seasons=1)
    odds = stream.Model("football").feed(season.history + season.fixtures).season_odds(seasons=500, top=2)
    assert odds.remaining == len(season.fixtures)
    assert sum(team.p_title for team in odds.teams) == pytest.approx(1, abs=1e-4)
