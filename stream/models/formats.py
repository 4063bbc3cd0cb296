"""The formats that a model's matches may have, packed for compiled code."""

from functools import lru_cache
from typing import Final

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from stream.events.outputs import Horizon
from stream.models.section import Section
from stream.models.sport import Format, format_of, sport_name
from stream.numerics.inplay import layout
from stream.numerics.inplay.sets import USUAL_SHARE_OF_SETS
from stream.numerics.layout import Records

RARITIES: Final = {
    "football": 0.0,
    "basketball": 1.0,
    "tennis": 1.5,
    "american-football": 2.0,
    "ice-hockey": 2.5,
    "basketball-fiba": 2.5,
    "basketball-college": 3.0,
    "series": 3.0,
    "baseball": 3.0,
    "rugby": 3.0,
    "handball": 3.0,
    "volleyball": 4.0,
}
"""The formats that can be recognised, each with the evidence (in nats) that it needs over football."""

_TAGS: Final = {
    "goals": layout.GOALS,
    "points": layout.POINTS,
    "sets": layout.SETS,
    "draw": layout.DRAW,
    "overtime": layout.OVERTIME,
    "play_on": layout.PLAY_ON,
    "within_period": layout.WITHIN_PERIOD,
    "since_start": layout.SINCE_START,
    "countdown": layout.COUNTDOWN,
    "none": layout.NO_CLOCK,
}


class Candidates(Struct, frozen=True):
    labels: tuple[tuple[str | None, Horizon], ...]
    """Each one's name (None for a model's own, which needs no telling) and horizon."""
    formats: tuple[Format, ...]
    records: Records


def horizon_of(sport: Format) -> Horizon:
    """What the three chances of an ordinary match mean."""
    if sport.scoring == "sets" or sport.level == "play_on":
        return "going_through"
    return "regulation" if sport.level == "draw" else "overtime"


def declared(sport: str | Section) -> Candidates:
    return _candidates({None: format_of(sport)})


@lru_cache(maxsize=256)
def recognisable(told: str | float | None = None, in_sets: bool = False) -> Candidates:
    """For a model with no format, given what an event's `sport` field says and whether it counts sets."""
    name = sport_name(told) if isinstance(told, str) else None
    if name == "football" and "soccer" not in str(told).lower():
        names = ["football", "american-football"]  # Feeds use the word for both
    elif name is not None:
        names = [name]
    else:
        names = [name for name in RARITIES if not in_sets or format_of(name).scoring == "sets"]
    return _candidates({name: format_of(name) for name in names})


def _candidates(formats: dict[str | None, Format]) -> Candidates:
    records = np.zeros(len(formats), layout.FORMAT)
    for record, (name, sport) in zip(records, formats.items(), strict=True):
        keys = asdict(sport) | {
            "spread": sport.luck,
            "margin": sport.usual_margin,
            "rarity": RARITIES.get(name or "", 0.0),
            "deciding_games": sport.deciding_games or sport.games,
        }
        if sport.scoring == "sets":
            keys |= {"periods": USUAL_SHARE_OF_SETS * sport.best_of, "clock": "none", "level": "play_on"}
        for key in layout.FORMAT.names or ():
            value = keys[key]
            record[key] = _TAGS[value] if isinstance(value, str) else value
    labels = tuple((name, horizon_of(sport)) for name, sport in formats.items())
    return Candidates(labels, tuple(formats.values()), records)
