"""Fits a league's history."""

import math
import os
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Final, TypeAlias

import numpy as np

from stream.analysis.history import tapes
from stream.analysis.history.anchor import Levels, levels
from stream.analysis.history.ratings import History
from stream.analysis.history.settings import Convergence, Settings
from stream.events.errors import SkillstreamError
from stream.events.inputs import DEFAULT_LEAGUE
from stream.league.view import LeagueView
from stream.models.config import Config
from stream.models.spec import Elo, ModelSpec
from stream.numerics.smoother.acceleration import CYCLE
from stream.numerics.smoother.chains import Findings
from stream.numerics.smoother.crew import Crew
from stream.numerics.smoother.graph import build
from stream.numerics.smoother.solver import Solver

if TYPE_CHECKING:
    import polars as pl

OnIteration: TypeAlias = Callable[[float], None] | None
"""Called after each iteration with the change so far, as `Convergence` gives it."""

_DEFAULTS: Final = Settings()


def fit(
    model: ModelSpec, matches: tapes.Matches, settings: Settings = _DEFAULTS, on_iteration: OnIteration = None
) -> History:
    """The history of one league. Matches that are not rated are left out."""
    if isinstance(model, Elo):
        raise SkillstreamError(
            "Elo has no uncertainty, so it cannot be smoothed; choose a filter, such as the preset 'generic'"
        )
    matches = tapes.in_order(matches)
    view = LeagueView(model, tapes.only_league(matches) or DEFAULT_LEAGUE, ())
    pieces, engine = tapes.results(view.roster, matches), view.engine
    del matches  # Its columns can go as soon as they have been read.
    graph, messages = build(engine.models, engine.states, pieces)
    filtered = levels(model, graph, messages)
    findings = Findings(messages, np.zeros((len(graph.observations) + 1, 3)), settings.method == "cvi")
    with Crew(settings.threads or os.cpu_count() or 1) as crew:
        solver = Solver(engine.models, graph, findings, settings.damping, crew)
        convergence = _converge(solver, settings, on_iteration)
        log_marginal_likelihood = solver.finish(engine.states)
    lifts = Levels(filtered.times, filtered.skills - levels(model, graph, messages).skills)
    return History(view, graph, findings, lifts, log_marginal_likelihood, convergence)


def fit_leagues(
    config: Config, frame: "pl.DataFrame", settings: Settings = _DEFAULTS, on_iteration: OnIteration = None
) -> dict[str, History]:
    """The history of each league in a checked frame, under its own model."""
    return {
        league: fit(config.model_for(league), matches, settings, on_iteration)
        for (league,), matches in sorted(frame.partition_by("league", as_dict=True).items())
    }


def _converge(solver: Solver, settings: Settings, on_iteration: OnIteration) -> Convergence:
    # One step says little of the way still to go, but a whole cycle ends in a leap along it.
    moves: deque[float] = deque(maxlen=CYCLE)
    iterations, converged = 0, False
    while iterations < settings.max_iterations and not converged:
        moves.append(solver.iterate())
        if not math.isfinite(moves[-1]):
            raise SkillstreamError("the smoother diverged; try more damping, or a model with less spread")
        iterations += 1
        converged = solver.has_leapt and sum(moves) < settings.tolerance
        if on_iteration:
            on_iteration(sum(moves))
    damping = round(1 - solver.step_size, 6)
    return Convergence(settings.method, converged, iterations, sum(moves), settings.tolerance, damping)
