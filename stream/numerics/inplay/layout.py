"""What in-play code is given: an array of formats, and one array that holds a belief and a snapshot."""

from typing import Final

from stream.numerics.jit import Arguments, EntryPoint, Result
from stream.numerics.layout import BELIEF_SIZE, record_type


class BriefEntryPoint(EntryPoint[Arguments, Result]):
    """A call so short that handing the GIL to another thread would cost more than it does."""

    releases_gil = False


GOALS, POINTS, SETS = range(3)
DRAW, OVERTIME, PLAY_ON = range(3)
"""What a level score after regulation time leads to, unless the match is a knockout."""
WITHIN_PERIOD, SINCE_START, COUNTDOWN = range(3)

FORMAT: Final = record_type(
    scoring=int,
    level=int,
    clock=int,
    total=float,
    spread=float,
    margin=float,
    rarity=float,
    periods=float,  # For sets, how many are usually played
    minutes=float,
    added_minutes=float,
    final_added_minutes=float,
    endgame_minutes=float,
    late_scoring=float,
    gap_growth=float,
    leading=float,
    trailing=float,
    level_caution=float,
    short_handed=float,
    extra_player=float,
    overtime_periods=float,
    overtime_minutes=float,
    overtime_pace=float,
    sudden_death=bool,
    kicks=int,
    conversion=float,
    best_of=int,
    games=int,
    deciding_games=int,
    points=int,
    tiebreak=int,
    serve=float,
    form=float,
)
"""The keys of `stream.models.sport.Sport`, which explains them."""

# A situation starts with the belief. NaN is missing.
(
    HOME_SCORE,
    AWAY_SCORE,
    PERIOD,
    CLOCK,
    HOME_RED,
    AWAY_RED,
    PROGRESS,
    HEAD_START,
    HOME_SHOOTOUT,
    AWAY_SHOOTOUT,
    HOME_KICKS,
    AWAY_KICKS,
    DOUBT,  # The variance of the gap, in units of the variance of one match's luck
    SITUATION_SIZE,
) = range(BELIEF_SIZE, BELIEF_SIZE + 14)
