"""What in-play code is given: an array of formats, and one array that holds a belief and a snapshot."""

from collections.abc import Callable
from typing import Final

from stream.numerics.jit import Arguments, BriefEntryPoint, Result
from stream.numerics.layout import BELIEF_SIZE, record_type

_WORK_OF_A_CALL: Final = 0.2


class PerSnapshot(BriefEntryPoint[Arguments, Result]):
    """An entry point that is called for each snapshot, through `quickest`."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        super().__init__(function)
        self.quickest: Callable[Arguments, Result] = self._choose
        """Takes arguments of the same types every time, so that numba need not check them."""

    def _choose(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if self.sized(_WORK_OF_A_CALL) is self.interpreted:
            return self.interpreted(*arguments, **keywords)
        self.quickest = self.bound(*arguments)
        return self.quickest(*arguments, **keywords)


GOALS, POINTS, SETS = range(3)
DRAW, OVERTIME, PLAY_ON = range(3)
"""What a level score after regulation time leads to, unless the match is a knockout."""
WITHIN_PERIOD, SINCE_START, COUNTDOWN, NO_CLOCK = range(4)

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
    OPENED,  # The format that `OPENING` has been worked out for
    OPENING,  # Eight numbers that depend only on the belief, kept between snapshots
) = range(BELIEF_SIZE, BELIEF_SIZE + 15)
SITUATION_SIZE: Final = OPENING + 8
UNOPENED, FORMAT_ONLY = -1.0, -2.0
"""Further values of `OPENED`. The second asks for nothing but the likeliest format."""
