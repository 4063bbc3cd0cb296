"""Plain Elo, with the same records as the worker's: a forecast an event, and two ratings a result.

It has no journal, no check for duplicates, no validation beyond types, and no alerts.
"""

import gc
import math
import os
from collections.abc import Callable
from typing import Any

import msgspec

from stream.events.outputs import Chances, Forecast, Rating, encode

KAFKA = os.environ["SKILLSTREAM_KAFKA"]
PREFIX = os.environ["SKILLSTREAM_PREFIX"]
DIRECTORY = os.environ["PEER_DIRECTORY"]
MATCHES, FORECASTS, RATINGS = (f"{PREFIX}.{kind}" for kind in ("matches", "forecasts", "ratings"))

NEWCOMER = (1500.0, 0)
K, HOME_ADVANTAGE, DRAW = 20, 65, 0.25

gc.set_threshold(100_000, 50, 100)  # As the worker does


class Event(msgspec.Struct, gc=False):
    league: str
    match_id: str
    time: str
    home: str
    away: str
    status: str = "finished"
    revision: int | None = None
    home_score: int = 0
    away_score: int = 0
    period: int | None = None
    clock: float | None = None
    season: str | None = None


decode = msgspec.json.Decoder(Event).decode
Message = tuple[str, bytes, bytes]
"""Topic, key and value."""


def rate(
    event: Event, offset: int, get: Callable[[str, Any], Any], put: Callable[[str, Any], object]
) -> list[Message]:
    """`get` and `put` reach a team's rating and number of matches."""
    league, time = event.league, event.time
    (home, home_matches), (away, away_matches) = get(event.home, NEWCOMER), get(event.away, NEWCOMER)
    gap = home + HOME_ADVANTAGE - away
    expected = 1 / (1 + 10 ** (-gap / 400))
    p_home = round(expected * (1 - DRAW), 6)
    before = Chances(p_home, DRAW, round(1 - DRAW - p_home, 6))
    lead = event.home_score - event.away_score
    forecast = Forecast(
        1, offset, league, event.match_id, time, event.home, event.away, event.status, event.revision,
        0.0, 0.0, 0.0, lead, before, event.home_score, event.away_score,
    )  # fmt: skip
    forecast.season = event.season
    key = encode((league, event.match_id))
    if event.status != "finished":
        forecast.period, forecast.clock = event.period, event.clock
        forecast.progress = played = round(((event.period or 1) - 1) / 2 + (event.clock or 0) / 5400, 4)
        left = max(1 - played, 0.01)
        forecast.expected_margin = margin = round(lead + left * gap / 200, 2)
        forecast.p_home = round(math.erfc((0.5 - margin) / (2.3 * left**0.5)) / 2, 6)
        forecast.p_away = round(math.erfc((0.5 + margin) / (2.3 * left**0.5)) / 2, 6)
        forecast.p_draw = round(1 - forecast.p_home - forecast.p_away, 6)
        return [(FORECASTS, key, encode(forecast))]

    if lead > 0:
        forecast.winner, forecast.p_home, result = "home", 1.0, 1.0
    elif lead < 0:
        forecast.winner, forecast.p_away, result = "away", 1.0, 0.0
    else:
        forecast.winner, forecast.p_draw, result = "draw", 1.0, 0.5
    step = K * (result - expected)
    messages = [(FORECASTS, key, encode(forecast))]
    for team, rating, matches in (
        (event.home, home + step, home_matches + 1),
        (event.away, away - step, away_matches + 1),
    ):
        put(team, (rating, matches))
        record = Rating(1, offset, league, team, round(rating, 2), None, matches, time)
        messages.append((RATINGS, encode((league, team)), encode(record)))
    return messages
