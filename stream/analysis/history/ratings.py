"""A fitted history, and what can be read from it."""

import math
from collections.abc import Iterable, Mapping
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, Final, TypeAlias

import numpy as np

from stream.analysis.history import tapes
from stream.analysis.history.anchor import Levels
from stream.analysis.history.settings import Convergence
from stream.events.errors import SkillstreamError
from stream.events.outputs import Rating
from stream.events.times import DAY, EARLIEST, LATEST, format_time, parse_time
from stream.league.table import ranked, rating_record
from stream.league.view import LeagueView
from stream.numerics import layout, rating
from stream.numerics.layout import Floats
from stream.numerics.smoother.chains import Findings
from stream.numerics.smoother.layout import Graph
from stream.numerics.smoother.questions import skills

if TYPE_CHECKING:
    import polars as pl

When: TypeAlias = str | float | date

MOST_POINTS: Final = 10_000_000
"""In one set of stepped curves."""
_TEAMS_AT_ONCE: Final = 4096


class History:
    """Ratings are on the filter's Elo scale, and times are epoch seconds."""

    def __init__(
        self,
        view: LeagueView,
        graph: Graph,
        findings: Findings,
        lifts: Levels,
        log_marginal_likelihood: float,
        convergence: Convergence,
    ) -> None:
        self.view = view
        """The league after its last result, for what-if forecasts."""
        self.league = view.league
        self.log_marginal_likelihood = log_marginal_likelihood
        """As expectation propagation estimates it, or variational inference's lower bound."""
        self.convergence = convergence
        self._sites, self._findings, self._lifts = graph.sites, findings, lifts
        self._chains = graph.chains[graph.chains["kind"] == layout.TEAM]
        names = {slot: team for team, slot in view.roster.teams.items()}
        self._numbers = {names[slot]: number for number, slot in enumerate(self._chains["slot"].tolist())}

    @property
    def teams(self) -> list[str]:
        return sorted(self._numbers)

    def match_times(self, team: str) -> Floats:
        _, _, _, start, stop = self._chains[self._number(team)].item()
        return self._sites.time[start:stop][self._sites.new_match[start:stop]]

    def span(self, team: str) -> tuple[float, float]:
        """The times of the team's first and last matches."""
        times = self.match_times(team)
        return float(times[0]), float(times[-1])

    def curve(self, team: str, times: Iterable[When]) -> tuple[Floats, Floats]:
        """The team's rating and its standard deviation at each of `times`."""
        if isinstance(times, str | date | float | int):
            raise SkillstreamError("a curve needs a list of times")
        distinct, positions = np.unique(_seconds(times), return_inverse=True)
        ratings, sds = self._read({team: distinct})
        return ratings[positions], sds[positions]

    def curves(
        self,
        teams: Iterable[str] | None = None,
        *,
        start: When | None = None,
        until: When | None = None,
        step_days: float | None = None,
    ) -> "pl.DataFrame":
        """Columns team, time, rating and sd: at each team's matches, or every `step_days` between them."""
        import polars as pl

        first = EARLIEST if start is None else parse_time(start)
        last = LATEST if until is None else parse_time(until)
        asked = {team: np.unique(self.match_times(team)) for team in (self.teams if teams is None else teams)}
        if step_days is None:
            asked = {team: times[(first <= times) & (times <= last)] for team, times in asked.items()}
        else:
            origin = self._sites.time.min(initial=LATEST) if start is None else first
            spans = {team: (max(times[0], first), min(times[-1], last)) for team, times in asked.items()}
            asked = _grids(spans, origin, step_days)
        ratings, sds = self._read(asked)
        rows = np.repeat(np.arange(len(asked)), [len(times) for times in asked.values()])
        return pl.DataFrame(
            {
                "team": pl.Series(list(asked), dtype=pl.String).gather(rows),
                "time": np.concatenate([np.empty(0), *asked.values()]),
                "rating": ratings,
                "sd": sds,
            }
        )

    def table(self, date: When | None = None, *, idle_days: float = math.inf) -> list[Rating]:
        """The teams that had played by `date`, best first; by default, as of the last result.

        It leaves out a team that the league had played on without for more than `idle_days`.
        """
        when = self.view.latest if date is None else parse_time(date)
        played = {}
        for team in self._numbers:
            times = self.match_times(team)
            if count := int(times.searchsorted(when, "right")):
                played[team] = (count, float(times[count - 1]))
        cut_off = max((last for _, last in played.values()), default=when) - idle_days * DAY
        played = {team: record for team, record in played.items() if record[1] >= cut_off}
        ratings, sds = self._read(dict.fromkeys(played, np.array([when])))
        rows = zip(played.items(), ratings.round(2).tolist(), sds.round(2).tolist(), strict=True)
        return ranked(
            [rating_record(self.league, team, [r, sd, *record], 0) for (team, record), r, sd in rows]
        )

    def forecast(self, matches: tapes.Matches) -> Floats:
        """A belief for each later match, indexed by `layout.P_HOME` and the rest. No result is read."""
        matches, engine = tapes.listed(matches), self.view.engine
        league = tapes.only_league(matches)
        if self._numbers and league not in (None, self.league):
            raise SkillstreamError(f"this is the history of league {self.league!r}, not of {league!r}")
        if self._numbers and tapes.earliest(matches) < self.view.latest:
            raise SkillstreamError(
                f"a history forecasts no match before its last result, at {format_time(self.view.latest)}"
            )
        beliefs, cast = np.empty((len(matches), layout.BELIEF_SIZE)), np.zeros_like(engine.cast)
        run, unwanted = rating.run.sized(len(matches)), np.empty((0, layout.STANDING_SIZE))
        for span, piece in tapes.fixtures(self.view.roster, matches):
            run(engine.models, cast, engine.states, piece, beliefs[span], unwanted, np.empty(0), True)
        return beliefs

    def _number(self, team: str) -> int:
        if team not in self._numbers:
            raise SkillstreamError(f"league {self.league!r} has no result for a team {team!r}")
        return self._numbers[team]

    def _read(self, asked: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """Ratings and standard deviations at each team's own sorted times, end to end."""
        models = self.view.engine.models
        chains, times = self._chains[[self._number(team) for team in asked]], list(asked.values())
        parts = [np.empty((2, 0))] + [
            np.array(skills(models, self._sites, self._findings, chains[start:stop], times[start:stop]))
            for start, stop in pairwise(range(0, len(times) + _TEAMS_AT_ONCE, _TEAMS_AT_ONCE))
        ]
        means, variances = np.concatenate(parts, axis=1)
        means += np.interp(np.concatenate([np.empty(0), *times]), *self._lifts)
        scale = models[0].rating_scale
        return models[0].initial_rating + scale * means, scale * np.sqrt(variances)


def _seconds(times: Iterable[When]) -> Floats:
    if isinstance(times, np.ndarray) and times.dtype.kind == "M":
        times = times.astype("datetime64[us]").tolist()
    return np.array([parse_time(time) for time in times], float)


def _grids(spans: Mapping[str, tuple[float, float]], origin: float, step_days: float) -> dict[str, Floats]:
    """The times within each span that are a whole number of steps from `origin`, so that teams line up."""
    step = step_days * DAY
    if not 1 <= step < math.inf:
        raise SkillstreamError("the step must be a number of days, and at least a second")
    steps = {
        team: range(math.ceil((first - origin) / step), math.floor((last - origin) / step) + 1)
        for team, (first, last) in spans.items()
    }
    if sum(map(len, steps.values())) > MOST_POINTS:
        raise SkillstreamError(
            f"that makes more than {MOST_POINTS:,} points; take a longer step or fewer teams"
        )
    return {team: origin + step * np.arange(own.start, own.stop) for team, own in steps.items()}
