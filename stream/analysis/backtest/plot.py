"""The calibration plot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from stream.analysis.backtest.report import Report
from stream.events.errors import SkillstreamError


def draw_calibration(report: Report, path: Path) -> None:
    """Each model's frequencies against its forecasts, with 95% intervals, above how many each bin holds."""
    if not report.models:
        raise SkillstreamError("there is nothing to plot: no match tested has a result")
    figure = Figure(figsize=(6.4, 7.6), layout="constrained")
    curve, sizes = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    curve.plot((0, 1), (0, 1), color="0.6", linestyle="--", linewidth=1)
    models, lines = [*report.models, *filter(None, [report.odds])], []
    for model in models:
        counts, forecasts, frequencies = np.array(
            [(entry.forecasts, entry.mean_forecast, entry.frequency) for entry in model.calibration]
        ).T
        spread = 1.96 * np.sqrt(forecasts * (1 - forecasts) / counts)
        lines.append(curve.errorbar(forecasts, frequencies, spread, marker="o", markersize=4, capsize=2))
        sizes.plot(forecasts, counts, marker="o", markersize=4, color=lines[-1][0].get_color())
    labels = [f"{model.name} (log loss {model.scores.log_loss:.4f})" for model in models]
    for text in curve.legend(lines, labels, loc="upper left", frameon=False).get_texts():
        text.set_parse_math(False)
    title = f"Calibration, {report.first[:10]} to {report.last[:10]}"
    curve.set(title=title, xlim=(0, 1), ylim=(0, 1), ylabel="How often it happened")
    sizes.set(xlabel="Forecast probability", ylabel="Forecasts", ylim=(0, None))
    for axes in (curve, sizes):
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    try:
        figure.savefig(path, dpi=150, format=path.suffix[1:] or "png")
    except (OSError, ValueError) as error:
        raise SkillstreamError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None
