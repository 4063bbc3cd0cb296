"""Holds a history at the level of the filter's ratings.

Results show only gaps. Where a model places newcomers by the league's own level, nothing else fixes that
level, and hindsight can move a whole era by a hundred points.
"""

from typing import Final, NamedTuple

import numpy as np

from stream.models.spec import Filter
from stream.numerics.layout import TEAM, Floats
from stream.numerics.smoother.layout import MEAN, Graph

_SHORTEST_ERA: Final = 500  # Observations
_MOST_ERAS: Final = 16  # More would follow who happened to be playing


class Levels(NamedTuple):
    """A skill for each era."""

    times: Floats
    skills: Floats


def levels(model: Filter, graph: Graph, messages: Floats) -> Levels:
    """The mean skill of those who played; 0 if the prior fixes the level, or it had no time to move."""
    count = min(len(graph.observations) // _SHORTEST_ERA, _MOST_ERAS)
    if model.newcomers is None or count < 2:
        return Levels(np.zeros(1), np.zeros(1))
    chains, sites = graph.chains, graph.sites
    teams = slice(chains["start"][chains["kind"] == TEAM][0], None)
    eras = sites.observation[teams] * np.int64(count) // len(graph.observations)
    loadings = sites.loadings[teams, 0]  # A team's first state variable is always a skill.
    times = np.bincount(eras, sites.time[teams]) / np.bincount(eras)
    return Levels(times, np.bincount(eras, loadings * messages[teams, MEAN]) / np.bincount(eras, loadings**2))
