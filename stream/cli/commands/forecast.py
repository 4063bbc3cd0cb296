"""`skillstream forecast`"""

from typing import Annotated

import typer

from stream.cli import options
from stream.cli.inputs import Source, pairs_from, reads_files

app = typer.Typer()


@app.command()
@reads_files
def forecast(
    home: Annotated[str, typer.Argument(metavar="HOME", help='A team, or players as in "Ann + Bea".')],
    away: Annotated[str, typer.Argument(metavar="AWAY", help="The other side.")],
    source: Source | None = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    league: Annotated[str | None, typer.Option(help="Needed only if the teams are in several.")] = None,
    time: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="When they play. [default: a week after the last result]"),
    ] = None,
    neutral: Annotated[bool, typer.Option("--neutral", help="Neither side is at home.")] = False,
    context: Annotated[
        list[str] | None, typer.Option(metavar="FIELD=VALUE", help="As in surface=clay. Repeatable.")
    ] = None,
    new_teams: Annotated[
        bool, typer.Option("--new-teams", help="Treat an unknown team as a newcomer, not as a mistake.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Forecast a what-if match, with ratings from files or else from Redis."""
    from stream.cli import what_if
    from stream.cli.leagues import file_views, stored_views
    from stream.cli.tables import print_json

    if source:
        views = file_views(source, options.load_config(preset, config), league)
    else:
        views = stored_views(redis, prefix, league, (preset, config))
    view, sides = what_if.find_sides(views, (home, away), new_teams)
    fields = what_if.read_context(view, pairs_from("--context", context))
    result = view.forecast(*sides, time=time, neutral=neutral, context=fields)
    (print_json if json else what_if.print_forecast)(result)
