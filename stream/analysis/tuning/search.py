"""Chooses a likelihood, kernels and terms, one step at a time, keeping only what clearly helps."""

import math
from collections.abc import Callable, Iterable
from typing import Final

from msgspec.structs import replace

from stream.analysis.tuning import candidates
from stream.analysis.tuning.fitting import CALIBRATING, fit
from stream.analysis.tuning.knobs import find_knobs
from stream.analysis.tuning.objective import Objective
from stream.events.errors import ConfigError
from stream.models.spec import Filter
from stream.numerics import layout

_QUICK_STEPS: Final = 3
_ENOUGH_TO_RULE_OUT_DRAWS: Final = 1000  # Matches
_MAIN_KEYS: Final = {"noise", "winner_bonus", *CALIBRATING}


def choose(
    generic: Filter,
    objective: Objective,
    changes: Iterable[tuple[str, candidates.Change]],
    describe: Callable[[str], None],
) -> Filter:
    """Models are compared on outcomes alone, which all of them forecast."""

    def loss(spec: Filter) -> float:
        return float(objective(spec).outcomes.sum())

    # The Bayesian information criterion's price of one more number.
    price = max(math.log(len(objective)) / 2, 2.0)
    best, least = generic, math.inf
    for start in candidates.likelihoods(_without_unused(generic, objective), objective):
        describe(f"Trying the {start.likelihood} likelihood")
        main = [
            knob for knob in find_knobs(start) if knob.name in _MAIN_KEYS or knob.name.startswith("skill.")
        ]
        spec = fit(start, main, objective, _QUICK_STEPS)
        if (reached := loss(spec)) < least - price:
            best, least = spec, reached

    for name, change in changes:
        describe(f"Trying {name}")
        start, known = change(best), set(find_knobs(best))
        new = [knob for knob in find_knobs(start) if knob not in known]
        try:
            spec = fit(start, new, objective, _QUICK_STEPS)
        except ConfigError:  # The change needs more state than a block has.
            continue
        if (reached := loss(spec)) < least - price * max(len(new), 1):
            best, least = spec, reached
    return best


def _without_unused(spec: Filter, objective: Objective) -> Filter:
    """Leaves out what the matches never call on, so that the file says only what matters."""
    fields = objective.matches.fields
    terms = [term for term in spec.terms if term.feature != "home" or fields[layout.VENUE].any()]
    spec = replace(spec, terms=tuple(terms))
    if not objective.has_draws and len(objective) >= _ENOUGH_TO_RULE_OUT_DRAWS:
        spec = replace(spec, draw_margin=0.0, draw_prior=None)
    return spec
