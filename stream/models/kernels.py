"""Kernels as a configuration declares them. Each `sd` is in the model's units of skill."""

from datetime import date
from typing import Annotated, TypeAlias

from msgspec import Meta

from stream.models.section import Fraction, NonNegative, Positive, Section
from stream.numerics.layout import MAX_JUMPS


class Constant(Section, frozen=True, tag="constant"):
    sd: NonNegative


class Piecewise(Section, frozen=True, tag="piecewise"):
    """Constant between the dates in `jumps`, and drawn afresh at each."""

    sd: NonNegative
    jumps: Annotated[tuple[date, ...], Meta(max_length=MAX_JUMPS)]


class Seasonal(Section, frozen=True, tag="season"):
    """Constant within a season; `carry` of it lasts into the next."""

    sd: NonNegative
    carry: Fraction = 0.0


class Wiener(Section, frozen=True, tag="wiener"):
    """A random walk that moves `drift` in a typical year, from `sd` at `start` or at the first match."""

    drift: NonNegative
    sd: NonNegative = 0.0
    start: date | None = None


class Affine(Section, frozen=True, tag="affine"):
    """A straight line with a typical `slope` a year, from `sd` at `start` or at the first match."""

    slope: NonNegative
    sd: NonNegative = 0.0
    start: date | None = None


class Matern12(Section, frozen=True, tag="matern12"):
    """Rough, and reverting to the mean over `years`."""

    sd: NonNegative
    years: Positive


class Matern32(Matern12, frozen=True, tag="matern32"):
    """Smooth."""


class Matern52(Matern12, frozen=True, tag="matern52"):
    """Smoother still."""


class Periodic(Section, frozen=True, tag="periodic"):
    """A cycle of `period` years, whose shape is forgotten over `years` if that is given."""

    sd: NonNegative
    period: Positive = 1.0
    years: Positive | None = None


Kernel: TypeAlias = (
    Constant | Piecewise | Seasonal | Wiener | Affine | Matern12 | Matern32 | Matern52 | Periodic
)
