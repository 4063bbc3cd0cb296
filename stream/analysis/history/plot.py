"""Rating curves with their uncertainty, as a picture."""

import math
from collections.abc import Sequence
from typing import Final

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from stream.analysis.history.ratings import History
from stream.events.errors import SkillstreamError
from stream.events.times import DAY

MOST_TEAMS: Final = 10
_POINTS: Final = 1000
_BAND: Final = 1.96  # Standard deviations either side
_LONGEST_LABEL: Final = 40


def draw(teams: Sequence[tuple[History, str]], start: float = -math.inf, until: float = math.inf) -> Figure:
    """Each team from its first match to its last, within `start` and `until`."""
    if len(teams) > MOST_TEAMS:
        raise SkillstreamError(f"a plot holds at most {MOST_TEAMS} teams")
    figure = Figure(figsize=(10, 5), dpi=150, layout="constrained")
    axes = figure.subplots()
    one_league = len({history.league for history, _ in teams}) == 1
    labels = []
    for history, team in teams:
        first, last = history.span(team)
        first, last = max(first, start), min(last, until)
        if first > last:
            continue
        # A team that played on one day alone still needs some width to be seen.
        times = np.linspace(first, last if last > first else first + DAY, _POINTS)
        ratings, sds = history.curve(team, times)
        dates = (times * 1000).astype("datetime64[ms]")
        (line,) = axes.plot(dates, ratings, linewidth=1.6)
        band = ratings - _BAND * sds, ratings + _BAND * sds
        axes.fill_between(dates, *band, color=line.get_color(), alpha=0.15, linewidth=0)
        labels.append((team if one_league else f"{team} ({history.league})")[:_LONGEST_LABEL])
    if not labels:
        raise SkillstreamError("there is nothing to plot: none of the teams played in that period")

    for text in figure.legend(axes.lines, labels, loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_title("Smoothed ratings, with 95% bands", loc="left")
    axes.set_ylabel("Rating (Elo scale)")
    axes.margins(x=0.01)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
