"""The endpoints that need the model or real arithmetic. None of it is done on the event loop."""

import asyncio
from http import HTTPStatus
from typing import Any, Final

import msgspec

from stream.analysis.season import SeasonOdds, SeasonOptions, season_odds
from stream.events.errors import SkillstreamError
from stream.events.outputs import Forecast
from stream.league.view import LeagueView
from stream.models.config import Config
from stream.models.sport import format_of
from stream.web.endpoint import Endpoint
from stream.web.histories import Histories
from stream.web.jobs import Jobs, TimeLimit
from stream.web.lookup import find_board, find_team
from stream.web.model import ReadModel
from stream.web.queries import OddsQuery, TeamQuery, TimingQuery, WhatIfQuery
from stream.web.refusal import Refusal
from stream.web.resources import TeamHistory, Timing
from stream.web.state import StateSource

_decode_context: Final = msgspec.json.Decoder(dict[str, str | float | bool]).decode


class Analyses:
    def __init__(self, model: ReadModel, state: StateSource) -> None:
        self._model = model
        self._state = state
        self._configs: Jobs[Config] = Jobs(remembered=1)
        self._views: Jobs[LeagueView] = Jobs(remembered=16)
        self._histories: Jobs[Histories] = Jobs(remembered=2)
        self._odds: Jobs[SeasonOdds] = Jobs(remembered=16)
        self._reading = asyncio.Lock()  # A view is for one thread at a time

    def endpoints(self) -> list[Endpoint]:
        tables = [Endpoint.of(self.history, "points"), Endpoint.of(self.odds, "teams")]
        return [Endpoint.of(self.forecast), Endpoint.of(self.timing), *tables]

    async def forecast(self, query: WhatIfQuery) -> Forecast:
        """A what-if forecast for any two rated teams."""
        board = find_board(self._model, query)
        for team in (query.home, query.away):
            find_team(board, team)
        try:
            context: dict[str, Any] = _decode_context(query.context)
        except msgspec.DecodeError as error:
            raise SkillstreamError(f"context must be a flat JSON object: {error}") from None
        view = await self._views.run(board.league, board.version, lambda: self._state.view(board.league))
        if unknown := context.keys() - {"season", *view.model.fields}:
            raise SkillstreamError(f"this league's model does not read {min(unknown)!r}")
        async with self._reading:
            return await asyncio.to_thread(
                view.forecast, query.home, query.away, time=query.time, neutral=query.neutral, context=context
            )

    async def timing(self, query: TimingQuery) -> Timing | None:
        """The periods of the league's sport, or null if its model names none."""
        league = find_board(self._model, query).league
        sport = query.sport or (await self._configs.run(None, 0, self._state.config)).model_for(league).sport
        try:
            return None if sport is None else msgspec.convert(format_of(sport), Timing, from_attributes=True)
        except ValueError as error:
            raise SkillstreamError(str(error)) from None

    async def history(self, query: TeamQuery) -> TeamHistory:
        """A team's live and smoothed rating after each of its matches."""
        board = find_board(self._model, query)
        find_team(board, query.team)

        async def redraw() -> Histories:
            return await asyncio.to_thread(Histories, await self._state.league(board.league))

        histories = await self._histories.run(board.league, board.version, redraw)
        if query.team not in histories:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "this team's first result has yet to reach Redis")
        return await asyncio.to_thread(histories.of, query.team)

    async def odds(self, query: OddsQuery) -> SeasonOdds:
        """Title, top and relegation odds, from playing out the rest of the season many times."""
        board = find_board(self._model, query)
        options = SeasonOptions(
            seasons=query.seasons, seed=query.seed, top=query.top, relegated=query.relegated
        )

        async def simulate() -> SeasonOdds:
            state = await self._state.league(board.league)
            return await asyncio.to_thread(season_odds, state.view, state.matches, options, TimeLimit())

        return await self._odds.run((board.league, query), board.version, simulate)
