"""Gaussian-process kernels in state-space form.

A kernel is its transition A between two times and its prior state covariance K(t). Process noise is
then K(t₁) − A K(t₀) Aᵀ, so a filter that stores covariance as its excess over K(t) never needs it:
time only takes the excess E to A E Aᵀ. The first state variable is the value of the process.
"""

import math

from stream.events.times import YEAR
from stream.numerics.jit import helper, inlined
from stream.numerics.layout import (
    AFFINE,
    MATERN12,
    MATERN32,
    MATERN52,
    PERIODIC,
    PIECEWISE,
    SEASONAL,
    WIENER,
    Floats,
    Record,
)


@inlined
def decay(component: Record, earlier: float, later: float, new_season: bool) -> float:
    """A, for a kernel of order 1, and otherwise 1. Times are epoch seconds."""
    if component.kernel == MATERN12:
        return math.exp(-component.rate * (later - earlier) / YEAR)
    if component.kernel == SEASONAL and new_season:
        return float(component.carry)
    if component.kernel == PIECEWISE:
        for index in range(component.jump_count):
            if earlier < component.jumps[index] <= later:
                return 0.0
    return 1.0


@helper
def transition(component: Record, years: float, out: Floats) -> None:
    """Writes A, for a kernel of order 2 or 3, into the top left of `out`."""
    if component.kernel == AFFINE:
        out[0, 0], out[0, 1], out[1, 0], out[1, 1] = 1.0, years, 0.0, 1.0
        return
    x = component.rate * years
    fade = math.exp(-x)
    if component.kernel == PERIODIC:
        cosine = fade * math.cos(component.frequency * years)
        sine = fade * math.sin(component.frequency * years)
        out[0, 0], out[0, 1], out[1, 0], out[1, 1] = cosine, -sine, sine, cosine
    # Matérn states are derivatives in units of the length scale, which keeps them all of one size.
    elif component.kernel == MATERN32:
        out[0, 0], out[0, 1], out[1, 0], out[1, 1] = fade * (1 + x), fade * x, -fade * x, fade * (1 - x)
    else:
        half = x * x / 2
        out[0, 0], out[0, 1], out[0, 2] = fade * (1 + x + half), fade * (x + x * x), fade * half
        out[1, 0], out[1, 1], out[1, 2] = -fade * half, fade * (1 + x - x * x), fade * (x - half)
        out[2, 0], out[2, 1], out[2, 2] = fade * (half - x), fade * (x * x - 3 * x), fade * (1 - 2 * x + half)


@inlined
def prior_covariance(component: Record, variable: int, born: float, time: float) -> float:
    """K(t)[variable, 0]: the prior covariance of a state variable with the value of the process."""
    variance: float = component.variance
    if component.kernel == WIENER or component.kernel == AFFINE:
        years: float = (time - (born if math.isnan(component.start) else component.start)) / YEAR
        growth: float = component.growth
        if component.kernel == WIENER:
            return variance + growth * max(years, 0.0)
        return growth * years if variable else variance + growth * years * years
    if variable == 0:
        return variance
    return -variance / 3 if component.kernel == MATERN52 and variable == 2 else 0.0
