"""How matches, parameters, state and results lie in the arrays that compiled code reads and writes."""

from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Records: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a structured array, with its fields as attributes."""

MAX_ORDER: Final = 24
"""The most state variables in one block's Kalman filter."""
MAX_JUMPS: Final = 128
MAX_CONTEXTS: Final = 32
MAX_PLACES: Final = 8

# A tape is a run of rows, one a match. A row has these fields, then the model's context columns,
# then a (slot, weight) pair for each member of a side; away weights are negative. NaN is missing.
TIME: Final = 0  # Epoch seconds
OUTCOME: Final = 1  # 1 home, 0 draw, -1 away; NaN only asks for a forecast
HOME_SCORE: Final = 2
AWAY_SCORE: Final = 3
RETIRED: Final = 4
VENUE: Final = 5  # 1, or 0 on neutral ground
SEASON: Final = 6  # A code for the label; 0 without one
HOME_RATING: Final = 7
AWAY_RATING: Final = 8
ODDS_HOME: Final = 9
ODDS_DRAW: Final = 10
ODDS_AWAY: Final = 11
LEAGUE_SLOT: Final = 12
PAIR_SLOT: Final = 13  # Negative when the away side sorts first; 0 without one
MEMBERS: Final = 14
CONTEXTS: Final = 15

# State is one array of blocks, one for each league, pair and team; a slot is where a block starts.
# A block has two halves: its state now, and its state before any result of its latest time, which
# is what a forecast for that time may see. All zeros is the prior.
LEAGUE: Final = 0
PAIR: Final = 1
TEAM: Final = 2

# Every half starts with these...
UPDATED: Final = 0
BORN: Final = 1
LAST_SEASON: Final = 2
MATCHES: Final = 3
HEADER: Final = 4
# ...a team's goes on, in a filter that needs them, with...
GAVE_UP: Final = 4  # Whether it retired from its latest match
LIFTED: Final = 5  # How much of its league's lift it has had
LONG_HEADER: Final = 6
# ...and a league's goes on with running tallies, before the model's own state.
DRAWS: Final = 4
DRAWS_EXPECTED: Final = 5
SCORED: Final = 6
MARGIN_SIZES: Final = 7
EDGE_BY_MARGIN: Final = 8
EDGE_SQUARED: Final = 9
SHARPENING: Final = 10
SHARPENING_INFORMATION: Final = 11
TOTALS: Final = 12
TOTALS_COUNTED: Final = 13
LEAGUE_HEADER: Final = 14

# Each row yields a belief: the forecast from results of strictly earlier time.
P_HOME: Final = 0
P_DRAW: Final = 1
P_AWAY: Final = 2
MARGIN: Final = 3
EXPECTED_HOME: Final = 4  # NaN unless the model has a pace
EXPECTED_AWAY: Final = 5
GAP: Final = 6  # Home minus away, in the model's units
GAP_VARIANCE: Final = 7
PACE: Final = 8
PACE_VARIANCE: Final = 9
USUAL_TOTAL: Final = 10  # The league's mean of both scores together
USUAL_MARGIN: Final = 11  # Its mean winning margin
USUAL_COUNT: Final = 12  # The weight of the results behind those; with 0 they mean nothing
BELIEF_SIZE: Final = 13

# Each member of a result yields a standing: rating, sd (NaN for Elo), matches, time of the latest.
STANDING_SIZE: Final = 4

ELO, FILTER = range(2)
PROBIT, LOGIT, GAUSSIAN, POISSON, SKELLAM = range(5)
CONSTANT, PIECEWISE, SEASONAL, WIENER, AFFINE, MATERN12, MATERN32, MATERN52, PERIODIC = range(9)
ALWAYS, AT_HOME, EXPERIENCE, DEBUT, ABSENCE, SHORT_REST, INJURY, STAKES = range(8)
DIFFERENCE, SHARE, STANDARDISED = range(3)
BY_MATCH, BY_DAY, BY_WEEK, BY_MONTH, BY_SEASON = range(5)


def record_type(**fields: Any) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


COMPONENT: Final = record_type(
    kernel=int,
    offset=int,  # Of its first state variable in the block's filter
    order=int,
    variance=float,
    growth=float,  # Variance a year (Wiener), or of the slope a year (affine)
    rate=float,  # 1 / length scale, a year
    frequency=float,  # Radians a year
    carry=float,
    start=float,  # Epoch seconds; NaN for the block's first match
    prior_mean=float,
    on_pace=bool,
    is_skill=bool,  # Counts towards the published rating
    feature=int,
    days=float,
    context=int,  # The column that multiplies the feature, or -1
    place_count=int,
    places=(int, MAX_PLACES),
    jump_count=int,
    jumps=(float, MAX_JUMPS),
)
"""One kernel of one term."""

BLOCK: Final = record_type(
    header=int, order=int, half=int, component_count=int, components=(COMPONENT, MAX_ORDER)
)

ELO_PARAMETERS: Final = record_type(
    k=float,
    home_advantage=float,
    home_k=float,
    momentum=float,
    margin_of_victory=bool,
    autocorrelation=float,
    reversion=float,
    revert_to=float,  # Relative to the initial rating
    batch=int,
)

NEWCOMER_PARAMETERS: Final = record_type(
    placed=bool,
    offset=float,
    doubt=float,  # Of the variance
    certainty=float,
    matching=float,
    prior=float,
    absent_days=float,
    pull=float,
)

MODEL: Final = record_type(
    family=int,
    row_by_row=bool,  # Forecasts also see earlier rows of the same time
    context_count=int,
    initial_rating=float,
    rating_scale=float,  # Elo points for one unit of skill
    has_draws=bool,
    draw_margin=float,
    draw_prior=float,
    flukes=float,
    usual_sharpness=float,
    sharpening_variance=float,
    forgetting=float,
    margin_per_gap=float,  # NaN when learned
    sharpness=(float, MAX_CONTEXTS),
    weight=(float, MAX_CONTEXTS),
    elo=ELO_PARAMETERS,
    likelihood=int,
    noise=float,
    forecast_noise=float,
    total_noise=float,  # NaN when the total score is not modelled
    margin=int,
    margin_cap=float,
    winner_bonus=float,
    surprise_cap=float,
    retired_weight=float,
    gap_stretch=float,
    draw_inflation=float,
    odds_scale=float,
    odds_noise=float,  # NaN when odds are ignored
    newcomers=NEWCOMER_PARAMETERS,
    keeps_table=bool,
    practice_gain=float,
    practice_matches=float,
    ageing=float,
    blocks=(BLOCK, 3),
)

PARTICIPANT: Final = record_type(
    kind=int,
    slot=int,
    weight=float,
    seen=int,  # Where the half starts that a forecast for this match may see
    born=float,
    state=(float, MAX_ORDER),  # The mean
    excess=(float, (MAX_ORDER, MAX_ORDER)),
    fade=(float, MAX_ORDER),
    loading=(float, MAX_ORDER),  # Of each component, in this match
    gap_gain=(float, MAX_ORDER),
    pace_gain=(float, MAX_ORDER),
    transition=(float, (3, 3)),
)
"""Scratch space for one block while it takes part in a match."""
