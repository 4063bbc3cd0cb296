"""Builds the graph of observations and chains from a tape."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream.events.limits import MAX_SIDE_SIZE
from stream.numerics import layout
from stream.numerics.layout import Floats, Records
from stream.numerics.smoother.layout import CHAIN, MOST_OBSERVATIONS, OBSERVATION, Graph, Sites
from stream.numerics.smoother.transcription import ARRIVAL, Scratch, Transcript, transcribe

_LARGEST_CAST = 2 * MAX_SIDE_SIZE + 2


def build(models: Records, states: Floats, tapes: Iterable[Floats]) -> tuple[Graph, Floats]:
    """The graph and its first messages, from the pieces of a tape. `states` ends as the filter leaves it."""
    scratch = Scratch(
        np.zeros(_LARGEST_CAST, layout.PARTICIPANT),
        np.zeros(_LARGEST_CAST, ARRIVAL),
        np.zeros((1, layout.BELIEF_SIZE)),
        np.zeros((MOST_OBSERVATIONS, 2)),
    )
    width, observed = int(models[0].blocks["order"].max()), 0
    empty = _room(0, 0, width)
    observations, keys, messages = [empty.observations], [empty.blocks[:, 0]], [empty.messages]
    columns: list[list[NDArray[Any]]] = [[column] for column in empty.sites]
    for tape in tapes:
        # A row takes over `CONTEXTS` numbers, and two of them for each member.
        rows = len(tape) // layout.CONTEXTS
        room = _room(MOST_OBSERVATIONS * rows, MOST_OBSERVATIONS * len(tape) // 2, width)
        count, sited = transcribe.sized(rows)(models, states, tape, scratch, room)
        room.sites.observation[:sited] += observed
        observed += count
        observations.append(room.observations[:count].copy())
        keys.append(room.blocks[:sited, 0] * len(states) + room.blocks[:sited, 1])
        messages.append(room.messages[:sited].copy())
        for pieces, column in zip(columns, room.sites, strict=True):
            pieces.append(column[:sited].copy())

    order, chains = _chains(_joined(keys), states)
    members = np.empty(len(order), np.int32)
    members[order] = np.arange(len(order), dtype=np.int32)
    sites = Sites(*(_joined(pieces)[order] for pieces in columns))
    return Graph(_joined(observations), members, chains, sites), _joined(messages)[order]


def _room(observations: int, sites: int, width: int) -> Transcript:
    return Transcript(
        np.zeros(observations, OBSERVATION),
        Sites.blank(sites, width),
        np.empty((sites, 2)),
        np.empty((sites, 2), np.int64),
    )


def _joined(pieces: list[NDArray[Any]]) -> NDArray[Any]:
    """Empties the list, so that only one column at a time is in memory twice."""
    whole = np.concatenate(pieces, dtype=pieces[0].dtype)
    pieces.clear()
    return whole


def _chains(keys: NDArray[np.int64], states: Floats) -> tuple[NDArray[np.intp], Records]:
    """The order that puts sites into chains, and the chains."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    chains = np.zeros(len(starts), CHAIN)
    chains["kind"], chains["slot"] = np.divmod(keys[starts], len(states))
    chains["born"] = states[chains["slot"] + layout.BORN]
    chains["start"], chains["stop"] = starts, np.append(starts, len(keys))[1:]
    return order, chains
