"""`skillstream ratings`"""

import sys
from typing import Annotated

import typer

from stream.cli import options
from stream.cli.inputs import Source, reads_files

app = typer.Typer()

_CSV_COLUMNS = ("league", "team", "rating", "sd", "matches", "time")


@app.command()
@reads_files
def ratings(
    source: Source | None = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    league: options.League = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only each league's best N.")] = None,
    min_matches: Annotated[int, typer.Option(metavar="N", help="Only teams with N matches or more.")] = 1,
    json: options.Json = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for spreadsheets.")] = False,
) -> None:
    """Show the rating table, from files or else from Redis."""
    from stream.cli.leagues import file_views, stored_views
    from stream.cli.tables import print_json, print_ratings
    from stream.files.export import csv_text

    if json and csv:
        raise typer.BadParameter("give --json or --csv, not both")
    if source:
        views = file_views(source, options.load_config(preset, config), league)
    else:
        views = stored_views(redis, prefix, league, (preset, config))
    rows = [
        row for view in views for row in [row for row in view.table() if row.matches >= min_matches][:top]
    ]

    if json:
        print_json(rows)
    elif csv:
        cells = ([getattr(row, name) for name in _CSV_COLUMNS] for row in rows)
        sys.stdout.buffer.write(csv_text(_CSV_COLUMNS, cells).encode())
    elif rows:
        print_ratings(rows)
    else:
        print("No team has a rating yet." if min_matches <= 1 else f"No team has {min_matches} matches yet.")
