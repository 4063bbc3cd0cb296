"""Tunes each model of a configuration on its own leagues, and writes the result as TOML."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Final, Protocol

import msgspec
import polars as pl
from msgspec.structs import replace

from stream.analysis.leagues import by_model
from stream.analysis.tuning import candidates, search
from stream.analysis.tuning.fitting import calibrate, fit
from stream.analysis.tuning.knobs import Knob, find_knobs
from stream.analysis.tuning.objective import Objective
from stream.analysis.tuning.writing import to_toml
from stream.events.errors import SkillstreamError
from stream.events.times import format_time
from stream.models import columns
from stream.models.config import DEFAULT_PRESET, Config, load
from stream.models.spec import Filter, ModelSpec

USUAL_CONTEXT: Final = ("surface", "map")
"""The fields by which a search tries skills unasked. Any other might give the result away."""
_MOST_SEARCHED: Final = 80_000  # The latest matches


class TuneOptions(msgspec.Struct, frozen=True, kw_only=True):
    since: float = -math.inf
    """Earlier matches are rated, but their forecasts do not count. In epoch seconds, like `until`."""
    until: float = math.inf
    choose: bool = False
    """Replaces the default model with the likelihood, kernels and terms that suit the matches."""
    context: tuple[str, ...] = ()
    """More fields by which to try skills when choosing."""
    only: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    """Patterns for the names of the numbers to fit, and of those to leave."""
    row_by_row: bool = False

    @property
    def fields(self) -> tuple[str, ...]:
        """The extra fields of an event that choosing reads."""
        return (*self.context, *USUAL_CONTEXT, "best_of") if self.choose else ()


class Progress(Protocol):
    def advance(self) -> None:
        """Called, from any thread, for each pass over the matches."""

    def describe(self, description: str) -> None: ...


class Fit(msgspec.Struct, frozen=True):
    """The log losses are on the matches fitted, so they flatter the tuned model a little."""

    leagues: list[str]
    matches: int
    log_loss_before: float
    log_loss_after: float
    values: dict[str, float]
    """Every number that was fitted, by name."""


@dataclass(frozen=True)
class Tuned:
    config: Config
    fits: list[Fit]
    toml: str


_DEFAULTS: Final = TuneOptions()


def tune(
    frame: pl.DataFrame, config: Config, options: TuneOptions = _DEFAULTS, progress: Progress | None = None
) -> Tuned:
    """Fits to the results in a checked frame. A model that none of them uses stays as it is."""
    frame = frame.filter(columns.is_rated(), pl.col("time") < options.until)
    counted = frame.filter(pl.col("time") >= options.since)
    _check(frame, counted, options)
    tuner, fits, tuned = _Tuner(options, progress), [], {}
    for model, leagues, _ in by_model(counted, config):
        matches = frame.filter(pl.col("league").is_in(leagues))
        tuned[model], result = tuner.tune(model, matches, leagues, options.choose and model == config.model)
        fits.append(result)
    others = {league: tuned.get(model, model) for league, model in config.leagues.items()}
    config = replace(config, model=tuned.get(config.model, config.model), leagues=others)
    first, last = (format_time(counted["time"][end])[:10] for end in (0, -1))
    heading = f"# Fitted by `skillstream tune` to {len(counted):,} matches, from {first} to {last}.\n"
    return Tuned(config, fits, heading + to_toml(config))


def _check(frame: pl.DataFrame, counted: pl.DataFrame, options: TuneOptions) -> None:
    if counted.is_empty():
        bounded = math.isfinite(options.since) or math.isfinite(options.until)
        raise SkillstreamError(f"there are no results to fit{' in the period given' if bounded else ''}")
    if frame["time"].n_unique() == 1 and not options.row_by_row:
        raise SkillstreamError(
            "all the results have one time, so none can be forecast from the others; "
            "--row-by-row takes them in the order of their ids"
        )
    if options.context and not options.choose:
        raise SkillstreamError("--context is for choosing a model; a given one names its own fields")
    for field in options.context:
        if field not in frame.columns or not frame[field].count():
            raise SkillstreamError(f"no match has the field {field!r}")


class _Tuner:
    def __init__(self, options: TuneOptions, progress: Progress | None) -> None:
        self._options = options
        self._advance: Callable[[], None] = progress.advance if progress else lambda: None
        self._describe: Callable[[str], None] = progress.describe if progress else lambda _: None

    def tune(
        self, given: ModelSpec, frame: pl.DataFrame, leagues: list[str], choose: bool
    ) -> tuple[ModelSpec, Fit]:
        objective = self._objective(frame)
        start = self._choose(given, frame[-_MOST_SEARCHED:]) if choose else given
        knobs = self._selected(find_knobs(start))
        self._describe("Fitting")
        model = calibrate(fit(start, knobs, objective), knobs, objective)
        before, after = (float(objective(spec).outcomes.mean()) for spec in (given, model))
        names = {knob.name for knob in knobs}
        values = {knob.name: knob.start for knob in find_knobs(model) if knob.name in names}
        return model, Fit(leagues, len(objective), before, after, values)

    def _objective(self, frame: pl.DataFrame) -> Objective:
        return Objective(
            columns.from_frame(frame), self._options.since, self._options.row_by_row, self._advance
        )

    def _choose(self, given: ModelSpec, frame: pl.DataFrame) -> Filter:
        generic = load(DEFAULT_PRESET).model
        assert isinstance(generic, Filter)
        generic = replace(generic, sport=given.sport, initial_rating=given.initial_rating)
        changes = candidates.changes(frame, list(dict.fromkeys((*self._options.context, *USUAL_CONTEXT))))
        return search.choose(generic, self._objective(frame), changes, self._describe)

    def _selected(self, knobs: list[Knob]) -> list[Knob]:
        def matching(patterns: tuple[str, ...]) -> set[Knob]:
            return {knob for knob in knobs for pattern in patterns if fnmatchcase(knob.name, pattern)}

        only, keep = self._options.only, self._options.keep
        for pattern in (*only, *keep):
            if not matching((pattern,)):
                names = ", ".join(knob.name for knob in knobs)
                raise SkillstreamError(f"{pattern!r} matches none of the model's numbers, which are: {names}")
        wanted = matching(only or ("*",)) - matching(keep)
        return [knob for knob in knobs if knob in wanted]
