"""What every model learns about a league from running tallies: draws, margins and its own calibration."""

import math
from typing import Final

from stream.numerics.jit import inlined
from stream.numerics.layout import (
    AWAY_SCORE,
    CONTEXTS,
    DRAWS,
    DRAWS_EXPECTED,
    EDGE_BY_MARGIN,
    EDGE_SQUARED,
    GAP,
    HOME_SCORE,
    MARGIN,
    MARGIN_SIZES,
    OUTCOME,
    P_AWAY,
    P_DRAW,
    P_HOME,
    RETIRED,
    SCORED,
    SHARPENING,
    SHARPENING_INFORMATION,
    TOTALS,
    TOTALS_COUNTED,
    USUAL_COUNT,
    USUAL_MARGIN,
    USUAL_TOTAL,
    Floats,
    Record,
)
from stream.numerics.likelihoods import sigmoid

LEAST_CHANCE: Final = 1e-6
"""No outcome that the model allows is ever given no chance, even after rounding."""
_MOST_DRAW_FACTOR: Final = 30.0
_EDGE_PRIOR: Final = 2.0


@inlined
def draw_factor(model: Record, states: Floats, league: int) -> float:
    """Draws seen over draws expected: it multiplies the model's own allowance for them."""
    if math.isinf(model.draw_prior):
        return 1.0
    factor: float = (states[league + DRAWS] + model.draw_prior) / (
        states[league + DRAWS_EXPECTED] + model.draw_prior
    )
    return min(factor, _MOST_DRAW_FACTOR)


@inlined
def typical_margin(states: Floats, league: int) -> float:
    """The mean winning margin."""
    return float(states[league + MARGIN_SIZES] / states[league + SCORED]) if states[league + SCORED] else 1.0


@inlined
def by_context(model: Record, factors: Floats, row: Floats) -> float:
    product = 1.0
    for column in range(model.context_count):
        if row[CONTEXTS + column] != 0:
            product *= factors[column]
    return product


@inlined
def calibrate(model: Record, states: Floats, league: int, row: Floats, belief: Floats) -> float:
    """Finishes a model's raw chances and margin. Returns the log odds that `learn` needs."""
    home, away = max(belief[P_HOME], LEAST_CHANCE), max(belief[P_AWAY], LEAST_CHANCE)
    decisive = min(home + away, 1 - 2 * LEAST_CHANCE) if model.has_draws else 1.0
    share = home / (home + away)
    if model.flukes > 0:
        share += model.flukes * (0.5 - share)
    sharpness = model.usual_sharpness * by_context(model, model.sharpness, row)
    log_odds = 0.0
    if sharpness != 1 or model.sharpening_variance > 0:
        log_odds = sharpness * math.log(share / (1 - share))
        share = sigmoid((1 + states[league + SHARPENING]) * log_odds)
    home = min(max(share * decisive, LEAST_CHANCE), decisive - LEAST_CHANCE)
    belief[P_HOME], belief[P_DRAW], belief[P_AWAY] = home, 1 - decisive, decisive - home
    belief[USUAL_COUNT] = counted = states[league + TOTALS_COUNTED]
    belief[USUAL_TOTAL] = states[league + TOTALS] / counted if counted else 0.0
    belief[USUAL_MARGIN] = typical_margin(states, league)
    if not math.isnan(model.margin_per_gap):
        belief[MARGIN] = model.margin_per_gap * belief[GAP]
    elif math.isnan(belief[MARGIN]):
        # A regression of margins on the forecast's edge, starting from the typical margin.
        slope = (states[league + EDGE_BY_MARGIN] + _EDGE_PRIOR * belief[USUAL_MARGIN]) / (
            states[league + EDGE_SQUARED] + _EDGE_PRIOR
        )
        belief[MARGIN] = max(slope, 0.0) * (2 * home - decisive)
    return log_odds


@inlined
def learn(
    model: Record, states: Floats, league: int, row: Floats, belief: Floats, log_odds: float, draws: float
) -> None:
    """Counts a result, whose forecast was `belief` with a `draw_factor` of `draws`."""
    keep = model.forgetting
    states[league + DRAWS] = keep * states[league + DRAWS] + (row[OUTCOME] == 0)
    states[league + DRAWS_EXPECTED] = keep * states[league + DRAWS_EXPECTED] + belief[P_DRAW] / draws
    margin = row[HOME_SCORE] - row[AWAY_SCORE]
    if not math.isnan(margin) and row[RETIRED] == 0:
        edge = belief[P_HOME] - belief[P_AWAY]
        states[league + EDGE_BY_MARGIN] = keep * states[league + EDGE_BY_MARGIN] + edge * margin
        states[league + EDGE_SQUARED] = keep * states[league + EDGE_SQUARED] + edge * edge
        states[league + TOTALS] = keep * states[league + TOTALS] + row[HOME_SCORE] + row[AWAY_SCORE]
        states[league + TOTALS_COUNTED] = keep * states[league + TOTALS_COUNTED] + 1
        if margin != 0:
            states[league + SCORED] = keep * states[league + SCORED] + 1
            states[league + MARGIN_SIZES] = keep * states[league + MARGIN_SIZES] + abs(margin)
    if model.sharpening_variance > 0 and row[OUTCOME] != 0:
        # One Newton step of a logistic regression of who won on the model's log odds.
        share = sigmoid((1 + states[league + SHARPENING]) * log_odds)
        information = keep * states[league + SHARPENING_INFORMATION] + log_odds * log_odds * share * (
            1 - share
        )
        step = log_odds * ((row[OUTCOME] > 0) - share) / (information + 1 / model.sharpening_variance)
        states[league + SHARPENING_INFORMATION] = information
        states[league + SHARPENING] = min(max(states[league + SHARPENING] + step, -0.8), 3.0)
