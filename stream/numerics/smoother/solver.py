"""Iterates over a graph, on several threads.

Work is cut into pieces by the graph alone, and sums are taken in the pieces' order, so the number of
threads changes no bit of a result.
"""

import math
from itertools import pairwise
from typing import Final, NamedTuple

import numpy as np

from stream.numerics.layout import Floats, Integers, Records
from stream.numerics.smoother import acceleration, chains, evidence
from stream.numerics.smoother.acceleration import CYCLE, WINDOW
from stream.numerics.smoother.crew import Crew
from stream.numerics.smoother.layout import LOG_EVIDENCE, SITES_PER_UNIT, Graph, workspace_type

_PIECES: Final = 24
_SMALLEST_PIECE: Final = 2048  # Sites
_LARGEST_PIECE: Final = 32_768  # Its scratch space should stay in the processor's cache
_LONGEST_MOVE: Final = 1000.0  # Elo points in one step or leap
_VARIANCE_STEP: Final = 0.4  # With longer ones, variances swing to and fro around an unbeaten team
_SETBACK: Final = 1e4  # Growth in the squared residual that calls for shorter steps
_PATIENCE: Final = 32  # Iterations without progress that do so
_SHORTEST_STEP: Final = 1 / 64
_NO_STATES: Final = np.empty(0)


class _Span(NamedTuple):
    """Some neighbouring chains, or observations, and the range of their sites or members."""

    records: slice
    sites: slice


class Solver:
    def __init__(
        self, models: Records, graph: Graph, findings: chains.Findings, damping: float, crew: Crew
    ) -> None:
        self.step_size = 1 - damping
        """Halves whenever the iteration fails to settle."""
        self._models, self._graph, self._findings, self._crew = models, graph, findings, crew
        self._scale = float(models[0].rating_scale)
        self._limit = _LONGEST_MOVE / self._scale
        site_count, width = graph.sites.loadings.shape
        size = min(max(site_count // _PIECES, _SMALLEST_PIECE), _LARGEST_PIECE)
        counts = graph.observations["site_count"]
        self._observation_spans = _spans(counts, size, np.empty(0, int))
        kind_starts = np.flatnonzero(np.diff(graph.chains["kind"])) + 1
        self._chain_spans = _spans(graph.chains["stop"] - graph.chains["start"], size, kind_starts)
        # Each of an observation's sites explains all of its error, so together they overshoot.
        self._crowding = int(counts.max(initial=2)) / 2

        longest = (span.sites for span in self._chain_spans[: crew.size])
        self._trails = [chains.new_trail(sites.stop - sites.start, width) for sites in longest]
        self._memory = np.zeros((site_count, WINDOW), np.float32)
        self._leaps = np.zeros(site_count, np.float32)
        self._taken = self._stalled = 0
        self._least_squares = math.inf

        work = 10 * site_count // SITES_PER_UNIT  # Few fits end within ten iterations.
        self._weigh, self._smooth = evidence.weigh.sized(work), chains.smooth.sized(work)
        self._step, self._leap = acceleration.step.sized(work), acceleration.leap.sized(work)
        self._add_products = acceleration.add_products.sized(work)

    @property
    def has_leapt(self) -> bool:
        """Whether the latest iterations make up a whole cycle."""
        return self._taken >= CYCLE

    def iterate(self) -> float:
        """Returns the furthest, in Elo points, that a message would have moved without damping."""
        self._crew.share(self._weigh_span, self._observation_spans)
        stepped = self._crew.share(self._step_span, self._chain_spans)
        self._taken += 1
        squares = sum(squares for _, squares, _ in stepped)
        if not math.isfinite(squares):
            return math.inf
        moved = max((largest for largest, _, _ in stepped), default=0.0)
        if self._is_failing(squares) and self.step_size > _SHORTEST_STEP:
            self.step_size /= 2
            self._taken, self._stalled, self._least_squares = 0, 0, squares
        elif self._taken % CYCLE == 0 and stepped:
            products = np.sum([products for _, _, products in stepped], axis=0)
            weights = acceleration.plan_leap(products, self._taken, self.step_size / self._crowding)
            moved += max(self._crew.share(lambda span, _: self._leap_span(span, weights), self._chain_spans))
        return moved * self._scale

    def finish(self, states: Floats) -> float:
        """Settles the findings, writes each block's last state, and returns the log marginal likelihood."""
        self._crew.share(self._weigh_span, self._observation_spans)
        parts = self._crew.share(
            lambda span, thread: self._smooth_span(span, thread, states), self._chain_spans
        )
        return float(self._findings.answers[:, LOG_EVIDENCE].sum() + sum(parts))

    def _is_failing(self, squares: float) -> bool:
        self._stalled = 0 if squares < self._least_squares else self._stalled + 1
        self._least_squares = min(self._least_squares, squares)
        return squares > _SETBACK * self._least_squares or self._stalled > _PATIENCE

    def _weigh_span(self, span: _Span, _thread: int) -> None:
        messages, answers, variational = self._findings
        observations, members = self._graph.observations[span.records], self._graph.members[span.sites]
        self._weigh(self._models, observations, members, messages, answers[span.records], variational)

    def _smooth_span(self, span: _Span, thread: int, states: Floats) -> float:
        own = self._graph.chains[span.records]
        order = self._models["blocks"]["order"][0, own["kind"][0]]
        workspace = np.zeros(1, workspace_type(order))
        return self._smooth(
            self._models, workspace, own, self._graph.sites, self._findings, self._trails[thread], states
        )

    def _step_span(self, span: _Span, thread: int) -> tuple[float, float, Floats]:
        self._smooth_span(span, thread, _NO_STATES)
        messages, memory = self._findings.messages[span.sites], self._memory[span.sites]
        sizes = self.step_size / self._crowding, self.step_size * _VARIANCE_STEP, self._limit
        largest, squares = self._step(messages, self._trails[thread], memory, self._taken % WINDOW, sizes)
        products = np.zeros((WINDOW, WINDOW))
        if (self._taken + 1) % CYCLE == 0:
            self._add_products(memory, products)
        return largest, squares, products

    def _leap_span(self, span: _Span, weights: Floats) -> float:
        sites = span.sites
        return self._leap(
            self._findings.messages[sites], self._memory[sites], self._leaps[sites], weights, self._limit
        )


def _spans(lengths: Integers, size: int, breaks: Integers) -> list[_Span]:
    """Cuts records of these `lengths` into runs of about `size` sites, the longest first."""
    starts = np.append(0, np.cumsum(lengths))
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], size))
    edges = np.unique(np.concatenate([cuts, breaks, [len(lengths)]])).tolist()
    spans = [_Span(slice(a, b), slice(int(starts[a]), int(starts[b]))) for a, b in pairwise(edges)]
    return sorted(spans, key=lambda span: span.sites.start - span.sites.stop)
