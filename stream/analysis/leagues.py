"""Divides a checked frame among the models that a configuration gives its leagues."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from stream.events.errors import ConfigError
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


def also_reading(config: Config, fields: Iterable[str]) -> Config:
    """For the file reader, which keeps only the extra fields of a feed that some model names."""
    try:
        naming = Elo(occasions=tuple(Occasion(field, ("",)) for field in sorted(fields)))
    except ValueError as error:
        raise ConfigError(str(error)) from None
    return replace(config, leagues=config.leagues | {"": naming})  # No league has an empty name.
