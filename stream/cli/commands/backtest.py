"""`skillstream backtest` and `skillstream tune`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from stream.cli import options
from stream.cli.inputs import Source, reads_files
from stream.events.errors import BadEvent, ConfigError, SkillstreamError

if TYPE_CHECKING:
    from stream.models.config import Config

app = typer.Typer()

RowByRow = Annotated[
    bool, Option("--row-by-row", help="Let a forecast also see the earlier rows of its own time.")
]


@app.command()
@reads_files
def backtest(
    source: Source,
    presets: Annotated[
        list[str] | None,
        Option("--preset", envvar="SKILLSTREAM_PRESET", metavar="NAME", help="A shipped model. Repeatable."),
    ] = None,
    configs: Annotated[
        list[Path] | None,
        Option("--config", envvar="SKILLSTREAM_CONFIG", metavar="FILE.toml", help="Your own. Repeatable."),
    ] = None,
    since: Annotated[
        str | None, Option("--from", metavar="DATE", help="Test from here; earlier matches are only rated.")
    ] = None,
    forecasts: Annotated[
        Path | None,
        Option(metavar="OUT.csv", help="Write the first model's forecasts; - is standard output."),
    ] = None,
    smoother: Annotated[
        bool, Option("--smoother", help="Forecast from one smoothed fit to all that precedes --from.")
    ] = False,
    row_by_row: RowByRow = False,
    seasons: Annotated[bool, Option("--seasons", help="Also show each season.")] = False,
    calibration: Annotated[bool, Option("--calibration", help="Also show the calibration table.")] = False,
    plot: Annotated[Path | None, Option(metavar="OUT.png", help="Draw the calibration plot.")] = None,
    json: options.Json = False,
) -> None:
    """Score models' forecasts of past matches, each made from earlier results only."""
    from stream.analysis import backtest as backtests
    from stream.analysis.leagues import also_reading
    from stream.cli.progress import progress
    from stream.cli.reports import print_backtest
    from stream.cli.tables import print_json
    from stream.cli.terminal import warn
    from stream.files.export import write_csv
    from stream.files.reading import read_matches
    from stream.files.source import STANDARD_STREAM

    if smoother and row_by_row:
        raise SkillstreamError("--smoother and --row-by-row cannot be used together")
    if json and forecasts == STANDARD_STREAM:
        raise SkillstreamError("--json and --forecasts - would both write to standard output")
    _check_outputs(source, forecasts, plot)
    start, models = _date("--from", since, -math.inf), _named_configs(presets or [], configs or [])
    fields = {field for config in models.values() for field in config.context_fields}
    method: backtests.Method = "smoother" if smoother else "row_by_row" if row_by_row else "filter"
    with progress("Backtesting"):
        frame = read_matches(source, also_reading(next(iter(models.values())), fields))
        result = backtests.backtest(frame, models, since=start, method=method, warn=warn)
    if forecasts:
        write_csv(result.forecasts(), forecasts)
    if json:
        print_json(result.report)
    elif forecasts != STANDARD_STREAM:
        print_backtest(result.report, seasons, calibration)
    if plot:
        from stream.analysis.backtest.plot import draw_calibration

        draw_calibration(result.report, plot)


@app.command()
@reads_files
def tune(
    source: Source,
    out: Annotated[Path, Option(metavar="CONFIG.toml", help="Where to write the configuration.")],
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Use only the matches before this.")] = None,
    since: Annotated[
        str | None, Option("--from", metavar="DATE", help="Fit from here; earlier matches are only rated.")
    ] = None,
    context: Annotated[
        list[str] | None, Option(metavar="FIELD", help="Try a skill for each value of a field. Repeatable.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Fit only these numbers, as in 'odds.*'. Repeatable."),
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Leave these numbers as they are. Repeatable.")
    ] = None,
    row_by_row: RowByRow = False,
    json: options.Json = False,
) -> None:
    """Fit a model to past matches. Given none, it also chooses the likelihood and kernels."""
    from stream.analysis import tuning
    from stream.analysis.leagues import also_reading
    from stream.cli.progress import progress
    from stream.cli.reports import print_fits
    from stream.cli.tables import print_json
    from stream.files.reading import read_matches
    from stream.files.source import STANDARD_STREAM

    _check_outputs(source, out)
    given = options.load_config(preset, config)
    settings = tuning.TuneOptions(
        since=_date("--from", since, -math.inf),
        until=_date("--until", until, math.inf),
        choose=preset is None and given.model == options.load_config(None, None).model,
        context=tuple(context or ()),
        only=tuple(only or ()),
        keep=tuple(keep or ()),
        row_by_row=row_by_row,
    )
    with progress("Reading") as bar:
        frame = read_matches(source, also_reading(given, settings.fields))
        tuned = tuning.tune(frame, given, settings, bar)
    if out == STANDARD_STREAM:
        print(tuned.toml, end="")
        return
    try:
        out.write_text(tuned.toml, encoding="utf-8")
    except OSError as error:
        raise SkillstreamError(f"cannot write {out}: {error.strerror}") from None
    (print_json if json else print_fits)(tuned.fits)


def _named_configs(presets: list[str], paths: list[Path]) -> dict[str, "Config"]:
    """Files come first. As in other commands, a lone preset serves a lone file that names no model."""
    if len(presets) <= 1 and len(paths) <= 1:
        preset, path = next(iter(presets), None), next(iter(paths), None)
        try:
            return {preset or str(path or "generic"): options.load_config(preset, path)}
        except ConfigError:
            pass  # They are two models, or else the mistake is reported below.
    files = {str(path): options.load_config(None, path) for path in paths}
    return files | {preset: options.load_config(preset, None) for preset in presets}


def _date(option: str, text: str | None, default: float) -> float:
    from stream.events.times import parse_time

    try:
        return default if text is None else parse_time(text)
    except BadEvent as error:
        raise SkillstreamError(f"{option}: {error}") from None


def _check_outputs(source: Source, *outputs: Path | None) -> None:
    """Before the long work starts."""
    inputs = {path.resolve() for path in source.paths}
    for path in filter(None, outputs):
        if str(path) != "-" and path.resolve() in inputs:
            raise SkillstreamError(f"cannot write {path}: it is one of the files being read")
        if not path.parent.is_dir():
            raise SkillstreamError(f"cannot write {path}: there is no directory {path.parent}")
