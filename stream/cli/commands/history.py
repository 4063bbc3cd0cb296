"""`skillstream history`"""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from stream.cli import options
from stream.cli.inputs import Source, reads_files

app = typer.Typer()

Teams = Annotated[list[str] | None, Option("--team", metavar="NAME", help="Only this team. Repeatable.")]
Date = Annotated[str | None, Option("--date", metavar="DATE", help="The table as of DATE, not curves.")]
Start = Annotated[str | None, Option("--from", metavar="DATE", help="Where curves begin.")]
Until = Annotated[str | None, Option("--until", metavar="DATE", help="Where curves end.")]
Step = Annotated[float | None, Option(metavar="DAYS", help="A point every DAYS days. [default: each match]")]
Top = Annotated[int | None, Option(min=1, metavar="N", help="Only each league's best N.")]
Idle = Annotated[float, Option(min=0, metavar="DAYS", help="The table leaves out teams idle for longer.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV, for spreadsheets.")]
Out = Annotated[Path | None, Option(metavar="FILE", help="Write to a .csv or .json file.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the curves to a .png, .svg or .pdf file.")]
Method = Annotated[Literal["ep", "cvi"], Option(help="Expectation propagation or variational inference.")]
Damping = Annotated[float | None, Option(help="The share of each step that is held back.")]
Tolerance = Annotated[float | None, Option(metavar="POINTS", help="Stop when skills move by less.")]
Iterations = Annotated[int | None, Option(metavar="N", help="Stop after N iterations at the latest.")]
Threads = Annotated[int | None, Option(metavar="N", help="[default: one for each core]")]


@app.command()
@reads_files
def history(
    source: Source | None = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    league: options.League = None,
    teams: Teams = None,
    date: Date = None,
    start: Start = None,
    until: Until = None,
    step: Step = None,
    top: Top = None,
    idle_days: Idle = 730,
    json: options.Json = False,
    csv: Csv = False,
    out: Out = None,
    plot: Plot = None,
    method: Method = "ep",
    damping: Damping = None,
    tolerance: Tolerance = None,
    max_iterations: Iterations = None,
    threads: Threads = None,
) -> None:
    """Show ratings over time, judged with hindsight, from files or else from Redis."""
    from stream.analysis.history import Settings
    from stream.cli import histories, history_output

    given: dict[str, Any] = {
        "damping": damping,
        "tolerance": tolerance,
        "max_iterations": max_iterations,
        "threads": threads,
    }
    settings = Settings(method=method, **{key: value for key, value in given.items() if value is not None})
    question = history_output.Question.parse((date, start, until), step, top, idle_days)
    output = history_output.Output.choose(json, csv, out, plot)
    if source:
        leagues = histories.read_files(source, options.load_config(preset, config), league)
    else:
        chosen = options.load_config(preset, config) if preset or config else None
        leagues = histories.read_stored(redis, prefix, league, chosen)
    history_output.show(histories.fit_chosen(leagues, teams or [], settings), question, output)
