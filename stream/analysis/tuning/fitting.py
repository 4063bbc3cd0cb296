"""Fits a model's numbers: Newton's method with the information matrix, held near the start by a prior."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Final, Generic

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

from stream.analysis.tuning.knobs import Knob, Spec, find_knobs, with_values
from stream.analysis.tuning.objective import SCORE_WEIGHT, Losses, Objective
from stream.models.spec import Filter
from stream.numerics.layout import Floats

CALIBRATING: Final = {"forecast_noise", "sharpness", "flukes", "draw_inflation"}
_NUDGE: Final = 1e-3
_MOST_THREADS: Final = 8
_SMALLEST_GAIN: Final = 0.05  # Nats in all
_GAIN_A_MATCH: Final = 1e-5


def fit(spec: Spec, knobs: Sequence[Knob], objective: Objective, steps: int = 20) -> Spec:
    """The most probable model, when each knob has a standard normal prior around its start.

    With few matches the prior wins and little changes, which is what keeps small files from being overfitted.
    """
    if not knobs:
        return spec
    problem = _Problem(spec, knobs, objective)
    turns = np.zeros(len(knobs))
    best = problem.loss(turns)

    def stop_when_level(intermediate_result: Any) -> None:
        nonlocal best
        gain, best = best - intermediate_result.fun, intermediate_result.fun
        if 0 < gain < max(_SMALLEST_GAIN, _GAIN_A_MATCH * len(objective)):
            raise StopIteration

    turns = minimize(
        problem.loss,
        turns,
        method="dogleg",
        jac=lambda turns: problem.derivatives(turns)[0],
        hess=lambda turns: problem.derivatives(turns)[1],
        callback=stop_when_level,
        options={"maxiter": steps, "initial_trust_radius": 3.0, "max_trust_radius": 6.0, "gtol": 0.01},
    ).x
    # Three digits are more than the matches can tell apart, and easier to read.
    return with_values(
        spec,
        {knob: float(f"{knob.value(turn):.3g}") for knob, turn in zip(knobs, turns, strict=True) if turn},
    )


def calibrate(spec: Spec, knobs: Sequence[Knob], objective: Objective) -> Spec:
    """Fits again, with learning switched off, those of `knobs` whose errors each league would learn to undo.

    A long history hides them, but a new league starts from them.
    """
    fixed = replace(spec, sharpening=0.0)
    if isinstance(spec, Filter) and spec.counts_goals:
        fixed = replace(fixed, draw_prior=None)
    if fixed == spec:
        return spec
    names = {knob.name for knob in knobs} & CALIBRATING
    fixed = fit(fixed, [knob for knob in find_knobs(fixed) if knob.name in names], objective)
    return replace(fixed, sharpening=spec.sharpening, draw_prior=spec.draw_prior)


class _Problem(Generic[Spec]):
    def __init__(self, spec: Spec, knobs: Sequence[Knob], objective: Objective) -> None:
        self._spec, self._knobs, self._objective = spec, knobs, objective
        self._effective = list(range(len(knobs)))
        self._last_losses: tuple[bytes, Losses] | None = None
        self._last_derivatives: tuple[bytes, tuple[Floats, Floats]] | None = None

    def _run(self, turns: Floats) -> Losses:
        values = {knob: knob.value(turn) for knob, turn in zip(self._knobs, turns.tolist(), strict=True)}
        return self._objective(with_values(self._spec, values))

    def _losses(self, turns: Floats) -> Losses:
        if self._last_losses is None or self._last_losses[0] != turns.tobytes():
            self._last_losses = turns.tobytes(), self._run(turns)
        return self._last_losses[1]

    def loss(self, turns: Floats) -> float:
        return self._losses(turns).total + float(turns @ turns) / 2

    def derivatives(self, turns: Floats) -> tuple[Floats, Floats]:
        if self._last_derivatives is None or self._last_derivatives[0] != turns.tobytes():
            self._last_derivatives = turns.tobytes(), self._differentiate(turns)
        return self._last_derivatives[1]

    def _differentiate(self, turns: Floats) -> tuple[Floats, Floats]:
        """The outer product of each match's gradient estimates the Hessian, at no further runs."""
        centre, identity, effective = self._losses(turns), np.eye(len(turns)), self._effective
        gradient, hessian = turns.copy(), identity.copy()
        slopes = np.empty((len(effective), len(centre.outcomes) + len(centre.scores)), np.float32)

        def nudge(row: int) -> None:
            knob = effective[row]
            losses = self._run(turns + _NUDGE * identity[knob])
            gradient[knob] += (losses.total - centre.total) / _NUDGE
            changes = (losses.outcomes - centre.outcomes, SCORE_WEIGHT**0.5 * (losses.scores - centre.scores))
            slopes[row] = np.concatenate(changes) / _NUDGE

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            list(pool.map(nudge, range(len(effective))))
        information = slopes @ slopes.T
        # A little more on the diagonal keeps the matrix positive definite through single-precision rounding.
        hessian[np.ix_(effective, effective)] += information + np.diag(1e-4 * information.diagonal())
        self._effective = [knob for knob, size in zip(effective, information.diagonal(), strict=True) if size]
        return gradient, hessian
