"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Final

from typer import Option

if TYPE_CHECKING:
    from stream.models.config import Config

DEFAULT_KAFKA: Final = "localhost:9092"
DEFAULT_REDIS: Final = "redis://localhost:6379"
DEFAULT_PREFIX: Final = "skillstream"

Preset = Annotated[
    str | None,
    Option("--preset", envvar="SKILLSTREAM_PRESET", metavar="NAME", help="A shipped model, such as generic."),
]
ConfigFile = Annotated[
    Path | None,
    Option("--config", envvar="SKILLSTREAM_CONFIG", metavar="FILE.toml", help="Your own configuration."),
]
Kafka = Annotated[str, Option("--kafka", envvar="SKILLSTREAM_KAFKA", help="Kafka's bootstrap servers.")]
Redis = Annotated[str, Option("--redis", envvar="SKILLSTREAM_REDIS", help="Redis's URL.")]
Prefix = Annotated[str, Option("--prefix", envvar="SKILLSTREAM_PREFIX", help="Starts every topic and key.")]
League = Annotated[str | None, Option("--league", help="Only this league.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]


def load_config(preset: str | None, path: Path | None) -> "Config":
    from stream.models import config

    return config.load(preset, path)
