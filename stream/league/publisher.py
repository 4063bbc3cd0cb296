"""Turns what the engine computed for one league into output records."""

from math import log, trunc
from operator import itemgetter
from typing import Final

from stream.events.inputs import Match
from stream.events.outputs import SCHEMA_VERSION, Rating
from stream.league.alerts import Alerts
from stream.league.batch import Batch
from stream.league.engine import Belief, Engine
from stream.league.forecasts import Forecaster
from stream.league.table import Table
from stream.models.alert_rules import AlertRules
from stream.numerics.layout import MARGIN, P_AWAY, P_DRAW, P_HOME
from stream.numerics.tallies import LEAST_CHANCE

_CHANCE_OF: Final = {"home": P_HOME, "draw": P_DRAW, "away": P_AWAY, None: P_DRAW}
_shown: Final = itemgetter(P_HOME, P_DRAW, P_AWAY, MARGIN)


class Publisher:
    def __init__(
        self, league: str, engine: Engine, forecaster: Forecaster, rules: AlertRules, batch: Batch
    ) -> None:
        self._league = league
        self._engine = engine
        self.forecaster = forecaster
        self._outputs = batch.outputs
        self._counts = batch.counts
        self.table = Table(rules)
        self.alerts = Alerts(league, rules, batch.outputs.append)
        self.prematch: dict[str, Belief] = {}
        """The last forecast before each followed match began."""
        self.refreshed: dict[str, None] | None = None

    # Steps of a batch. Each takes its row's share of the engine's output.

    def queued_result(self, match: Match, followed: bool, offset: int, watched: bool) -> None:
        engine, league = self._engine, self._league
        belief = next(engine.beliefs)
        if followed:
            belief = self.prematch[match.match_id]
        self.score(match, belief)
        forecast = self.forecaster.finished(match, belief, offset)
        self._outputs.append(forecast)
        if watched or match.match_id in self.alerts.watches:
            self.alerts.on_forecast(match, forecast, offset)
        changed, time = [], forecast.time
        for team in match.teams:
            rating, sd, matches = next(engine.standings)
            known_sd = sd if sd >= 0.0 else None
            changed.append(
                Rating(SCHEMA_VERSION, offset, league, team, rating, known_sd, trunc(matches), time)
            )
        self.ratings(changed, match if watched else None, False, offset)

    def queued_forecast(self, match: Match, followed: bool, offset: int, watched: bool) -> None:
        self.fresh_forecast(match, followed, next(self._engine.beliefs), offset, watched)

    def queued_refresh(self, match: Match, _followed: bool, offset: int, _watched: bool) -> None:
        self.refresh(match, next(self._engine.beliefs), offset)

    def followed_forecast(self, match: Match, _followed: bool, offset: int, watched: bool) -> None:
        self.forecast(match, self.prematch[match.match_id], offset, watched)

    def live_forecast(self, match: Match, _followed: bool, offset: int, _watched: bool) -> None:
        forecast = self.forecaster.in_play.live(match, self.prematch[match.match_id], offset)
        self._outputs.append(forecast)
        self.alerts.on_live(match, forecast, offset)

    # What those steps, and a league that has rewritten its journal, publish.

    def fresh_forecast(
        self, match: Match, followed: bool, belief: Belief, offset: int, watched: bool
    ) -> None:
        if followed:
            self.prematch[match.match_id] = belief
        else:
            self.prematch.pop(match.match_id, None)
        self.forecast(match, belief, offset, watched)

    def forecast(self, match: Match, belief: Belief, offset: int, watched: bool) -> None:
        forecast = self.forecaster.build(match, belief, offset)
        self._outputs.append(forecast)
        if watched or match.match_id in self.alerts.watches:
            self.alerts.on_forecast(match, forecast, offset)

    def refresh(self, match: Match, belief: Belief, offset: int) -> None:
        if _shown(belief) != _shown(self.prematch[match.match_id]):
            self.prematch[match.match_id] = belief
            self._outputs.append(self.forecaster.build(match, belief, offset))
            if self.refreshed is not None:
                self.refreshed[match.match_id] = None

    def expire(self, match: Match, offset: int) -> None:
        forecast = self.forecaster.unplayed(match, self.prematch.pop(match.match_id), offset, "expired")
        self._outputs.append(forecast)
        self.alerts.on_forecast(match, forecast, offset)

    def score(self, match: Match, belief: Belief) -> None:
        counts = self._counts
        counts.scored += 1
        chance = belief[P_DRAW if match.finish == "shootout" else _CHANCE_OF[match.winner]]
        counts.log_loss -= log(chance or LEAST_CHANCE)

    def ratings(self, changed: list[Rating], watched: Match | None, corrected: bool, offset: int) -> None:
        """`watched` is the match that changed them, if it may raise or retract alerts."""
        table = self.table
        leader = table.leader
        self._outputs += changed
        if watched is None:
            table.update(changed)
        else:
            before = {team: table.ratings.get(team) for team in watched.teams}
            table.update(changed)
            after = {team: table.ratings[team] for team in before if team in table.ratings}
            self.alerts.on_ratings(watched, before, after, watched.rated and not corrected, offset)
        if table.leader != leader:
            cause = watched if watched and watched.rated and leader is not None else None
            self.alerts.on_new_leader(cause, table.ratings.get(table.leader or ""), corrected, offset)

    def forget(self, match_id: str) -> None:
        self.prematch.pop(match_id, None)
        self.alerts.forget(match_id)
