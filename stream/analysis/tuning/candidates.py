"""The models that a search tries: likelihoods that suit the scores, and changes to a model's terms."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Final, TypeAlias

import numpy as np
import polars as pl
from msgspec.structs import replace

from stream.analysis.tuning.knobs import in_other_units
from stream.analysis.tuning.objective import Objective
from stream.models import kernels
from stream.models.parameters import LOGITS_PER_PROBIT, gap_noise
from stream.models.spec import Filter, Occasion, Odds, Practice, Term, label

Change: TypeAlias = Callable[[Filter], Filter]

MOST_CONTEXT_VALUES: Final = 6
_MOST_GOALS: Final = 20.0  # In a usual match; above it, scores are not counts of rare events
_FEWEST_SCORES: Final = 10


def likelihoods(generic: Filter, objective: Objective) -> Iterator[Filter]:
    """The generic model restated for each likelihood that the matches allow, the most informative first."""
    outcomes_only = replace(generic, margin="difference", forecast_noise=None, winner_bonus=0.0)
    probit = replace(outcomes_only, likelihood="probit")
    home, away = objective.home_scores, objective.away_scores
    decisive = home != away
    if decisive.sum() >= _FEWEST_SCORES and len({*home[:1000], *away[:1000]}) > 2:
        margins, totals = np.abs(home - away)[decisive], home + away
        if totals.mean() < _MOST_GOALS and not (home % 1).any() and not (away % 1).any():
            yield _poisson(probit, float(totals.mean()))
        yield _in_points(in_other_units(generic, float(margins.mean())), totals)
        yield generic
        yield replace(in_other_units(generic, float((margins / totals[decisive]).mean())), margin="share")
    yield in_other_units(probit, 1 / probit.noise)
    yield replace(in_other_units(probit, LOGITS_PER_PROBIT / probit.noise), likelihood="logit", noise=1.0)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _pace_terms(usual: float, spread: float) -> tuple[Term, Term]:
    level = kernels.Wiener(sd=_rounded(spread), drift=_rounded(spread / 20))
    return (
        Term("pace", (kernels.Matern12(sd=_rounded(spread / 4), years=3.0),), affects="pace"),
        Term("scoring level", (level,), per="league", affects="pace", mean=_rounded(usual)),
    )


def _poisson(probit: Filter, goals: float) -> Filter:
    spec = in_other_units(probit, 1 / (probit.noise * math.sqrt(goals)))
    terms = (*spec.terms, *_pace_terms(math.log(goals / 2), 0.25))
    inflation = float(probit.draw_margin > 0)
    return replace(
        spec, likelihood="poisson", terms=terms, noise=1.0, draw_margin=0.0, draw_inflation=inflation
    )


def _in_points(spec: Filter, totals: Any) -> Filter:
    spread = float(totals.std()) or 1.0
    terms = (*spec.terms, *_pace_terms(float(totals.mean()), spread))
    return replace(spec, margin="difference", terms=terms, total_noise=_rounded(spread))


def changes(frame: pl.DataFrame, context: Sequence[str]) -> Iterator[tuple[str, Change]]:
    """Each with what it is called. Sizes start as shares of the noise, so they suit any likelihood."""
    yield "practice", lambda spec: replace(spec, practice=Practice(_of_noise(spec, 0.2), 8.0))
    yield "a random walk", partial(_with_trend, kernels.Wiener, {"sd": 0.6, "drift": 0.2})
    yield "a smooth trend", partial(_with_trend, kernels.Matern32, {"sd": 0.6}, years=8.0)
    yield "career slopes", lambda spec: _with_term(spec, "slope", kernels.Affine(_of_noise(spec, 0.03)))
    yield (
        "head-to-head terms",
        lambda spec: _with_term(spec, "head to head", _constant(spec, 0.2), per="pair"),
    )
    yield "debuts", lambda spec: _with_effect(spec, "debut", -0.1)
    yield "absence", lambda spec: _with_effect(spec, "absence", -0.04, days=30.0)
    yield "flukes", lambda spec: replace(spec, flukes=0.02)
    if (frame["finish"] == "retired").any():
        yield "injuries", lambda spec: _with_effect(spec, "injury", -0.1)
    if frame["season"].count():
        yield (
            "jumps between seasons",
            lambda spec: _with_term(spec, "season", kernels.Seasonal(_of_noise(spec, 0.2), 0.5)),
        )
        yield "title and survival", lambda spec: _with_effect(spec, "stakes", 0.5, places=(1, -3))
    if frame["odds_home"].count():
        yield (
            "closing odds",
            lambda spec: replace(spec, odds=Odds(_of_noise(spec, 0.5), _of_noise(spec, 0.15))),
        )
    for field in context:
        values = _commonest(frame, field)
        if len(values) > 1:
            yield f"skills by {field}", partial(_with_skills_by, field, values)
    for value in _commonest(frame, "best_of")[1:]:
        occasion = Occasion("best_of", (value,), sharpness=1.1)
        yield f"best of {value}", partial(_with_occasion, occasion)


def _of_noise(spec: Filter, share: float) -> float:
    return _rounded(share * gap_noise(spec))


def _constant(spec: Filter, share: float) -> kernels.Constant:
    return kernels.Constant(_of_noise(spec, share))


def _with_term(spec: Filter, name: str, kernel: kernels.Kernel, **keys: Any) -> Filter:
    return replace(spec, terms=(*spec.terms, Term(name, (kernel,), **keys)))


def _with_effect(spec: Filter, feature: str, share: float, **keys: Any) -> Filter:
    mean = _of_noise(spec, share)
    return _with_term(spec, feature, kernels.Constant(0.0), per="league", feature=feature, mean=mean, **keys)


def _with_trend(kind: Any, shares: dict[str, float], spec: Filter, **keys: float) -> Filter:
    """Replaces the slowest kernel of the skill."""
    skill, *others = spec.terms
    trend = kind(**{key: _of_noise(spec, share) for key, share in shares.items()}, **keys)
    return replace(spec, terms=(replace(skill, kernels=(trend, *skill.kernels[1:])), *others))


def _with_skills_by(field: str, values: tuple[str, ...], spec: Filter) -> Filter:
    kernel = kernels.Matern12(sd=_of_noise(spec, 0.15), years=10.0)
    return _with_term(spec, f"skill by {field}", kernel, field=field, each=values)


def _with_occasion(occasion: Occasion, spec: Filter) -> Filter:
    return replace(spec, occasions=(*spec.occasions, occasion))


def _commonest(frame: pl.DataFrame, field: str) -> tuple[str, ...]:
    if field not in frame.columns:
        return ()
    counts = frame[field].drop_nulls().alias("value").value_counts().sort("count", "value", descending=True)
    return tuple(dict.fromkeys(map(label, counts["value"][:MOST_CONTEXT_VALUES])))
