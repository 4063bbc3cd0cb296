"""The `skillstream` command. Command modules import their heavy dependencies only when they run."""

import importlib
import pkgutil
import sys

import typer

from stream.cli import commands
from stream.cli.terminal import printable
from stream.events.errors import SkillstreamError

app = typer.Typer(
    help="Live sports ratings and forecasts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    try:
        app(prog_name="skillstream")
    except SkillstreamError as error:
        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(1)
