"""What `backtest` and `tune` print for people."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Final

from stream.cli.tables import Cell, print_table

if TYPE_CHECKING:
    from stream.analysis.backtest import Report
    from stream.analysis.scoring import Scores
    from stream.analysis.tuning import Fit

_SCORES: Final = ("Matches", "Log loss", "Brier", "RPS", "Accuracy", "Calibration")


def print_backtest(report: "Report", seasons: bool, calibration: bool) -> None:
    period = f"{report.first[:10]} to {report.last[:10]}"
    if not report.models:
        print(f"None of the {report.forecasts:,} matches from {period} has a result to score.")
        return
    models = [*report.models, *filter(None, [report.odds])]
    print_table(("Model", *_SCORES), [(model.name, *_cells(model.scores)) for model in models], period)
    if report.draws_left_out:
        print(f"Where draws are rare, only who won is scored: {report.draws_left_out:,} drawn left out.")
    if len(models[0].leagues) > 1:
        leagues = [
            (league, model.name, *_cells(model.leagues[league]))
            for league in models[0].leagues
            for model in models
            if league in model.leagues
        ]
        _section("By league", ("League", "Model", *_SCORES), leagues)
    if seasons:
        grouped: dict[tuple[str, str], list[tuple[Cell, ...]]] = {}
        for model in models:
            for entry in model.seasons:
                key = entry.league, entry.season
                grouped.setdefault(key, []).append((*key, model.name, *_cells(entry.scores)))
        rows = [row for group in grouped.values() for row in group]
        _section("By season", ("League", "Season", "Model", *_SCORES), rows)
    if calibration:
        bins = [
            (
                model.name,
                f"{part.low:.0%} to {part.high:.0%}",
                part.forecasts,
                part.mean_forecast,
                part.frequency,
            )
            for model in models
            for part in model.calibration
        ]
        _section("Calibration", ("Model", "Range", "Forecasts", "Mean forecast", "Frequency"), bins)
    if report.comparisons:
        _print_comparisons(report)


def _print_comparisons(report: "Report") -> None:
    rows = []
    for comparison in report.comparisons:
        found = comparison.difference
        interval = None if found.low is None else f"{found.low:+.4f} to {found.high:+.4f}"
        rows.append(
            (comparison.model, comparison.baseline, found.matches, f"{found.log_loss:+.4f}", interval)
        )
    headers = ("Model", "Against", "Matches", "Difference", "95% interval")
    _section("Differences in log loss (negative: the model is better)", headers, rows)


def _section(title: str, headers: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    print()
    print_table(headers, rows, title)


def _cells(scores: "Scores") -> tuple[Cell, ...]:
    accuracy = f"{scores.accuracy:.1%}"
    return (
        scores.matches,
        scores.log_loss,
        scores.brier,
        scores.ranked_probability,
        accuracy,
        scores.calibration_error,
    )


def print_fits(fits: "list[Fit]") -> None:
    for index, fit in enumerate(fits):
        if index:
            print()
        leagues = ", ".join(fit.leagues) if len(fit.leagues) <= 6 else f"{len(fit.leagues):,} leagues"
        print_table(
            ("Number", "Value"), [(name, f"{value:g}") for name, value in fit.values.items()], leagues
        )
        change = f"from {fit.log_loss_before:.4f} to {fit.log_loss_after:.4f}"
        print(f"Log loss on the {fit.matches:,} matches fitted went {change}.")
