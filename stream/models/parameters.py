"""Packs a declared model into the record that compiled code reads."""

import math
from typing import Final

import numpy as np

from stream.events.errors import ConfigError
from stream.events.times import parse_time
from stream.models import kernels
from stream.models.spec import ContextColumn, Elo, Filter, ModelSpec, Newcomers, Term
from stream.numerics import elo, layout, skills, stakes
from stream.numerics.layout import Record, Records

KINDS: Final = {"league": layout.LEAGUE, "pair": layout.PAIR, "team": layout.TEAM}
LOGITS_PER_PROBIT: Final = 1.702

_LIKELIHOODS: Final = {
    "probit": layout.PROBIT,
    "logit": layout.LOGIT,
    "gaussian": layout.GAUSSIAN,
    "poisson": layout.POISSON,
    "skellam": layout.SKELLAM,
}
_FEATURES: Final = {
    "always": layout.ALWAYS,
    "home": layout.AT_HOME,
    "experience": layout.EXPERIENCE,
    "debut": layout.DEBUT,
    "absence": layout.ABSENCE,
    "short_rest": layout.SHORT_REST,
    "injury": layout.INJURY,
    "stakes": layout.STAKES,
}
_MARGINS: Final = {
    "difference": layout.DIFFERENCE,
    "share": layout.SHARE,
    "standardised": layout.STANDARDISED,
}
_BATCHES: Final = {
    "match": layout.BY_MATCH,
    "day": layout.BY_DAY,
    "week": layout.BY_WEEK,
    "month": layout.BY_MONTH,
    "season": layout.BY_SEASON,
}
_KERNELS: Final = {  # The tag, and how many state variables it takes
    kernels.Constant: (layout.CONSTANT, 1),
    kernels.Piecewise: (layout.PIECEWISE, 1),
    kernels.Seasonal: (layout.SEASONAL, 1),
    kernels.Wiener: (layout.WIENER, 1),
    kernels.Affine: (layout.AFFINE, 2),
    kernels.Matern12: (layout.MATERN12, 1),
    kernels.Matern32: (layout.MATERN32, 2),
    kernels.Matern52: (layout.MATERN52, 3),
    kernels.Periodic: (layout.PERIODIC, 2),
}


def pack(spec: ModelSpec) -> Records:
    """An array of one `layout.MODEL`."""
    models = np.zeros(1, layout.MODEL)
    model, columns = models[0], spec.columns
    if len(columns) > layout.MAX_CONTEXTS:
        raise ConfigError(
            f"the model reads {len(columns)} context values; the limit is {layout.MAX_CONTEXTS}"
        )
    model.context_count = len(columns)
    model.initial_rating = spec.initial_rating
    model.draw_margin = spec.draw_margin
    model.has_draws = spec.draw_margin > 0
    model.usual_sharpness, model.flukes = spec.sharpness, spec.flukes
    model.draw_prior = spec.draw_prior or math.inf
    model.sharpening_variance = spec.sharpening**2
    model.forgetting = 1 - 1 / spec.memory
    model.sharpness[:] = model.weight[:] = 1.0
    for occasion in spec.occasions:
        model.sharpness[columns.index(occasion.column)] *= occasion.sharpness
        model.weight[columns.index(occasion.column)] *= occasion.weight
    model.blocks["header"] = layout.HEADER
    model.blocks["header"][layout.LEAGUE] = layout.LEAGUE_HEADER
    if isinstance(spec, Elo):
        _pack_elo(spec, model)
    else:
        _pack_filter(spec, model, columns)
    return models


def _pack_elo(spec: Elo, model: Record) -> None:
    model.family = layout.ELO
    model.rating_scale = 1.0
    model.margin_per_gap = 1 / spec.spread if spec.spread else math.nan
    for name in (
        "k",
        "home_advantage",
        "home_k",
        "momentum",
        "margin_of_victory",
        "autocorrelation",
        "reversion",
    ):
        model.elo[name] = getattr(spec, name)
    model.elo["revert_to"] = 0.0 if spec.revert_to is None else spec.revert_to - spec.initial_rating
    model.elo["batch"] = _BATCHES[spec.batch]
    model.blocks["half"][layout.LEAGUE] = elo.LEAGUE_HALF
    model.blocks["half"][layout.TEAM] = elo.TEAM_HALF


