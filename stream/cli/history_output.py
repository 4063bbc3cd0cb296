"""What `history` shows of its fits, and in what form."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Final, Literal, NamedTuple

import msgspec
import polars as pl
from typer import BadParameter

from stream.cli.histories import Fitted
from stream.cli.tables import print_table
from stream.events.errors import BadEvent, SkillstreamError
from stream.events.outputs import SCHEMA_VERSION
from stream.events.times import EARLIEST, LATEST, parse_time
from stream.files.export import write_csv
from stream.files.source import STANDARD_STREAM, FileError

_ROWS_FOR_PEOPLE: Final = 20
_TEAMS_PLOTTED: Final = 5
_PICTURES: Final = (".png", ".svg", ".pdf")
_TABLE: Final = pl.Schema(
    {"team": pl.String, "time": pl.Float64, "rating": pl.Float64, "sd": pl.Float64, "matches": pl.Int64}
)


class Question(NamedTuple):
    date: float | None
    start: float | None
    until: float | None
    step_days: float | None
    top: int | None
    idle_days: float

    @classmethod
    def parse(
        cls, dates: Sequence[str | None], step_days: float | None, top: int | None, idle_days: float
    ) -> "Question":
        date, start, until = map(_time, ("--date", "--from", "--until"), dates)
        if date is not None and (start, until, step_days) != (None, None, None):
            raise BadParameter("--date gives one table, so it takes no --from, --until or --step")
        if start is not None and until is not None and start > until:
            raise BadParameter("--from is after --until")
        if math.isnan(idle_days):
            raise BadParameter("must be a number", param_hint="--idle-days")
        return cls(date, start, until, step_days, top, idle_days)


def _time(option: str, typed: str | None) -> float | None:
    try:
        return None if typed is None else parse_time(typed)
    except BadEvent as error:
        raise BadParameter(str(error), param_hint=option) from None


class Output(NamedTuple):
    form: Literal["text", "csv", "json"]
    path: Path
    plot: Path | None

    @classmethod
    def choose(cls, json: bool, csv: bool, path: Path | None, plot: Path | None) -> "Output":
        """Checks all it can before the fit, which may be long."""
        if json and csv:
            raise BadParameter("give --json or --csv, not both")
        if plot and plot.suffix.lower() not in _PICTURES:
            raise BadParameter(f"the name must end in one of {', '.join(_PICTURES)}", param_hint="--plot")
        for file in (path, plot):
            if file and not file.parent.is_dir():
                raise FileError(f"cannot write {file}: there is no directory {file.parent}")
        json = json or (not csv and path is not None and path.suffix.lower() == ".json")
        return cls("json" if json else "csv" if csv or path else "text", path or STANDARD_STREAM, plot)


def show(fits: list[Fitted], question: Question, output: Output) -> None:
    answers = [_answer(fitted, question) for fitted in fits]
    if output.plot:
        _plot(fits, answers, question, output.plot)
    if output.form == "csv":
        labelled = (
            _published(answer).select(pl.lit(history.league).alias("league"), pl.all())
            for (history, _), answer in zip(fits, answers, strict=True)
        )
        write_csv(pl.concat(labelled), output.path)
    elif output.form == "json":
        _write_json(fits, answers, output.path)
    else:
        for index, (fitted, answer) in enumerate(zip(fits, answers, strict=True)):
            print(end="\n" if index else "")
            _print(fitted, answer, question)


def _answer(fitted: Fitted, question: Question) -> pl.DataFrame:
    """The table, or the curves; in either, the best teams come first unless teams were named."""
    history, teams = fitted
    if question.date is not None:
        table = history.table(question.date, idle_days=math.inf if teams else question.idle_days)
        rows = [(row.team, question.date, row.rating, row.sd, row.matches) for row in table]
        rows = [row for row in rows if not teams or row[0] in teams]
        return pl.DataFrame(rows[: question.top], _TABLE, orient="row")
    curves = history.curves(
        teams or None, start=question.start, until=question.until, step_days=question.step_days
    )
    if not teams:
        curves = curves.sort(-pl.col("rating").max().over("team"), "team", "time")
    if question.top:
        curves = curves.filter(pl.col("team").rle_id() < question.top)
    return curves


def _published(answer: pl.DataFrame) -> pl.DataFrame:
    time = (pl.col("time") * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return answer.with_columns(time.dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ"), pl.col("rating", "sd").round(2))


def _write_json(fits: list[Fitted], answers: list[pl.DataFrame], path: Path) -> None:
    leagues = [
        {
            "league": history.league,
            "log_marginal_likelihood": history.log_marginal_likelihood,
            "convergence": history.convergence,
            "ratings": msgspec.Raw(_published(answer).write_json()),
        }
        for (history, _), answer in zip(fits, answers, strict=True)
    ]
    document = msgspec.json.encode({"type": "history", "schema": SCHEMA_VERSION, "leagues": leagues}) + b"\n"
    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(document)
        return
    with _writing(path):
        path.write_bytes(document)


def _print(fitted: Fitted, answer: pl.DataFrame, question: Question) -> None:
    history, teams = fitted
    answer = _published(answer).with_columns(pl.col("time").str.head(10))
    if answer.is_empty():
        print_table(("No team had played.",), [], title=history.league)
    elif question.date is not None:
        rows = [
            (rank, team, f"{rating:.0f}", f"{sd:.0f}", matches)
            for rank, (team, _, rating, sd, matches) in enumerate(answer.rows(), start=1)
        ]
        print_table(
            ("#", "Team", "Rating", "SD", "Matches"), rows, f"{history.league} on {answer['time'][0]}"
        )
    else:
        by_team = answer.group_by("team", maintain_order=True)
        if not teams and question.step_days is None:
            answer = by_team.agg(pl.all().get(pl.col("rating").arg_max()))[: question.top or _ROWS_FOR_PEOPLE]
            title = f"{history.league}: the highest peaks"
        else:
            title = history.league
            if question.step_days is None:
                answer = pl.concat(_thinned(curve) for _, curve in by_team)
        points = [(team, time, f"{rating:.0f}", f"{sd:.0f}") for team, time, rating, sd in answer.rows()]
        print_table(("Team", "Date", "Rating", "SD"), points, title)
    print(f"{history.convergence.summary} Log marginal likelihood: {history.log_marginal_likelihood:,.1f}.")


def _thinned(curve: pl.DataFrame) -> pl.DataFrame:
    last = len(curve) - 1
    return curve[sorted({round(last * row / (_ROWS_FOR_PEOPLE - 1)) for row in range(_ROWS_FOR_PEOPLE)})]


def _plot(fits: list[Fitted], answers: list[pl.DataFrame], question: Question, path: Path) -> None:
    from stream.analysis.history.plot import draw

    if len(fits) > 1 and not fits[0].teams:
        raise SkillstreamError("a plot of several leagues needs --league or --team")
    teams = [
        (history, team)
        for (history, named), answer in zip(fits, answers, strict=True)
        for team in named or answer["team"].unique(maintain_order=True)[: question.top or _TEAMS_PLOTTED]
    ]
    start = EARLIEST if question.start is None else question.start
    figure = draw(teams, start, LATEST if question.until is None else question.until)
    with _writing(path):
        figure.savefig(path)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from None
