"""The endpoints that need the model or real arithmetic. None of it is done on the event loop."""

import asyncio
from typing import Any, Final

import msgspec

from stream.events.errors import SkillstreamError
from stream.events.outputs import Forecast
from stream.league.view import LeagueView
from stream.web.endpoint import Endpoint
from stream.web.jobs import Jobs
from stream.web.lookup import find_board, find_team
from stream.web.model import ReadModel
from stream.web.queries import WhatIfQuery
from stream.web.state import StateSource

_decode_context: Final = msgspec.json.Decoder(dict[str, str | float | bool]).decode


class Analyses:
    def __init__(self, model: ReadModel, state: StateSource) -> None:
        self._model = model
        self._state = state
        self._views: Jobs[LeagueView] = Jobs(remembered=16)
        self._forecasting = asyncio.Lock()  # A view is for one thread at a time

    def endpoints(self) -> list[Endpoint]:
        return [Endpoint.of(method) for method in (self.forecast,)]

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
        async with self._forecasting:
            return await asyncio.to_thread(
                view.forecast, query.home, query.away, time=query.time, neutral=query.neutral, context=context
            )