def _pack_filter(spec: Filter, model: Record, columns: list[ContextColumn]) -> None:
    model.family = layout.FILTER
    model.likelihood = _LIKELIHOODS[spec.likelihood]
    model.rating_scale = rating_scale(spec)
    model.noise = spec.noise**2
    model.forecast_noise = (spec.forecast_noise or spec.noise) ** 2
    model.total_noise = (spec.total_noise or math.nan) ** 2
    model.margin = _MARGINS[spec.margin]
    model.margin_cap = spec.margin_cap or math.inf
    model.winner_bonus = spec.winner_bonus
    model.margin_per_gap = 1.0 if spec.in_points else math.nan
    model.surprise_cap = spec.surprise_cap or math.inf
    model.retired_weight = spec.retired_weight
    model.draw_inflation = spec.draw_inflation
    if spec.counts_goals:
        model.has_draws = spec.draw_inflation > 0
        model.gap_stretch, model.usual_sharpness = spec.sharpness, 1.0
    model.odds_noise = math.nan
    if spec.odds:
        model.odds_scale, model.odds_noise = spec.odds.scale, spec.odds.noise**2
    if spec.newcomers:
        _pack_newcomers(spec.newcomers, model)
    if spec.practice:
        model.practice_gain, model.practice_matches = spec.practice.gain, spec.practice.matches
        model.ageing = spec.practice.ageing
    if spec.newcomers or any(term.feature == "injury" for term in spec.terms):
        model.blocks["header"][layout.TEAM] = layout.LONG_HEADER
    if any(term.places for term in spec.terms):
        model.keeps_table = True
        model.blocks["header"][[layout.LEAGUE, layout.TEAM]] = stakes.LEAGUE_HEADER, stakes.TEAM_HEADER
    for per, kind in KINDS.items():
        terms = sorted((term for term in spec.terms if term.per == per), key=lambda term: not term.is_skill)
        if terms or kind != layout.PAIR:
            _pack_block(terms, model.blocks[kind], columns)


def _pack_newcomers(newcomers: Newcomers, model: Record) -> None:
    model.blocks["header"][layout.LEAGUE] = skills.PLACING_HEADER
    packed = model.newcomers
    packed.placed, packed.doubt, packed.prior = True, newcomers.doubt**2, newcomers.prior or math.inf
    for name in ("offset", "certainty", "matching", "absent_days", "pull"):
        packed[name] = getattr(newcomers, name)


def _pack_block(terms: list[Term], block: Record, columns: list[ContextColumn]) -> None:
    for term in terms:
        for column in term.columns:
            for position, kernel in enumerate(term.kernels):
                tag, order = _KERNELS[type(kernel)]
                if block.order + order > layout.MAX_ORDER:
                    raise ConfigError(
                        f"the `terms` for each {term.per} need more than {layout.MAX_ORDER} state variables"
                    )
                component = block.components[block.component_count]
                component.kernel, component.offset, component.order = tag, block.order, order
                component.prior_mean = term.mean if position == 0 else 0.0
                component.on_pace, component.is_skill = term.affects == "pace", term.is_skill
                component.feature, component.days = _FEATURES[term.feature], term.days
                component.place_count, component.places[: len(term.places)] = len(term.places), term.places
                component.context = columns.index(column) if column else -1
                _pack_kernel(kernel, component)
                block.order += order
                block.component_count += 1
    block.half = block.header + block.order + block.order * (block.order + 1) // 2


def _pack_kernel(kernel: kernels.Kernel, component: Record) -> None:
    component.variance = kernel.sd**2
    match kernel:
        case kernels.Piecewise(jumps=jumps):
            component.jump_count = len(jumps)
            component.jumps[: len(jumps)] = [parse_time(jump) for jump in jumps]
        case kernels.Seasonal(carry=carry):
            component.carry = carry
        case kernels.Wiener(drift=spread, start=start) | kernels.Affine(slope=spread, start=start):
            component.growth = spread**2
            component.start = parse_time(start) if start else math.nan
        case kernels.Matern12(years=years):
            component.rate = math.sqrt(2 * component.order - 1) / years
        case kernels.Periodic(period=period, years=fade):
            component.frequency = 2 * math.pi / period
            component.rate = 1 / fade if fade else 0.0


def rating_scale(spec: Filter) -> float:
    """Elo points for one unit of skill, so that a rating gap means about the odds that it does in Elo."""
    return elo.POINTS_PER_LOGIT * LOGITS_PER_PROBIT * spec.sharpness / gap_noise(spec)


def gap_noise(spec: Filter) -> float:
    """The standard deviation of a match's luck, in units of skill."""
    if spec.likelihood == "logit":
        return LOGITS_PER_PROBIT
    if not spec.counts_goals:
        return spec.forecast_noise or spec.noise
    usual = [
        term for term in spec.terms if (term.affects, term.feature, term.field) == ("pace", "always", None)
    ]
    log_rate = sum(term.mean * (2 if term.per == "team" else 1) for term in usual)
    return 1 / math.sqrt(2 * math.exp(min(max(log_rate, -10), 10)))
