"""Writes a belief and a snapshot into the array that in-play code reads."""

import struct
from collections.abc import Callable
from math import inf, isnan, nan
from typing import Final, TypeAlias

import numpy as np

from stream.events.inputs import Context
from stream.events.limits import MAX_SCORE
from stream.league import fields
from stream.league.engine import BELIEF, Belief
from stream.models import doubt
from stream.models.spec import Elo, ModelSpec
from stream.models.sport import TIMED_FIELDS
from stream.numerics.inplay import layout
from stream.numerics.layout import BELIEF_SIZE, GAP_VARIANCE, Floats

SNAPSHOT_OFFSET: Final = 8 * layout.HOME_SCORE
_Writer: TypeAlias = Callable[..., None]
write_snapshot: Final[_Writer] = struct.Struct(f"{layout.AWAY_RED + 1 - layout.HOME_SCORE}d").pack_into
"""Takes a situation's memory, `SNAPSHOT_OFFSET`, and the values from `HOME_SCORE` to `AWAY_RED`."""

_write: Final[_Writer] = struct.Struct(f"{layout.OPENED + 1}d").pack_into
_write_belief: Final[_Writer] = BELIEF.pack_into
_UNPLAYED: Final = (0.0, 0.0, nan, nan, 0.0, 0.0)
_NO_EXTRAS: Final = (nan, 0.0, 0.0, 0.0, 0.0, 0.0)
_MOST_KICKS: Final = 1000


class Situations:
    def __init__(self, spec: ModelSpec) -> None:
        self._doubt_per_variance = doubt.per_variance(spec)
        self._least_doubt = 2 * doubt.elo_variance(spec, inf) if isinstance(spec, Elo) else 0.0
        self._situation = np.empty(layout.SITUATION_SIZE)
        self.memory = self._situation.data
        """The array that `of` gives, in the form that is quickest to write to."""
        self._unplayed = self.of([0.0] * BELIEF_SIZE, None, layout.FORMAT_ONLY).copy()
        self._unplayed_memory = self._unplayed.data

    def of(self, belief: Belief, context: Context | None, opened: float = layout.UNOPENED) -> Floats:
        """With no score or time yet. The next call overwrites it."""
        unsure = self._least_doubt + self._doubt_per_variance * belief[GAP_VARIANCE]
        extras = _extras(context) if context and not TIMED_FIELDS.isdisjoint(context) else _NO_EXTRAS
        _write(self.memory, 0, *belief, *_UNPLAYED, *extras, unsure, opened)
        return self._situation

    def to_recognise(self, belief: Belief) -> Floats:
        """Quicker than `of`, and enough to tell the format of a match that has no context."""
        _write_belief(self._unplayed_memory, 0, *belief)
        return self._unplayed


def head_start(context: Context | None) -> float:
    if not context or "head_start" not in context:
        return 0.0
    lead = fields.number(context["head_start"])
    return 0.0 if isnan(lead) else min(max(lead, -MAX_SCORE), MAX_SCORE)


def _extras(context: Context) -> tuple[float, float, float, float, float, float]:
    """The values from `PROGRESS` to `AWAY_KICKS`."""
    progress = fields.number(context.get("progress"))
    home = fields.count(context.get("home_shootout"), _MOST_KICKS)
    away = fields.count(context.get("away_shootout"), _MOST_KICKS)
    # Without a count of kicks, the sides are taken to have had as many as the leader has scored.
    home_kicks = max(fields.count(context.get("home_kicks", max(home, away)), _MOST_KICKS), home)
    away_kicks = max(fields.count(context.get("away_kicks", max(home, away)), _MOST_KICKS), away)
    return progress if 0 <= progress <= 1 else nan, head_start(context), home, away, home_kicks, away_kicks
