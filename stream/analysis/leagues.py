"""Divides a checked frame among the models that a configuration gives its leagues, and rates it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from stream.events.errors import ConfigError
from stream.league.engine import Engine, Kind
from stream.league.view import LeagueView
from stream.models import columns, tape
from stream.models.config import Config
from stream.models.spec import Elo, ModelSpec, Occasion


class Share(NamedTuple):
    model: ModelSpec
    leagues: list[str]
    rows: pl.Series
    """Whether each row of the frame is in one of the leagues."""


def by_model(frame: pl.DataFrame, config: Config) -> list[Share]:
    leagues: dict[ModelSpec, list[str]] = defaultdict(list)
    for league in frame["league"].unique().sort():
        leagues[config.model_for(league)].append(league)
    return [Share(model, names, frame["league"].is_in(names)) for model, names in leagues.items()]


def rated(frame: pl.DataFrame, config: Config, before: float = math.inf) -> list[LeagueView]:
    """Each league, in order of name, as its results from `before` that time leave it."""
    views: dict[str, LeagueView] = {}

    def find(league: str, kind: Kind, name: str) -> int:
        return views[league].roster.find(kind, name)

    for model, leagues, rows in by_model(frame, config):
        engine = Engine(model)
        views |= {league: LeagueView(model, league, (), engine) for league in leagues}
        if len(results := frame.filter(rows, columns.is_rated(), pl.col("time") < before)):
            matches = columns.from_frame(results)
            slots = tape.found_slots(engine.models, matches, find)
            for span, piece in tape.pieces(model, matches, slots, tape.ROWS_AT_ONCE):
                engine.run_for_good(engine.states, piece, span.stop - span.start)
    return [views[league] for league in sorted(views)]


def also_reading(config: Config, fields: Iterable[str]) -> Config:
    """For the file reader, which keeps only the extra fields of a feed that some model names."""
    try:
        naming = Elo(occasions=tuple(Occasion(field, ("",)) for field in sorted(fields)))
    except ValueError as error:
        raise ConfigError(str(error)) from None
    return replace(config, leagues=config.leagues | {"": naming})  # No league has an empty name.
