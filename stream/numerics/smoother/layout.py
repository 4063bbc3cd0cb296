"""How observations, sites and chains lie in arrays."""

from functools import cache
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream.numerics.layout import Records, record_type

MOST_OBSERVATIONS: Final = 3
"""Of one result: its odds, then both scores, or the margin and the total."""
SITES_PER_UNIT: Final = 8
"""How many sites make one of an entry point's units of work."""

OBSERVATION: Final = record_type(
    likelihood=np.int32,
    site_count=np.int32,
    value=float,  # The outcome, margin or count
    noise=float,  # A variance; for Skellam, the log rate
    draw_margin=float,
    weight=float,
    prior_mean=float,  # Of the sum that is observed; sites hold only the rest
)

CHAIN: Final = record_type(kind=int, slot=int, born=float, start=int, stop=int)
"""A block, and the range of its sites."""

# A message is what a site tells its observation about its block's share: the cavity distribution in
# expectation propagation, and the posterior in variational inference.
MEAN: Final = 0
VARIANCE: Final = 1

# An observation answers with its log evidence, and the two derivatives of that in the mean.
LOG_EVIDENCE: Final = 0
SLOPE: Final = 1
CURVATURE: Final = 2
NO_OBSERVATION: Final = -1
"""For a site that only asks a question. The last row of answers stays zero for it."""


class Sites(NamedTuple):
    """Columns with a row for each site."""

    observation: NDArray[np.int32]
    time: NDArray[np.float64]
    new_match: NDArray[np.bool]
    new_season: NDArray[np.bool]
    shift: NDArray[np.float32]
    doubt: NDArray[np.float32]
    """Added beforehand to the mean and variance of the first state variable, as for a newcomer's start."""
    loadings: NDArray[np.float32]
    """How much of each state variable the site sees."""

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return self

    @classmethod
    def blank(cls, count: int, width: int) -> "Sites":
        return cls(
            np.full(count, NO_OBSERVATION, np.int32),
            np.zeros(count),
            np.zeros(count, np.bool),
            np.zeros(count, np.bool),
            np.zeros(count, np.float32),
            np.zeros(count, np.float32),
            np.zeros((count, width), np.float32),
        )


class Graph(NamedTuple):
    """A league's results as the smoother sees them. Sites are in the order of their chains."""

    observations: Records
    members: NDArray[np.int32]
    """The sites of each observation in turn."""
    chains: Records
    """In order of kind, and then of slot."""
    sites: Sites


@cache
def workspace_type(order: int) -> np.dtype[Any]:
    """Scratch space for one chain. The order is part of the type, so that its loops compile unrolled."""
    return record_type(
        vector=(float, order),
        matrix=(float, (order, order)),
        loading=(float, order),
        gain=(float, order),
        prior=(float, order),  # Each state variable's covariance with the value of its process...
        value_of=(np.uint64, order),  # ...which is this variable
        transition=(float, (3, 3)),
    )
