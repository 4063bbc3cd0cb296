"""The numbers in a model that tuning may turn, each on a scale where 1 is a plausible change."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Final, Literal, NamedTuple, TypeAlias, TypeVar

from msgspec import Struct, structs

from stream.models.kernels import Affine, Constant, Wiener
from stream.models.section import LARGEST
from stream.models.spec import Filter, ModelSpec, Term

Spec = TypeVar("Spec", bound=ModelSpec)
Place: TypeAlias = tuple[str | int, ...]
"""The keys and positions that lead to a number."""

_LOG_UNIT: Final = 0.5
_STEPS: Final = {"home_advantage": 40.0, "offset": 0.5}
_SIZES_IN_SKILL: Final = {
    *("sd", "drift", "slope", "noise", "forecast_noise", "margin_cap", "winner_bonus", "draw_margin"),
    *("scale", "gain", "ageing"),
}
_IN_SKILL: Final = {*_SIZES_IN_SKILL, "mean"}
_SIZES: Final = {
    *_SIZES_IN_SKILL,
    *("years", "days", "total_noise", "draw_inflation", "sharpness", "matches", "doubt"),
    *("k", "home_k", "autocorrelation"),
}
_FRACTIONS: Final = {
    *("carry", "pull", "matching", "certainty", "weight", "retired_weight", "flukes"),
    *("momentum", "reversion"),
}


class Knob(NamedTuple):
    name: str
    """Such as "noise" or "strength.2.years", for the second kernel of the term named "strength"."""
    path: Place
    start: float
    scale: Literal["size", "fraction", "linear"]
    unit: float

    def value(self, turn: float) -> float:
        change = turn * self.unit
        if self.scale == "linear":
            return min(max(self.start + change, -LARGEST), LARGEST)
        factor = math.exp(min(max(change, -20), 20))
        if self.scale == "size":
            return min(max(self.start * factor, 1 / LARGEST), LARGEST)
        return min(self.start * factor / (self.start * factor + 1 - self.start), 0.999)


def find_knobs(spec: ModelSpec) -> list[Knob]:
    """A size of 0 and a fraction of 0 or 1 mean that something is switched off, and stay so."""
    knobs = []
    for name, path, owners, value in _numbers((spec,), (), ()):
        key = path[-1]
        if not _is_free(owners, key):
            continue
        if key in _SIZES and value > 0:
            knobs.append(Knob(name, path, value, "size", _LOG_UNIT))
        elif key in _FRACTIONS and 0 < value < 1:
            knobs.append(Knob(name, path, value, "fraction", 2 * _LOG_UNIT))
        elif key in _STEPS:
            knobs.append(Knob(name, path, value, "linear", _STEPS[key]))
        elif key == "mean" and (unit := max(owners[-1].kernels[0].sd, abs(value) / 2)):
            knobs.append(Knob(name, path, value, "linear", unit))
    return knobs


def _is_free(owners: tuple[Any, ...], key: str | int) -> bool:
    spec, owner = owners[0], owners[-1]
    if isinstance(owner, Term):
        # A mean that every team shares cancels out, and a short rest's length gives no gradient.
        return owner.per == "league" if key == "mean" else owner.feature == "absence"
    if key == "sd" and owners[1].per == "league":
        # How far leagues differ cannot be told from one of them, and shrinking it would stop others adapting.
        return not isinstance(owner, Constant | Wiener | Affine)
    if isinstance(owner, Filter) and key == "noise":
        # Unless margins are in points, the noise is the unit in which everything else is measured.
        return owner.in_points
    if owner is spec and key in ("sharpness", "draw_inflation"):
        counts_goals = isinstance(spec, Filter) and spec.counts_goals
        return counts_goals or (key == "sharpness" and spec.sharpness != 1)
    return key != "draw_margin" or spec.draw_prior is None  # With a prior, each league learns its own.


def _numbers(
    owners: tuple[Any, ...], names: tuple[str, ...], path: Place
) -> Iterator[tuple[str, Place, tuple[Any, ...], float]]:
    """Each number within the last of `owners`, with the sections that lead to it."""
    for key in owners[-1].__struct_fields__:
        value = getattr(owners[-1], key)
        if key in ("terms", "kernels", "occasions"):
            prefix = (*names, key) if key == "occasions" else names
            for index, entry in enumerate(value):
                label = entry.name if key == "terms" else str(index + 1)
                yield from _numbers((*owners, entry), (*prefix, label), (*path, key, index))
        elif isinstance(value, Struct) and key != "sport":
            yield from _numbers((*owners, value), (*names, key), (*path, key))
        elif type(value) in (int, float):
            yield ".".join((*names, key)), (*path, key), owners, value


def with_values(spec: Spec, values: Mapping[Knob, float]) -> Spec:
    for knob, value in values.items():
        spec = _replaced(spec, knob.path, value)
    return spec


def in_other_units(spec: Filter, factor: float) -> Filter:
    """The same model, with everything that is measured in skill multiplied by `factor`."""
    for _, path, _, value in _numbers((spec,), (), ()):
        if path[-1] in _IN_SKILL:
            spec = _replaced(spec, path, float(f"{value * factor:.3g}"))
    return spec


def _replaced(owner: Any, path: Place, value: float) -> Any:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        return (*owner[:key], _replaced(owner[key], rest, value), *owner[key + 1 :])
    return structs.replace(owner, **{key: _replaced(getattr(owner, key), rest, value)})
