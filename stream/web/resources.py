"""What the API returns, besides the output records themselves. The OpenAPI document comes from these."""

from typing import Literal, TypeAlias

from msgspec import Struct

from stream.analysis.history.settings import Convergence
from stream.analysis.scoring import Bin, Scores
from stream.events.outputs import Alert, Forecast

Connection: TypeAlias = Literal["loading", "connected", "disconnected"]


class Problem(Struct):
    """Why a request was refused."""

    error: str


class Status(Struct):
    """Whether what is served is current. `feed_age` is the seconds since the latest output record."""

    connection: Connection
    detail: str | None
    feed_age: float | None
    leagues: int


class LeagueSummary(Struct):
    """How many teams, live matches and fixtures a league has."""

    league: str
    teams: int
    live: int
    upcoming: int


class Standing(Struct, gc=False):
    """A team's rating, and the `change` that its latest match made. At 0 `matches` it has left the table."""

    league: str
    team: str
    rating: float
    sd: float | None
    change: float | None
    matches: int
    time: str | None


class RatingPoint(Struct, gc=False):
    """A rating as published after a team's match number `matches`."""

    time: str | None
    rating: float
    sd: float | None
    matches: int


class CurvePoint(Struct, gc=False):
    """One live forecast of a match. The fields mean what they do in a forecast."""

    progress: float | None
    period: int | None
    clock: float | None
    p_home: float
    p_draw: float
    p_away: float
    home_score: float | None
    away_score: float | None
    home_red: int
    away_red: int


class MatchDetail(Struct):
    """A match's latest forecast, and how its live forecasts moved."""

    forecast: Forecast
    curve: list[CurvePoint]


class TeamDetail(Struct):
    """A team's place in the table, its latest published ratings, and its latest and next matches."""

    rank: int
    standing: Standing
    ratings: list[RatingPoint]
    past: list[Forecast]
    live: list[Forecast]
    upcoming: list[Forecast]


class Overview(Struct):
    """What the dashboard shows of one league."""

    league: str
    teams: int
    ratings: list[Standing]
    live: list[MatchDetail]
    upcoming: list[Forecast]
    past: list[MatchDetail]
    alerts: list[Alert]


class Snapshot(Struct):
    """The stream's first event. It replaces all that the client holds."""

    leagues: list[Overview]


class HistoryPoint(Struct, gc=False):
    """A team's rating after a match: as known then, and smoothed with later matches too."""

    time: str
    rating: float
    sd: float | None
    smoothed: float | None = None
    smoothed_sd: float | None = None


class TeamHistory(Struct):
    """`smoothing` says whether the smoother converged. It is null for Elo, which cannot be smoothed."""

    team: str
    smoothing: Convergence | None
    points: list[HistoryPoint]


class Calibration(Struct):
    """How the pre-match forecasts of the latest results fared. `scores` is null until there is one."""

    scores: Scores | None
    bins: list[Bin]


class Timing(Struct):
    """How a sport's matches are timed, and what their `clock` counts."""

    periods: int
    minutes: float
    overtime_periods: int
    overtime_minutes: float
    clock: str
