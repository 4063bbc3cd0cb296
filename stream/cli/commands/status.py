"""`skillstream status`"""

from typing import TYPE_CHECKING

import typer

from stream.cli import options, service_options
from stream.cli.terminal import warn

if TYPE_CHECKING:
    from stream.service.status import Status

app = typer.Typer()


@app.command()
def status(
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    shadow: service_options.Shadow = None,
    json: options.Json = False,
) -> None:
    """Check the connections, and show each partition and league."""
    from stream.cli.tables import print_json
    from stream.service.connections import Kafka
    from stream.service.status import read_status
    from stream.service.tasks import run_command
    from stream.service.topics import Topics

    found = run_command(read_status(Kafka(kafka), redis, Topics(prefix, shadow)))
    if json:
        print_json(found)
    else:
        _show(found)


def _show(found: "Status") -> None:
    from stream.cli.tables import print_table

    print(f"Kafka   {found.kafka} ({found.security}): connected")
    print(f"Redis   {found.redis}: connected")
    print(f"Prefix  {found.prefix}")
    print(f"Model   {found.model or 'none yet'}")
    if found.partitions:
        print()
        rows = (
            (
                *(each.partition, each.worker or "none", each.end, each.published, each.lag, each.checkpoint),
                f"{max(found.time - each.checkpoint_written, 0):,.0f} s ago"
                if each.checkpoint_written
                else None,
            )
            for each in found.partitions
        )
        print_table(("Partition", "Worker", "End", "Published", "Lag", "Checkpoint", "Written"), rows)
    if found.leagues:
        print()
        leagues = ((each.league, each.partition, each.teams) for each in found.leagues)
        print_table(("League", "Partition", "Teams"), leagues)
    for problem in found.problems:
        warn(problem)
