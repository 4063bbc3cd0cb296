"""One league, as its output records describe it.

Records of different teams and matches come from different topics and partitions in no set order, so
nothing here depends on it: reading the topics again gives the same board.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import Final, Literal, TypeAlias

from stream.events.outputs import Alert, Forecast, Rating
from stream.web.ranked import Ranked
from stream.web.resources import CurvePoint, LeagueSummary, MatchDetail, Overview, RatingPoint, Standing

Stage: TypeAlias = Literal["live", "upcoming", "past"]

PAST_MATCHES: Final = 1_000
PAST_CURVES: Final = 50
CURVE_POINTS: Final = 500
RATING_POINTS: Final = 100
ALERTS: Final = 200

_CURVE_STEP: Final = 1 / 200  # of regulation time
_by_time: Final = attrgetter("time")
_curve_fields: Final = attrgetter(*CurvePoint.__struct_fields__)
_score_and_cards: Final = attrgetter("home_score", "away_score", "home_red", "away_red")


class Board:
    def __init__(self, league: str) -> None:
        self.league = league
        self.updated_at = 0.0
        self.version = 0
        """Goes up whenever ratings, fixtures or results change, but not for a live score."""
        self.standings: Ranked[Standing] = Ranked(lambda standing: -standing.rating)
        self.alerts: Ranked[Alert] = Ranked(attrgetter("offset"), ALERTS)
        self._stages: dict[Stage, Ranked[Forecast]] = {
            "live": Ranked(_by_time),
            "upcoming": Ranked(_by_time),
            "past": Ranked(_by_time, PAST_MATCHES),
        }
        self._ratings: dict[str, deque[RatingPoint]] = {}
        self._live_curves: dict[str, list[CurvePoint]] = {}
        self._past_curves: Ranked[MatchDetail] = Ranked(attrgetter("forecast.time"), PAST_CURVES)

    def add_forecast(self, forecast: Forecast) -> None:
        match_id = forecast.match_id
        curve = self._curve(match_id)
        self._live_curves.pop(match_id, None)
        self._past_curves.pop(match_id)
        for matches in self._stages.values():
            matches.pop(match_id)

        if forecast.status == "live":
            self._stages["live"].put(match_id, forecast)
            self._live_curves[match_id] = _extend(curve, CurvePoint(*_curve_fields(forecast)))
            return
        self.version += 1
        self._stages["upcoming" if forecast.status == "scheduled" else "past"].put(match_id, forecast)
        if curve and forecast.status != "scheduled":
            self._past_curves.put(match_id, MatchDetail(forecast, curve))

    def add_rating(self, rating: Rating) -> Standing:
        self.version += 1
        team = rating.team
        points = self._ratings.setdefault(team, deque(maxlen=RATING_POINTS))
        while points and points[-1].matches >= rating.matches:  # replaced by a correction or a void
            points.pop()
        follows = points and points[-1].matches == rating.matches - 1
        change = round(rating.rating - points[-1].rating, 2) if follows else None
        standing = Standing(self.league, team, rating.rating, rating.sd, change, rating.matches, rating.time)
        if rating.matches:
            points.append(RatingPoint(rating.time, rating.rating, rating.sd, rating.matches))
            self.standings.put(team, standing)
        else:
            del self._ratings[team]
            self.standings.pop(team)
        return standing

    def matches(self, stage: Stage) -> Iterator[Forecast]:
        """Past matches come latest first, and the others earliest first."""
        return reversed(self._stages[stage]) if stage == "past" else iter(self._stages[stage])

    def match(self, match_id: str) -> MatchDetail | None:
        forecasts = (matches.get(match_id) for matches in self._stages.values())
        return next(
            (MatchDetail(forecast, self._curve(match_id)) for forecast in forecasts if forecast), None
        )

    def ratings_of(self, team: str) -> list[RatingPoint]:
        return list(self._ratings[team])

    def summary(self) -> LeagueSummary:
        live, upcoming = len(self._stages["live"]), len(self._stages["upcoming"])
        return LeagueSummary(self.league, len(self.standings), live, upcoming)

    def overview(self, *, curves: bool = True) -> Overview:
        def details(stage: Stage, count: int) -> list[MatchDetail]:
            # Latest first, so that matches which a feed never finished cannot crowd out today's.
            latest = islice(reversed(self._stages[stage]), count)
            return [MatchDetail(match, self._curve(match.match_id) if curves else []) for match in latest]

        return Overview(
            league=self.league,
            teams=len(self.standings),
            ratings=list(self.standings.between(0, 200)),
            live=details("live", 100),
            upcoming=list(islice(self.matches("upcoming"), 50)),
            past=details("past", 20),
            alerts=list(islice(reversed(self.alerts), 50)),
        )

    def _curve(self, match_id: str) -> list[CurvePoint]:
        past = self._past_curves.get(match_id)
        return past.curve if past else self._live_curves.get(match_id, [])


def _extend(curve: list[CurvePoint], point: CurvePoint) -> list[CurvePoint]:
    if len(curve) > 1 and _adds_nothing(curve[-2], curve[-1], point):
        curve.pop()
    elif len(curve) >= CURVE_POINTS:
        curve = curve[::2]
    curve.append(point)
    return curve


def _adds_nothing(before: CurvePoint, point: CurvePoint, after: CurvePoint) -> bool:
    if point.progress is None or before.progress is None:
        return False
    close = abs(point.progress - before.progress) < _CURVE_STEP
    return close and _score_and_cards(before) == _score_and_cards(point) == _score_and_cards(after)
