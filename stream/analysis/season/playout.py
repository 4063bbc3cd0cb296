"""One season as arrays, and the tallies from playing the rest of it again and again."""

from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np
from msgspec.structs import replace

from stream.analysis.season import outcomes
from stream.analysis.season.outcomes import STEPS
from stream.analysis.season.schedule import Season
from stream.analysis.season.strengths import Strengths, limits, normals
from stream.league.forecasts import Forecaster
from stream.league.view import LeagueView
from stream.models.sport import Format
from stream.numerics.season import table

_TIMES: Final = 6
"""Strengths are drawn at this many times, and each match takes the nearest."""
_SIDES: Final = ("home", "away")
_TIE_BREAKS: Final = {
    "difference": (table.DIFFERENCE,),
    "scored": (table.SCORED,),
    "wins": (table.WINS,),
    "head_to_head": (table.MUTUAL_POINTS, table.MUTUAL_DIFFERENCE),
}
_MATCHES_PER_UNIT_OF_WORK: Final = 100


class Playout:
    def __init__(
        self, view: LeagueView, season: Season, sport: Format, adjustments: Mapping[str, float]
    ) -> None:
        self.results = [match for match in season.matches if match.status == "finished"]
        # A fixture that is overdue will be played with all that is known by now.
        self.fixtures = [
            replace(match, time=max(match.time, view.latest + 1))
            for match in season.matches
            if match.status != "finished"
        ]
        build = Forecaster(view.model).build
        forecasts = [build(*pair, 0) for pair in zip(self.fixtures, view.beliefs(self.fixtures), strict=True)]
        ways = [outcomes.of_forecast(forecast, sport) for forecast in forecasts]
        self._awards = outcomes.awards(np.hstack([*ways, outcomes.of_results(self.results)]), sport)

        # The fixtures come first, then the results, each of which has one outcome.
        matches = self._matches = np.zeros(len(season.matches), table.MATCH)
        fixtures, results = matches[: len(ways)], matches[len(ways) :]
        numbers = {team: number for number, team in enumerate(season.teams)}
        for side in _SIDES:
            matches[side] = [numbers[getattr(match, side)] for match in (*self.fixtures, *self.results)]
        fixtures["count"], results["count"] = [each.shape[1] for each in ways], 1
        matches["first"] = matches["count"].cumsum() - matches["count"]
        fixtures["reliance"] = [max(1 - (forecast.progress or 0), 0) ** 0.5 for forecast in forecasts]

        self._strengths = self._draw_times(view, season.teams, season.label)
        variances = sum(self._strengths.variances[fixtures[side], fixtures["time"]] for side in _SIDES)
        self._limits = limits(
            np.hstack([(), *(each[outcomes.CHANCE].cumsum() for each in ways)]),
            np.repeat(variances * fixtures["reliance"] ** 2, fixtures["count"]),
        )

        self._start = np.zeros((len(numbers), table.COLUMNS), np.int64)
        self._start[:, table.POINTS] = [round(STEPS * adjustments.get(team, 0)) for team in season.teams]
        for index, side in enumerate(_SIDES):
            np.add.at(self._start[:, : table.AWARDED], results[side], self._awards[results["first"], index])
        tie_breaks = (column for name in dict.fromkeys(sport.tie_breaks) for column in _TIE_BREAKS[name])
        self._ranked_by = [table.POINTS, *tie_breaks, table.LOT]
        self._order = np.arange(len(numbers))

        self.points = self._start[:, table.POINTS] / STEPS
        self.final_points = np.zeros(len(numbers))
        """Summed over the seasons played."""
        self.positions = np.zeros((len(numbers), len(numbers)), np.int64)

    def _draw_times(self, view: LeagueView, teams: Sequence[str], label: str | None) -> Strengths:
        """Spreads the times over the fixtures, and tells each fixture which is its own."""
        fixtures = self._matches[: len(self.fixtures)]
        when = np.array([match.time for match in self.fixtures])
        times = np.unique(np.quantile(when if len(when) else view.latest, (np.arange(_TIMES) + 0.5) / _TIMES))
        fixtures["time"] = abs(when[:, None] - times).argmin(axis=1)
        games = np.zeros((len(teams), len(times)))
        for side in _SIDES:
            np.add.at(games, fixtures[side], when[:, None] < times)
        return Strengths(view, teams, times, games, label)

    def play(self, random: np.random.Generator, seasons: int) -> None:
        matches, fixtures = self._matches, self._matches[: len(self.fixtures)]
        work = len(matches) * seasons // _MATCHES_PER_UNIT_OF_WORK
        picked = np.repeat(matches["first"][:, None], seasons, axis=1)
        strengths = self._strengths.draw(random, seasons)
        luck = normals(random, (len(fixtures),), seasons)
        table.play.sized(work)(fixtures, self._limits, strengths, luck, picked)

        tables = np.repeat(self._start[:, None], seasons, axis=1)
        tables[:, :, table.LOT] = random.integers(2**62, size=tables.shape[:2])
        table.award.sized(work)(fixtures, picked, self._awards, tables)
        if table.MUTUAL_POINTS in self._ranked_by:
            level_on = np.array(self._ranked_by[: self._ranked_by.index(table.MUTUAL_POINTS)])
            table.award_mutual.sized(work)(matches, picked, self._awards, tables, level_on)
        table.count_positions.sized(work)(tables, np.array(self._ranked_by), self._order, self.positions)
        self.final_points += tables[:, :, table.POINTS].sum(axis=1) / STEPS
