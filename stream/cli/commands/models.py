"""`skillstream rebuild` and `skillstream compare`"""

from typing import Annotated

import typer

from stream.cli import options, service_options
from stream.events.errors import SkillstreamError
from stream.service.topics import Topics

app = typer.Typer()


@app.command()
def rebuild(
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    shadow: service_options.Shadow = None,
) -> None:
    """Change the service's model, with no downtime.

    It rates the whole input topic again while the workers go on, and then switches them over.
    """
    from stream.cli.progress import progress
    from stream.service import rebuilding
    from stream.service.connections import Kafka, redis_connection
    from stream.service.deployment import open_deployment
    from stream.service.tasks import run_command

    wanted = service_options.given_config(preset, config)
    if wanted is None:
        raise SkillstreamError("say which model to switch to, with --preset or --config")

    async def work() -> bool:
        deployment = await open_deployment(Kafka(kafka), Topics(prefix, shadow))
        async with redis_connection(redis) as client:
            with progress("Rating the log again") as bar:
                return await rebuilding.rebuild(deployment, client, wanted, bar.advance)

    if run_command(work()):
        print(f"The workers have switched to model {wanted.fingerprint}.")
    else:
        print(f"Model {wanted.fingerprint} is ready. Workers switch to it when they next run.")


@app.command()
def compare(
    shadow: Annotated[str, typer.Argument(help="The name given to `worker --shadow`.")],
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    json: options.Json = False,
) -> None:
    """Score a shadow model against the live one, on the results that both have forecast."""
    from stream.cli.tables import print_json, print_table
    from stream.service import scoring
    from stream.service.connections import Kafka
    from stream.service.tasks import run_command

    rows = run_command(scoring.compare(Kafka(kafka), Topics(prefix, shadow)))
    if json:
        print_json(rows)
        return
    print_table(
        ["League", "Matches", "Live", "Shadow", "Difference", "±95%"],
        [
            [
                row.league or "(all)",
                row.matches,
                f"{row.live:.4f}",
                f"{row.shadow:.4f}",
                f"{row.shadow - row.live:+.4f}",
                None if row.margin is None else f"{row.margin:.4f}",
            ]
            for row in rows
        ],
        title="Log loss (lower is better)",
    )
