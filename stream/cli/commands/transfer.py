"""`skillstream export` and `skillstream import`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stream.cli import options
from stream.cli.inputs import Source, reads_files
from stream.events.errors import BadEvent, SkillstreamError
from stream.service.topics import Topics

if TYPE_CHECKING:
    from stream.league.processor import Processor

app = typer.Typer()


@app.command()
@reads_files
def export(
    out: Annotated[Path, typer.Option("--out", metavar="STATE", help="The file to write.")],
    source: Source | None = None,
    league: Annotated[str | None, typer.Option("--league", help="Needed if there are several.")] = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
) -> None:
    """Save one league's whole state for `import`: from Redis, or by rating files."""
    from stream.files.replaying import replay
    from stream.league.processor import Processor
    from stream.service import transfer
    from stream.service.tasks import run_command

    if source is None:
        processor = run_command(_from_redis(redis, Topics(prefix), league))
    else:
        processor = Processor(options.load_config(preset, config))
        for _ in replay(source, processor.config, processor):
            pass
    name = _choose(league, processor.leagues)
    try:
        out.write_bytes(transfer.pack(transfer.LeagueState(name, processor.snapshot(name))))
    except OSError as error:
        raise SkillstreamError(f"cannot write {out}: {error.strerror}") from None
    print(f"Saved league {name!r}, with {_contents(processor, name)}, to {out}.")


@app.command("import")
def import_league(
    state: Annotated[Path, typer.Argument(help="A file from `skillstream export`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Even if the league has state already.")] = False,
    kafka: options.Kafka = options.DEFAULT_KAFKA,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
) -> None:
    """Load a league's whole state into the service, in one step."""
    from stream.league.processor import Processor
    from stream.service import live_model, transfer
    from stream.service.connections import Kafka, redis_connection
    from stream.service.deployment import open_deployment
    from stream.service.reader import StateReader
    from stream.service.tasks import run_command

    async def work(packed: bytes) -> None:
        loaded = transfer.unpack(packed)
        deployment = await open_deployment(Kafka(kafka), Topics(prefix))
        if not replace:
            async with redis_connection(redis) as client:
                if loaded.league in await StateReader(client, deployment.topics).leagues():
                    raise BadEvent(f"league {loaded.league!r} has state already; --replace discards it")
        # Whatever a worker would refuse is found here first.
        trial = Processor(live_model.live_config(deployment))
        trial.replace_league(loaded.entries)
        await transfer.upload(deployment, loaded.league, packed)
        print(f"Imported league {loaded.league!r}, with {_contents(trial, loaded.league)}.")

    try:
        packed = state.read_bytes()
    except OSError as error:
        raise SkillstreamError(f"cannot read {state}: {error.strerror}") from None
    try:
        run_command(work(packed))
    except BadEvent as error:
        raise SkillstreamError(f"cannot import {state}: {error}") from None


async def _from_redis(redis: str, topics: Topics, league: str | None) -> "Processor":
    from stream.service.connections import redis_connection
    from stream.service.reader import StateReader

    async with redis_connection(redis) as client:
        reader = StateReader(client, topics)
        return await reader.processor(league or _choose(None, await reader.leagues()))


def _choose(league: str | None, leagues: list[str]) -> str:
    if league is None and len(leagues) == 1:
        return leagues[0]
    if league is None or league not in leagues:
        raise SkillstreamError(
            f"choose a league with --league; found {', '.join(map(repr, leagues[:20])) or 'none'}"
        )
    return league


def _contents(processor: "Processor", league: str) -> str:
    return f"{len(processor.table(league)):,} teams and {len(processor.results(league)):,} results"
