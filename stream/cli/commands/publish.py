"""`skillstream publish`"""

from typing import Annotated

import typer

from stream.cli import options, service_options
from stream.cli.inputs import Source, reads_files
from stream.service.topics import Topics, TopicSettings

app = typer.Typer()


@app.command()
@reads_files
def publish(
    source: Source,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    redis: Annotated[str | None, typer.Option("--redis", hidden=True)] = None,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    create_topics: service_options.CreateTopics = True,
    partitions: service_options.Partitions = TopicSettings.partitions,
    replicas: service_options.Replicas = None,
    rate: Annotated[int | None, typer.Option(min=1, help="At most this many events a second.")] = None,
    pace: Annotated[
        bool, typer.Option(help="Keep to the speed of running workers, for live leagues' sake.")
    ] = True,
    json: options.Json = False,
) -> None:
    """Send files to the input topic, keyed and partitioned by league.

    Sending a file twice is harmless.
    """
    from stream.cli.progress import progress
    from stream.cli.tables import print_json
    from stream.files.reading import read_events
    from stream.service import live_model
    from stream.service.connections import Kafka
    from stream.service.sender import event_sender
    from stream.service.tasks import run_command

    topics, given = Topics(prefix), service_options.given_config(preset, config)
    create = service_options.topic_settings(create_topics, partitions, replicas)

    async def send() -> int:
        sent = 0
        async with event_sender(Kafka(kafka), topics, create, pace=pace) as sender:
            with progress("Publishing") as bar:
                for events in read_events(source, given or live_model.live_config(sender.deployment)):
                    sent += await sender.send([(event.key, event.value) for event in events], rate)
                    bar.advance(len(events))
        return sent

    sent = run_command(send())
    if json:
        print_json({"topic": topics.matches, "events": sent})
    else:
        print(f"Sent {sent:,} events to {topics.matches}.")
