"""`skillstream demo`"""

import sys
import time
from functools import partial
from typing import Annotated, Final

import typer
from typer import Option

from stream.cli import options
from stream.cli.commands.web import DEFAULT_PORT
from stream.cli.inputs import Source, reads_files
from stream.cli.terminal import printable
from stream.events.errors import SkillstreamError

app = typer.Typer()

WATCHABLE_SPEED: Final = 240.0
_TABLE_ROWS: Final = 30


# The connection options ignore the environment, so that a demo never lands among real data by accident.
@app.command()
@reads_files
def demo(
    source: Source | None = None,
    preset: options.Preset = None,
    config_file: options.ConfigFile = None,
    speed: Annotated[
        float | None,
        Option(min=0, help="Match seconds a second; 0 is flat out. [default: 240 if it stays, or else 0]"),
    ] = None,
    stay: Annotated[
        bool | None,
        Option(help="Keep serving after the last match. [default: on a terminal]", show_default=False),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="If it is busy, a free one is taken.")] = DEFAULT_PORT,
    teams: Annotated[int, Option(min=4, max=20, help="Clubs in the simulated league.")] = 18,
    seed: Annotated[int, Option(help="Another seed plays another season.")] = 0,
    kafka: Annotated[str | None, Option(help="With --redis, run on these servers.")] = None,
    redis: Annotated[str | None, Option(help="Redis's URL.")] = None,
    prefix: Annotated[str, Option(help="Starts every topic and key.")] = "skillstream-demo",
    feed_only: Annotated[
        bool, Option("--feed-only", help="Only publish to --kafka; start no worker or dashboard.")
    ] = False,
) -> None:
    """Play a simulated football season, or your own matches, with the live dashboard. It needs no servers."""
    from stream.cli.tables import print_ratings
    from stream.web.demo import script
    from stream.web.demo.show import Show
    from stream.web.demo.stages import Servers
    from stream.web.running import run_until_stopped

    if feed_only and not kafka:
        raise SkillstreamError("--feed-only needs --kafka")
    if not feed_only and bool(kafka) != bool(redis):
        raise SkillstreamError("give both --kafka and --redis, or neither")
    if teams % 2:
        raise SkillstreamError("--teams must be even")
    if not (preset or config_file):
        preset = "generic" if source else "football"
    config = options.load_config(preset, config_file)

    if source:
        from stream.files.reading import read_events

        cues = script.file_script([event for batch in read_events(source, config) for event in batch], config)
    else:
        # Higher revisions than an earlier run's make the same topics play the season again.
        cues = script.simulated_script(seed, teams, first_revision=int(time.time()) * 1000 if kafka else 0)

    stay = sys.stdout.isatty() if stay is None else stay
    if speed is None:
        speed = WATCHABLE_SPEED if stay else 0
    show = Show(cues, speed, stay, _say, partial(print_ratings, top=_TABLE_ROWS))
    if kafka and feed_only:
        run_until_stopped(show.feed(kafka, prefix))
    else:
        servers = Servers(kafka, redis, prefix) if kafka and redis else None
        run_until_stopped(show.run(config, servers, port))


def _say(line: str) -> None:
    print(printable(line), flush=True)
