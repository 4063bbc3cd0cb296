"""Builds the graph of observations and chains from a tape."""

from collections.abc import Iterable
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from stream.events.limits import MAX_SIDE_SIZE
from stream.numerics import layout
from stream.numerics.layout import Floats, Records
from stream.numerics.smoother.layout import CHAIN, MOST_OBSERVATIONS, OBSERVATION, Graph, Sites
from stream.numerics.smoother.transcription import ARRIVAL, SLOTS_PER_KIND, Scratch, Transcript, transcribe

_LARGEST_CAST: Final = 2 * MAX_SIDE_SIZE + 2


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
    observations, keys, messages = (
        _Growing(empty.observations),
        _Growing(empty.keys),
        _Growing(empty.messages),
    )
    columns = [_Growing(column) for column in empty.sites.columns]
    for tape in tapes:
        # A row takes over `CONTEXTS` numbers, and two of them for each member.
        rows = len(tape) // layout.CONTEXTS
        room = _room(MOST_OBSERVATIONS * rows, MOST_OBSERVATIONS * len(tape) // 2, width)
        count, sited = transcribe.sized(rows)(models, states, tape, scratch, room)
        room.sites.observation[:sited] += observed
        observed += count
        observations.extend(room.observations[:count])
        keys.extend(room.keys[:sited])
        messages.extend(room.messages[:sited])
        for whole, part in zip(columns, room.sites.columns, strict=True):
            whole.extend(part[:sited])

    order, chains = _chains(keys.take(), states)
    members = np.empty(len(order), np.int32)
    members[order] = np.arange(len(order), dtype=np.int32)
    sites = Sites(*(column.take()[order] for column in columns))
    return Graph(observations.take(), members, chains, sites), messages.take()[order]


def _room(observations: int, sites: int, width: int) -> Transcript:
    return Transcript(
        np.zeros(observations, OBSERVATION),
        Sites.blank(sites, width),
        np.empty((sites, 2)),
        np.empty(sites, np.int64),
    )


class _Growing:
    """An array in one allocation. The memory of many joined pieces would never return to the system."""

    def __init__(self, like: NDArray[Any]) -> None:
        self._like, self._bytes = like, bytearray()

    def extend(self, rows: NDArray[Any]) -> None:
        self._bytes += rows.tobytes()

    def take(self) -> NDArray[Any]:
        """Hands the rows over, so that only one column at a time is in memory twice."""
        taken, self._bytes = self._bytes, bytearray()
        return np.frombuffer(taken, self._like.dtype).reshape(-1, *self._like.shape[1:])


def _chains(keys: NDArray[np.int64], states: Floats) -> tuple[NDArray[np.intp], Records]:
    """The order that puts sites into chains, and the chains."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    chains = np.zeros(len(starts), CHAIN)
    chains["kind"], chains["slot"] = np.divmod(keys[starts], SLOTS_PER_KIND)
    chains["born"] = states[chains["slot"] + layout.BORN]
    chains["start"], chains["stop"] = starts, np.append(starts, len(keys))[1:]
    return order, chains
