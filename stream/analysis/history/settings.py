"""How a fit is run, and how it ended."""

import math
from typing import Final, Literal, TypeAlias

from msgspec import Struct

from stream.events.errors import SkillstreamError

Method: TypeAlias = Literal["ep", "cvi"]

MOST_THREADS: Final = 256
_METHODS: Final = {"ep": "Expectation propagation", "cvi": "Variational inference"}


class Settings(Struct, frozen=True, kw_only=True):
    method: Method = "ep"
    damping: float = 0.1
    """The share of each step that is held back. It rises by itself if the fit does not settle."""
    tolerance: float = 0.1
    """The fit ends when no skill moves this many Elo points over four iterations."""
    max_iterations: int = 1000
    threads: int | None = None
    """By default, one for each core."""

    def __post_init__(self) -> None:
        for valid, problem in (
            (self.method in _METHODS, "the method must be 'ep' or 'cvi'"),
            (0 <= self.damping < 1, "damping must be at least 0 and less than 1"),
            (0 < self.tolerance < math.inf, "the tolerance must be a number above 0"),
            (self.max_iterations >= 1, "there must be at least one iteration"),
            (self.threads in (None, *range(1, MOST_THREADS + 1)), f"threads must be 1 to {MOST_THREADS}"),
        ):
            if not valid:
                raise SkillstreamError(problem)


class Convergence(Struct, frozen=True):
    method: Method
    converged: bool
    iterations: int
    change: float
    """The furthest, in Elo points, that any skill or its standard deviation moved in the last four."""
    tolerance: float
    damping: float
    """As it was at the end."""

    @property
    def summary(self) -> str:
        steps = f"{self.iterations:,} iteration{'s' * (self.iterations != 1)}"
        if self.converged:
            return f"{_METHODS[self.method]} converged in {steps}."
        return (
            f"{_METHODS[self.method]} did not converge in {steps}: skills were still moving by "
            f"{self.change:.3g} Elo points, and the tolerance is {self.tolerance:g}."
        )
