"""Ties a model of play to the pre-match belief, whichever model that came from."""

import math
from typing import Final

from stream.numerics.jit import helper, inlined
from stream.numerics.layout import USUAL_COUNT, USUAL_MARGIN, USUAL_TOTAL, Floats, Record
from stream.numerics.rating import CHANCE_STEPS, rounded
from stream.numerics.tallies import LEAST_CHANCE

TINY: Final = 1e-30
CORRECTIONS: Final = 2
"""Rescalings of the gap towards the belief. Weights on the outcomes take up the little that is left."""
_MOST_GAP: Final = 4.0
_FORMAT_WEIGHT: Final = 3.0  # A format's own figures count as this many results


@helper
def edge(home: float, away: float) -> float:
    """Roughly the probit of the home side's share of the wins (Pólya's formula)."""
    share = (home + TINY) / (home + away + 2 * TINY)
    size = math.sqrt(max(-math.pi / 2 * math.log(4 * share * (1 - share) + TINY), 0.0))
    return size if share > 0.5 else -size


@inlined
def bounded(gap: float) -> float:
    return min(max(gap, -_MOST_GAP), _MOST_GAP)


@helper
def corrected(gap: float, wanted: float, home: float, away: float) -> float:
    """A gap nearer to giving the `wanted` edge than this one, which gave these chances."""
    reached = edge(home, away)
    return bounded(gap * wanted / reached) if abs(reached) > 1e-4 else gap


@inlined
def _blended(own: float, learned: float, count: float) -> float:
    return (_FORMAT_WEIGHT * own + count * learned) / (_FORMAT_WEIGHT + count)


@inlined
def usual_total(sport: Record, belief: Floats) -> float:
    return _blended(sport.total, belief[USUAL_TOTAL], belief[USUAL_COUNT])


@inlined
def usual_spread(sport: Record, belief: Floats, recognised: bool) -> float:
    """A format that was only recognised may be the nearest to a sport that has none, with other margins."""
    margin = _blended(sport.margin, belief[USUAL_MARGIN], belief[USUAL_COUNT] if recognised else 0.0)
    return float(sport.spread * margin / sport.margin)


@helper
def published(home: float, draw: float, away: float) -> tuple[float, float, float]:
    """Chances in proportion to these, rounded so that they sum to 1. A score can yet be taken back."""
    total = home + draw + away
    home = min(max(rounded(home / total, CHANCE_STEPS), LEAST_CHANCE), 1 - LEAST_CHANCE)
    draw = min(rounded(draw / total, CHANCE_STEPS), 1 - home - LEAST_CHANCE)
    return home, rounded(draw, CHANCE_STEPS), rounded(1 - home - draw, CHANCE_STEPS)
