"""Every team's rating over time, worked out from the results that stand.

The ratings topic cannot give this: it is compacted, and a correction republishes only the latest rating.
"""

from collections import defaultdict
from typing import Final

from stream.analysis.history import Settings, fit
from stream.events.errors import SkillstreamError
from stream.events.outputs import Rating
from stream.events.times import LATEST
from stream.league.processor import Processor
from stream.models.spec import Elo
from stream.web.jobs import TimeLimit
from stream.web.resources import HistoryPoint, TeamHistory
from stream.web.state import LeagueState

MAX_RESULTS: Final = 200_000


class Histories:
    def __init__(self, state: LeagueState) -> None:
        if len(state.results) > MAX_RESULTS or len(state.results) >= state.config.journal_size:
            raise SkillstreamError("this league has too many results to redraw; use `skillstream history`")
        self._live: dict[str, list[Rating]] = defaultdict(list)
        processor = Processor(state.config)
        for offset, match in enumerate(state.results):
            processor.apply(match, offset, LATEST)
            if offset % 1_000 == 0:
                self._collect(processor)
        self._collect(processor)

        model = state.view.model
        # One thread, to leave a core for the server.
        self._smoothed = (
            None if isinstance(model, Elo) else fit(model, state.results, Settings(threads=1), TimeLimit())
        )

    def __contains__(self, team: str) -> bool:
        return team in self._live

    def of(self, team: str) -> TeamHistory:
        ratings = self._live[team]
        points = [HistoryPoint(rating.time or "", rating.rating, rating.sd) for rating in ratings]
        if self._smoothed is None:
            return TeamHistory(team, None, points)
        means, sds = self._smoothed.curve(team, [point.time for point in points])
        for point, mean, sd in zip(points, means.round(2).tolist(), sds.round(2).tolist(), strict=True):
            point.smoothed, point.smoothed_sd = mean, sd
        return TeamHistory(team, self._smoothed.convergence, points)

    def _collect(self, processor: Processor) -> None:
        for output in processor.take():
            if isinstance(output, Rating):
                self._live[output.team].append(output)
