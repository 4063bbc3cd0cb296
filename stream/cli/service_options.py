"""Options that the service's commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stream.cli.options import load_config
from stream.service.topics import TopicSettings

if TYPE_CHECKING:
    from stream.models.config import Config

CreateTopics = Annotated[
    bool, Option("--create-topics/--no-create-topics", envvar="SKILLSTREAM_CREATE_TOPICS", help="If missing.")
]
Partitions = Annotated[
    int, Option("--partitions", envvar="SKILLSTREAM_PARTITIONS", min=1, max=10_000, help="Of new topics.")
]
Replicas = Annotated[
    int | None,
    Option(
        "--replicas",
        envvar="SKILLSTREAM_REPLICAS",
        min=1,
        max=100,
        help="Of new topics. [default: 3, or the number of brokers]",
    ),
]
Shadow = Annotated[
    str | None,
    Option(
        "--shadow", envvar="SKILLSTREAM_SHADOW", metavar="NAME", help="A second model beside the live one."
    ),
]


def topic_settings(create: bool, partitions: int, replicas: int | None) -> TopicSettings | None:
    return TopicSettings(partitions, replicas) if create else None


def given_config(preset: str | None, path: Path | None) -> "Config | None":
    return None if preset is None and path is None else load_config(preset, path)
