"""What a filter's gap and pace say about a match, and what its result says about them."""

import math

from stream.numerics import goals
from stream.numerics.jit import helper, inlined
from stream.numerics.kalman import Lesson, Moments, absorb, marginal
from stream.numerics.layout import (
    AWAY_SCORE,
    EXPECTED_AWAY,
    EXPECTED_HOME,
    GAP,
    GAP_VARIANCE,
    GAUSSIAN,
    HOME_SCORE,
    LOGIT,
    MARGIN,
    ODDS_AWAY,
    ODDS_HOME,
    OUTCOME,
    P_AWAY,
    P_DRAW,
    P_HOME,
    PACE,
    PACE_VARIANCE,
    POISSON,
    PROBIT,
    RETIRED,
    SHARE,
    SKELLAM,
    STANDARDISED,
    Floats,
    Record,
)
from stream.numerics.likelihoods import Evidence, gaussian, logit, normal_cdf, poisson, probit, skellam
from stream.numerics.tallies import by_context


@helper
def predict(model: Record, moments: Moments, draws: float, belief: Floats) -> None:
    """Fills `belief`; `draws` multiplies the model's allowance for a draw."""
    gap, variance = moments.gap, moments.gap_variance
    belief[GAP], belief[GAP_VARIANCE] = gap, variance
    belief[PACE], belief[PACE_VARIANCE] = moments.pace, moments.pace_variance
    belief[MARGIN] = belief[EXPECTED_HOME] = belief[EXPECTED_AWAY] = math.nan
    if model.likelihood == POISSON or model.likelihood == SKELLAM:
        log_rate = moments.pace + moments.pace_variance / 2
        home, draw, away = goals.uncertain_chances(model.gap_stretch * gap, variance, log_rate)
        draw *= model.draw_inflation * draws
        total = home + draw + away
        belief[P_HOME], belief[P_DRAW], belief[P_AWAY] = home / total, draw / total, away / total
        belief[EXPECTED_HOME] = goals.rate(log_rate + gap + variance / 2)
        belief[EXPECTED_AWAY] = goals.rate(log_rate - gap + variance / 2)
        belief[MARGIN] = belief[EXPECTED_HOME] - belief[EXPECTED_AWAY]
        return
    margin = model.draw_margin * draws
    if model.likelihood == LOGIT:
        home = math.exp(logit(gap, variance, 1.0, margin)[0])
        away = math.exp(logit(gap, variance, -1.0, margin)[0])
    else:
        scale = math.sqrt(model.forecast_noise + variance)
        home = normal_cdf((gap - margin) / scale)
        away = normal_cdf((-gap - margin) / scale) if margin > 0 else 1 - home
    belief[P_HOME], belief[P_DRAW], belief[P_AWAY] = home, 1 - home - away, away
    if not math.isnan(model.total_noise):
        belief[EXPECTED_HOME] = max((moments.pace + gap) / 2, 0.0)
        belief[EXPECTED_AWAY] = max((moments.pace - gap) / 2, 0.0)


@helper
def observe(model: Record, prior: Moments, row: Floats, draws: float, typical_margin: float) -> Lesson:
    """All that a result teaches: its odds, then its scores or else its outcome."""
    lesson = Lesson(0.0, 0.0, 0.0, 0.0, 0.0)
    if not math.isnan(model.odds_noise + row[ODDS_HOME] + row[ODDS_AWAY]):
        mean, variance, along_gap, along_pace = marginal(prior, lesson, 1.0, 0.0)
        implied = model.odds_scale * math.log(row[ODDS_AWAY] / row[ODDS_HOME])
        _, slope, curvature = gaussian(mean, variance, implied, model.odds_noise)
        lesson = absorb(lesson, along_gap, along_pace, capped(model, slope, curvature), curvature)

    weight = by_context(model, model.weight, row) * (model.retired_weight if row[RETIRED] else 1.0)
    scored = not math.isnan(row[HOME_SCORE]) and row[RETIRED] == 0
    if scored and model.likelihood == POISSON:
        for side in (1.0, -1.0):
            mean, variance, along_gap, along_pace = marginal(prior, lesson, side, 1.0)
            _, slope, curvature = poisson(mean, variance, row[HOME_SCORE if side > 0 else AWAY_SCORE])
            lesson = absorb(
                lesson, along_gap, along_pace, weight * capped(model, slope, curvature), weight * curvature
            )
        return lesson

    mean, variance, along_gap, along_pace = marginal(prior, lesson, 1.0, 0.0)
    if scored and model.likelihood == GAUSSIAN:
        _, slope, curvature = gaussian(
            mean, variance, observed_margin(model, row, typical_margin), model.noise
        )
    elif scored and model.likelihood == SKELLAM:
        log_rate = min(max(prior.pace, -goals.MOST_LOG_RATE), goals.MOST_LOG_RATE)
        _, slope, curvature = skellam(mean, variance, row[HOME_SCORE] - row[AWAY_SCORE], log_rate)
    else:
        _, slope, curvature = _outcome_evidence(model, mean, variance, prior.pace, row[OUTCOME], draws)
    lesson = absorb(
        lesson, along_gap, along_pace, weight * capped(model, slope, curvature), weight * curvature
    )

    if scored and not math.isnan(model.total_noise):
        mean, variance, along_gap, along_pace = marginal(prior, lesson, 0.0, 1.0)
        _, slope, curvature = gaussian(mean, variance, row[HOME_SCORE] + row[AWAY_SCORE], model.total_noise)
        lesson = absorb(
            lesson, along_gap, along_pace, weight * capped(model, slope, curvature), weight * curvature
        )
    return lesson


@inlined
def observed_margin(model: Record, row: Floats, typical_margin: float) -> float:
    """The number that a Gaussian likelihood sees."""
    margin: float = row[HOME_SCORE] - row[AWAY_SCORE]
    if model.margin == SHARE and margin != 0:
        margin /= row[HOME_SCORE] + row[AWAY_SCORE]
    elif model.margin == STANDARDISED:
        margin /= typical_margin
    if not math.isinf(model.margin_cap):
        margin = model.margin_cap * math.tanh(margin / model.margin_cap)
    return float(margin + model.winner_bonus * row[OUTCOME])


@inlined
def _outcome_evidence(
    model: Record, mean: float, variance: float, pace: float, outcome: float, draws: float
) -> Evidence:
    if model.likelihood == LOGIT:
        return logit(mean, variance, outcome, model.draw_margin * draws)
    if model.likelihood == PROBIT or model.likelihood == GAUSSIAN:
        return probit(mean, variance, outcome, model.draw_margin * draws, model.noise)
    # With n goals expected, the goal difference is about N(n · gap, n), and a draw is within a half of 0.
    expected_goals = 2 * goals.rate(pace)
    return probit(mean, variance, outcome, 0.5 / expected_goals, 1 / expected_goals)


@inlined
def capped(model: Record, slope: float, curvature: float) -> float:
    """Limits what a freak result teaches. For a Gaussian, slope / √−curvature is its error in deviations."""
    if math.isinf(model.surprise_cap) or curvature >= 0:
        return slope
    return slope / math.sqrt(1 - slope * slope / (curvature * model.surprise_cap * model.surprise_cap))
