"""Whole sets of matches at once: rating arrays, backtests, tuning and histories.

Each function takes `preset` and `config` as `Model` does, and imports what it needs when called.
"""

import math
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from stream.api.values import Configuration, Time
from stream.events.errors import SkillstreamError
from stream.events.times import parse_time
from stream.models import columns, tape
from stream.models.config import DEFAULT_PRESET, choose
from stream.numerics.layout import Floats

if TYPE_CHECKING:
    from stream.analysis.backtest import Backtest, Method
    from stream.analysis.history import History
    from stream.analysis.tuning import Tuned
    from stream.api.tables import Matches


class Rated(NamedTuple):
    chances: Floats
    """For each match: home win, draw and away win, from results of earlier time."""
    ratings: Floats
    """For each team, by its number, after all the matches."""
    sds: Floats
    """NaN for Elo."""


def rate(
    time: ArrayLike,
    home: ArrayLike,
    away: ArrayLike,
    outcome: ArrayLike,
    *,
    scores: tuple[ArrayLike, ArrayLike] | None = None,
    neutral: ArrayLike = False,
    preset: str | None = None,
    config: Configuration = None,
) -> Rated:
    """Rates one league's matches from arrays in time order, which is the quickest way there is.

    `time` is in epoch seconds, teams are numbered from 0, and `outcome` is 1 (home), 0 or -1.
    """
    matches = columns.from_arrays(time, home, away, outcome, scores=scores, neutral=neutral)
    beliefs, standings = tape.run(choose(preset, config).model, matches, rounded=False)
    return Rated(beliefs, standings[:, 0], standings[:, 1])


def backtest(
    matches: "Matches",
    *presets: str,
    config: Configuration = None,
    since: Time | None = None,
    method: "Method" = "filter",
) -> "Backtest":
    """Scores the forecasts from `since` on, of each of `presets` and of `config`, side by side."""
    from stream.analysis import backtest as backtests
    from stream.analysis.leagues import also_reading
    from stream.api.tables import to_frame

    configs = {preset: choose(preset, None) for preset in presets}
    if config is not None or not presets:
        configs[DEFAULT_PRESET if config is None else "config"] = choose(None, config)
    fields = {field for each in configs.values() for field in each.context_fields}
    frame = to_frame(matches, also_reading(next(iter(configs.values())), fields))
    return backtests.backtest(
        frame, configs, since=_when(since, -math.inf), method=method, warn=warnings.warn
    )


def tune(
    matches: "Matches",
    preset: str | None = None,
    *,
    config: Configuration = None,
    since: Time | None = None,
    until: Time | None = None,
    context: Iterable[str] = (),
) -> "Tuned":
    """Fits a model to the matches before `until`. Given no model, it also chooses the model's form."""
    from stream.analysis import tuning
    from stream.analysis.leagues import also_reading
    from stream.api.tables import to_frame

    start = choose(preset, config)
    options = tuning.TuneOptions(
        since=_when(since, -math.inf),
        until=_when(until, math.inf),
        choose=preset is None and config is None,
        context=tuple(context),
    )
    return tuning.tune(to_frame(matches, also_reading(start, options.fields)), start, options)


def history(
    matches: "Matches",
    preset: str | None = None,
    *,
    config: Configuration = None,
    league: str | None = None,
    **settings: Any,
) -> "History":
    """Smooths one league's ratings. `settings` are those of the `history` command, such as `method`."""
    from stream.analysis.history import Settings, fit
    from stream.api.tables import to_frame

    chosen = choose(preset, config)
    frame = to_frame(matches, chosen)
    leagues = frame["league"].unique().sort().to_list()
    if league is None and len(leagues) == 1:
        league = leagues[0]
    if league is None or league not in leagues:
        raise SkillstreamError(f"say which `league`: {', '.join(leagues[:20]) or 'there are no matches'}")
    fitted = fit(chosen.model_for(league), frame.filter(league=league), Settings(**settings))
    if not fitted.convergence.converged:
        warnings.warn(fitted.convergence.summary, stacklevel=2)
    return fitted


def _when(time: Time | None, default: float) -> float:
    return default if time is None else parse_time(time)
