"""`skillstream worker`"""

from typing import Annotated

import typer
from typer import Option

from stream.cli import options, service_options
from stream.service.topics import Topics, TopicSettings

app = typer.Typer()

Metrics = Annotated[
    str | None,
    Option(
        "--metrics",
        envvar="SKILLSTREAM_METRICS",
        metavar="HOST:PORT",
        help="Serves metrics and health checks; or off. [default: loopback, from port 9464]",
    ),
]
LogLevel = Annotated[str, Option(envvar="SKILLSTREAM_LOG_LEVEL", help="debug, info, warning or error.")]
LogFormat = Annotated[str, Option(envvar="SKILLSTREAM_LOG_FORMAT", help="auto, json or text.")]


@app.command()
def worker(
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    shadow: service_options.Shadow = None,
    create_topics: service_options.CreateTopics = True,
    partitions: service_options.Partitions = TopicSettings.partitions,
    replicas: service_options.Replicas = None,
    metrics: Metrics = None,
    log_level: LogLevel = "info",
    log_format: LogFormat = "auto",
) -> None:
    """Run the service: Kafka in, state in Redis, Kafka out.

    Start more workers to share the partitions. With neither --preset nor --config, a worker runs the
    model that is already live under its prefix.
    """
    from stream.service.logs import configure_logging
    from stream.service.tasks import run_command
    from stream.service.worker import WorkerSettings, run_worker

    configure_logging(log_level, log_format)
    create = service_options.topic_settings(create_topics, partitions, replicas)
    wanted = service_options.given_config(preset, config)
    run_command(run_worker(WorkerSettings(kafka, redis, Topics(prefix, shadow), wanted, create, metrics)))
