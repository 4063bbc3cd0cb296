"""The endpoints that are answered from memory. Each method is `GET /api/NAME`."""

from collections.abc import Iterable
from itertools import chain, islice
from operator import attrgetter
from typing import Final, TypeVar

import numpy as np

from stream.analysis import scoring
from stream.events.inputs import UNRATED_FINISHES, members
from stream.events.outputs import Alert, Forecast
from stream.web.board import Stage
from stream.web.endpoint import Endpoint
from stream.web.lookup import find_board, find_team, not_found, require_loaded
from stream.web.model import ReadModel
from stream.web.queries import (
    MAX_ROWS,
    LeagueQuery,
    MatchesQuery,
    MatchQuery,
    PageQuery,
    Query,
    StreamQuery,
    TeamQuery,
)
from stream.web.resources import Calibration, LeagueSummary, MatchDetail, Standing, Status, TeamDetail

Row = TypeVar("Row")

_TEAM_MATCHES: Final = 10
_chances: Final = attrgetter("p_home", "p_draw", "p_away")


class Api:
    def __init__(self, model: ReadModel) -> None:
        self._model = model

    def endpoints(self) -> list[Endpoint]:
        methods = (self.status, self.leagues, self.ratings, self.team, self.matches, self.match, self.alerts)
        return [*(Endpoint.of(method) for method in methods), Endpoint.of(self.calibration, "bins")]

    async def status(self, query: StreamQuery) -> Status:
        """Whether the server is following its source, and how old the latest record is."""
        return self._model.status(query.league)

    async def leagues(self, query: Query) -> list[LeagueSummary]:
        """Every league, by name."""
        require_loaded(self._model)
        return self._model.summaries()

    async def ratings(self, query: PageQuery) -> list[Standing]:
        """The rating table, best first."""
        return list(find_board(self._model, query).standings.between(query.skip, query.skip + query.limit))

    async def team(self, query: TeamQuery) -> TeamDetail:
        """One team's rank, latest ratings and matches."""
        board = find_board(self._model, query)
        standing = find_team(board, query.team)

        def plays(match: Forecast) -> bool:
            return query.team in members(match.home) or query.team in members(match.away)

        def matches(stage: Stage) -> list[Forecast]:
            return list(islice(filter(plays, islice(board.matches(stage), MAX_ROWS)), _TEAM_MATCHES))

        rank, ratings = board.standings.position(query.team) + 1, board.ratings_of(query.team)
        return TeamDetail(rank, standing, ratings, matches("past"), matches("live"), matches("upcoming"))

    async def matches(self, query: MatchesQuery) -> list[Forecast]:
        """The latest forecast of each match. Past matches come latest first, the others earliest first."""
        board = find_board(self._model, query)
        stages: list[Stage] = [query.stage] if query.stage else ["live", "upcoming"]
        return _page(chain.from_iterable(map(board.matches, stages)), query)

    async def match(self, query: MatchQuery) -> MatchDetail:
        """One match, with its win-probability curve."""
        detail = find_board(self._model, query).match(query.match_id)
        if detail is None:
            raise not_found("match", query.match_id)
        return detail

    async def alerts(self, query: PageQuery) -> list[Alert]:
        """The latest alerts, newest first, each in its current state."""
        return _page(reversed(find_board(self._model, query).alerts), query)

    async def calibration(self, query: LeagueQuery) -> Calibration:
        """How the pre-match forecasts of the latest results fared."""
        played = [
            match
            for match in find_board(self._model, query).matches("past")
            if match.status == "finished" and match.prematch and match.finish not in UNRATED_FINISHES
        ]
        if not played:
            return Calibration(None, [])
        chances = np.array([_chances(match.prematch) for match in played])
        outcomes = np.array([_chances(match) for match in played]).argmax(axis=1)
        return Calibration(scoring.score(chances, outcomes), scoring.calibration(chances, outcomes))


def _page(rows: Iterable[Row], query: PageQuery) -> list[Row]:
    return list(islice(rows, query.skip, query.skip + query.limit))
