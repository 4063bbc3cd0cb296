"""Reads skills off a fitted graph, at any times."""

from collections.abc import Sequence

import numpy as np

from stream.numerics.layout import TEAM, Floats, Records
from stream.numerics.smoother.chains import Findings, new_trail, smooth
from stream.numerics.smoother.layout import (
    MEAN,
    SITES_PER_UNIT,
    VARIANCE,
    Sites,
    workspace_type,
)


def skills(
    models: Records, sites: Sites, findings: Findings, teams: Records, times: Sequence[Floats]
) -> tuple[Floats, Floats]:
    """The mean and variance of each team's skill at each of its own sorted `times`, end to end.

    Each question becomes a site that observes nothing, so its message is the posterior.
    """
    lengths, counts = teams["stop"] - teams["start"], np.array([len(own) for own in times])
    starts = np.cumsum(lengths) - lengths
    kept = np.repeat(teams["start"] - starts, lengths) + np.arange(lengths.sum())
    places = np.repeat(starts, counts) + np.concatenate(
        [
            sites.time[start:stop].searchsorted(own, "right")
            for start, stop, own in zip(teams["start"], teams["stop"], times, strict=True)
        ]
    )

    block = models[0].blocks[TEAM]
    components = block.components[block.components["is_skill"]]
    questions = Sites.blank(len(places), sites.loadings.shape[1])
    questions.time[:] = np.concatenate(times)
    questions.loadings[:, components["offset"]] = 1
    columns = zip(sites.columns, questions.columns, strict=True)
    merged = Sites(*(np.insert(old[kept], places, new, 0) for old, new in columns))
    findings = findings._replace(messages=np.insert(findings.messages[kept], places, 0, 0))
    chains = teams.copy()
    chains["stop"] = np.cumsum(lengths + counts)
    chains["start"] = chains["stop"] - lengths - counts

    trail = new_trail(len(merged.time), block.order)
    workspace = np.zeros(1, workspace_type(block.order))
    smooth.sized(len(trail) // SITES_PER_UNIT)(
        models, workspace, chains, merged, findings, trail, np.empty(0)
    )
    answers = trail[places + np.arange(len(places))]
    return answers[:, MEAN] + components["prior_mean"].sum(), answers[:, VARIANCE]
