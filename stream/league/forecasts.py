"""Builds forecast records from a match and the belief from before it began."""

from math import isnan
from typing import Final

from msgspec.structs import astuple

from stream.events.inputs import Match
from stream.events.outputs import SCHEMA_VERSION, Chances, Forecast, ForecastStatus, Horizon
from stream.events.times import format_time
from stream.league.engine import Belief
from stream.league.inplay import InPlay, who_went_through
from stream.models.formats import horizon_of
from stream.models.spec import ModelSpec
from stream.models.sport import format_of
from stream.numerics.layout import EXPECTED_AWAY, EXPECTED_HOME, MARGIN, P_AWAY, P_DRAW, P_HOME

_CERTAIN: Final = {"home": (1.0, 0.0, 0.0), "draw": (0.0, 1.0, 0.0), "away": (0.0, 0.0, 1.0)}


class Forecaster:
    def __init__(self, spec: ModelSpec) -> None:
        self.in_play = InPlay(spec)
        self._horizon: Horizon = "regulation" if spec.sport is None else horizon_of(format_of(spec.sport))

    def build(self, match: Match, belief: Belief, offset: int) -> Forecast:
        if match.status == "finished":
            return self.finished(match, belief, offset)
        if match.status == "live":
            return self.in_play.live(match, belief, offset)
        return self.unplayed(match, belief, offset, match.status)

    def unplayed(self, match: Match, belief: Belief, offset: int, status: ForecastStatus) -> Forecast:
        """A match that has not begun, or that will not count."""
        forecast = Forecast(
            SCHEMA_VERSION, offset, match.league, match.match_id, format_time(match.time), match.home,
            match.away, status, match.revision, belief[P_HOME], belief[P_DRAW], belief[P_AWAY],
            belief[MARGIN],
        )  # fmt: skip
        if match.neutral or match.season:
            forecast.neutral, forecast.season = match.neutral, match.season
        if not isnan(belief[EXPECTED_HOME]):
            forecast.expected_home_score = belief[EXPECTED_HOME]
            forecast.expected_away_score = belief[EXPECTED_AWAY]
        self.in_play.before(forecast, match, belief)
        if status in ("abandoned", "void"):
            forecast.prematch = Chances(forecast.p_home, forecast.p_draw, forecast.p_away)
        return forecast

    def finished(self, match: Match, belief: Belief, offset: int) -> Forecast:
        home_score, away_score = match.home_score, match.away_score
        winner, finish = match.winner, match.finish
        prematch = Chances(belief[P_HOME], belief[P_DRAW], belief[P_AWAY])
        home, draw, away = (
            _CERTAIN["draw" if finish == "shootout" else winner] if winner else astuple(prematch)
        )
        margin = belief[MARGIN] if home_score is None or away_score is None else home_score - away_score
        # One call with every field in place is the quickest way, and every result comes through here.
        forecast = Forecast(
            SCHEMA_VERSION, offset, match.league, match.match_id, format_time(match.time), match.home,
            match.away, "finished", match.revision, home, draw, away, margin, prematch, home_score,
            away_score, winner, None, None, None, None, None, self._horizon, None, None, None, 0, 0,
            match.neutral, match.season,
        )  # fmt: skip
        if finish != "regular":
            forecast.finish = finish
            if finish == "extra_time" and self._horizon == "regulation":
                forecast.horizon = "overtime"
        in_play = self.in_play
        if (match.context or in_play.knockouts) and in_play.is_knockout(match.context):
            self._settle_tie(forecast, match, belief)
        return forecast

    def _settle_tie(self, forecast: Forecast, match: Match, belief: Belief) -> None:
        """A knockout that ends with nobody through keeps the forecast of an ordinary match."""
        if through := who_went_through(match):
            forecast.p_home, forecast.p_draw, forecast.p_away = _CERTAIN[through]
            forecast.prematch, forecast.horizon = self.in_play.going_through(match, belief), "going_through"
