"""The `[mapping]` section: how to read a vendor's own JSON as match events."""

import difflib
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, Final, Literal, TypeAlias

import msgspec
from msgspec import Struct

from stream.events.decoding import check_size
from stream.events.errors import BadEvent
from stream.events.wire import NATIVE, MatchEvent

ANY_OTHER: Final = "*"

Scalar: TypeAlias = str | bool | int | float
Getter: TypeAlias = Callable[[Any], Any]

_STEP: Final = re.compile(
    r'\.(?:"(?P<quoted>[^"]+)"|(?P<name>[^."\[\]]+))'
    r"|\[(?:(?P<index>-?[0-9]+)|(?P<each>\*)|(?P<where>[^=\]]+)=(?P<equals>[^\]]*))\]"
)
_MINUTES_AND_SECONDS: Final = re.compile(r"([0-9]{1,6}):([0-5][0-9](?:\.[0-9]+)?)")
_MINUTES_AND_ADDED: Final = re.compile(r"([0-9]{1,6}(?:\.[0-9]+)?)'?(?:\+([0-9]{1,3})'?)?")
_decode_object: Final = msgspec.json.Decoder(dict[str, Any]).decode


class Clock(Struct, frozen=True, forbid_unknown_fields=True):
    """How the vendor's clock becomes seconds played within the period."""

    unit: Literal["seconds", "minutes"] = "seconds"
    starts: tuple[float, ...] = (0.0,)
    """What the clock shows as each period starts, in `unit`. The last entry serves any later period."""
    counts_down: bool = False

    def __post_init__(self) -> None:
        if not self.starts or (self.counts_down and not all(self.starts)):
            raise ValueError("`starts` needs what the clock shows as each period starts")

    def seconds_played(self, shown: Any, period: Any) -> float:
        unit = 60 if self.unit == "minutes" else 1
        if parts := _MINUTES_AND_SECONDS.fullmatch(str(shown)):
            seconds = 60 * float(parts[1]) + float(parts[2])
        elif parts := _MINUTES_AND_ADDED.fullmatch(str(shown)):
            seconds = unit * (float(parts[1]) + float(parts[2] or 0))
        else:
            raise BadEvent(f"clock {str(shown)[:40]!r} is not a number, 67:12 or 45+2")
        played = seconds - unit * self._start(period)
        return max(0.0, -played if self.counts_down else played)

    def _start(self, period: Any) -> float:
        if len(self.starts) == 1:
            return self.starts[0]
        if not re.fullmatch(r"[1-9][0-9]{0,3}", text := _as_text(period)):
            raise BadEvent("the mapping needs a period, counted from 1, to read the clock")
        return self.starts[min(int(text), len(self.starts)) - 1]


class FeedMapping(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """A field that is not mentioned is read from the top level of the record, under its own name."""

    fields: dict[str, str | tuple[str, ...]] = {}
    """Each field's path, or several paths of which the first with a value is used."""
    constants: dict[str, Scalar] = {}
    values: dict[str, dict[str, Scalar]] = {}
    """For each field, what the vendor's values stand for. "*" is any other value, and "" means none."""
    clock: Clock | None = None

    def __post_init__(self) -> None:
        if both := self.fields.keys() & self.constants.keys():
            raise ValueError(f"`{min(both)}` is in both `fields` and `constants`")
        for field in (*self.fields, *self.constants, *self.values):
            _check_spelling(field)
        _ = self._getters  # A mistaken path is found now, not at the first record

    @cached_property
    def _getters(self) -> list[tuple[str, list[Getter]]]:
        return [
            (field, [_compile(path) for path in ([paths] if isinstance(paths, str) else paths)])
            for field, paths in self.fields.items()
        ]

    def translate(self, value: bytes | None) -> dict[str, Any]:
        """The fields of an event, for `EventDecoder.convert`."""
        try:
            record = _decode_object(check_size(value))
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BadEvent(f"not a valid JSON object: {error}") from None
        if NATIVE in record:
            return record
        if record.get("type") == "merge" and "into" in record:
            return self.constants | record

        event = record | self.constants
        for field, getters in self._getters:
            found = None
            for get in getters:
                if (found := get(record)) is not None:
                    break
            event[field] = found
        for field, meanings in self.values.items():
            if (found := event.get(field)) is not None:
                meaning = meanings.get(_as_text(found), meanings.get(ANY_OTHER, found))
                event[field] = None if meaning == "" else meaning
        if self.clock and (shown := event.get("clock")) is not None:
            # Vendors leave a stopped clock on matches that are in no period.
            stopped = event.get("period") is None and len(self.clock.starts) > 1
            event["clock"] = None if stopped else self.clock.seconds_played(shown, event.get("period"))
        return event


def _check_spelling(field: str) -> None:
    """Any name may be context for some model, so only a near miss of one of ours is a mistake."""
    for meant in difflib.get_close_matches(field.lower(), MatchEvent.__struct_fields__, n=1, cutoff=0.9):
        if not field.startswith(meant):
            raise ValueError(f"unknown field `{field}` (did you mean `{meant}`?)")


def _as_text(value: Any) -> str:
    """A value as it is written in a path or as a TOML key."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _compile(path: str) -> Getter:
    dotted = "." + path.removeprefix("$.")
    steps = list(_STEP.finditer(dotted))
    if sum(len(step[0]) for step in steps) != len(dotted):
        raise ValueError(f"{path!r} is not a path such as teams.home.name or teams[side=home].name")
    getter: Getter | None = None
    for step in reversed(steps):
        getter = _step(step, getter)
    assert getter is not None
    return getter


def _step(step: re.Match[str], rest: Getter | None) -> Getter:
    """Takes one step into a value, then the `rest`. Whatever is not there is None."""
    then: Getter = rest or (lambda value: value)
    if step["each"]:
        return lambda value: [then(item) for item in value] if type(value) is list else None
    if step["where"]:
        label, wanted = _compile(step["where"].strip()), step["equals"].strip(" \"'")
        return lambda value: then(
            next((item for item in value if _as_text(label(item)) == wanted), None)
            if type(value) is list
            else None
        )
    if step["index"]:
        index = int(step["index"])
        return lambda value: (
            then(value[index]) if type(value) is list and -len(value) <= index < len(value) else None
        )
    name = step["quoted"] or step["name"]
    return lambda value: then(value.get(name)) if type(value) is dict else None
