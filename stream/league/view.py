"""A league's ratings at one moment, for tables and what-if forecasts."""

from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property
from typing import Any, Final

from stream.events.decoding import EventDecoder
from stream.events.errors import SkillstreamError
from stream.events.inputs import Match
from stream.events.outputs import Forecast, Rating
from stream.events.times import DAY, parse_time
from stream.events.wire import WireSide
from stream.league.engine import Belief, Engine
from stream.league.entry import Entry
from stream.league.forecasts import Forecaster
from stream.league.roster import Roster
from stream.league.stored import BlockState
from stream.league.table import ranked, rating_record
from stream.models.spec import ModelSpec
from stream.numerics.layout import UPDATED

USUAL_REST: Final = 7 * DAY
"""A what-if with no time is played this long after the league's latest result."""


class LeagueView:
    """It has its own copy of the state, so it can be used from another thread than the league's.

    Views of many leagues may share an `engine`, and then a thread.
    """

    def __init__(
        self, model: ModelSpec, league: str, blocks: Iterable[BlockState], engine: Engine | None = None
    ) -> None:
        self.model = model
        self.league = league
        self.engine = engine or Engine(model)
        self.roster = Roster(league, self.engine)
        for block in blocks:
            if block.matches:
                span = self.engine.span(self.roster.find(block.kind, block.name))
                if len(block.state) != span.stop - span.start:
                    raise SkillstreamError(f"the stored state of league {league!r} belongs to another model")
                self.engine.states[span] = block.state

    @cached_property
    def _decoder(self) -> EventDecoder:
        return EventDecoder(self.model.fields)

    @cached_property
    def _forecaster(self) -> Forecaster:
        return Forecaster(self.model)

    @property
    def latest(self) -> float:
        """The time of the league's latest result."""
        return float(self.engine.states[self.roster.slot + UPDATED])

    def table(self) -> list[Rating]:
        teams = self.roster.teams
        standings = zip(teams, self.engine.read_standings(list(teams.values())), strict=True)
        return ranked([rating_record(self.league, team, standing, 0) for team, standing in standings])

    def beliefs(self, matches: Iterable[Match]) -> list[Belief]:
        """A belief for each match. Teams never seen start from the prior."""
        entries = [Entry(match, self.roster.row(match, False, enrol=False), False) for match in matches]
        beliefs: list[Belief] = self.engine.run(entries)[0].tolist()
        return beliefs

    def forecast(
        self,
        home: WireSide,
        away: WireSide,
        *,
        time: str | float | date | None = None,
        neutral: bool = False,
        context: Mapping[str, Any] | None = None,
    ) -> Forecast:
        """`context` may also hold the event's own fields, such as `season`."""
        when = self.latest + USUAL_REST if time is None else parse_time(time)
        fields = {"match_id": "what-if", "home": home, "away": away, "neutral": neutral}
        match = self._decoder.convert({**(context or {}), **fields, "league": self.league, "time": when})
        assert isinstance(match, Match)
        return self._forecaster.build(match, self.beliefs([match])[0], 0)
