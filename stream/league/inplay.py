"""Puts the chances as a match now stands into its forecast record."""

import struct
from math import inf, isnan, nan
from typing import Final

import numpy as np

from stream.events.decoding import who_won
from stream.events.inputs import Context, Match, Winner
from stream.events.limits import MAX_SCORE
from stream.events.outputs import Chances, Forecast, Horizon, Scoreline
from stream.league import fields, set_scores
from stream.league.engine import Belief
from stream.models import doubt, formats
from stream.models.formats import Candidates
from stream.models.spec import Elo, ModelSpec
from stream.models.sport import STANDING_FIELDS, Format
from stream.numerics.inplay import layout, scorelines, sets, timed
from stream.numerics.layout import (
    BELIEF_SIZE,
    EXPECTED_AWAY,
    EXPECTED_HOME,
    GAP_VARIANCE,
    MARGIN,
    P_AWAY,
    P_DRAW,
    P_HOME,
    USUAL_COUNT,
    USUAL_TOTAL,
)

_HORIZONS: Final[dict[str, Horizon]] = {
    "draw": "regulation",
    "overtime": "overtime",
    "play_on": "going_through",
}
_NO_EXTRAS: Final = (nan, 0.0, 0.0, 0.0, 0.0, 0.0)
_MOST_KICKS: Final = 1000
_WORK: Final = 0.3  # Of one call, in the units of `EntryPoint.sized`
_fill: Final = struct.Struct(f"{layout.SITUATION_SIZE}d").pack_into


def horizon_of(sport: Format) -> Horizon:
    """What the three chances of an ordinary match mean."""
    return "going_through" if sport.scoring == "sets" else _HORIZONS[sport.level]


def who_went_through(match: Match) -> Winner | None:
    """Of a finished knockout. In a second leg `winner` is the match's, unless there was a shoot-out."""
    winner, head_start = match.winner, _head_start(match.context or {})
    if head_start and match.finish != "shootout" and match.home_score is not None:
        winner = who_won(match.home_score + head_start, match.away_score or 0)
    return None if winner == "draw" else winner


class InPlay:
    def __init__(self, spec: ModelSpec) -> None:
        self._declared = None if spec.sport is None else formats.declared(spec.sport)
        self._usual = self._declared or formats.recognisable()
        self.knockouts = self._usual.formats[0].knockout
        """Whether a match is a knockout when its events do not say."""
        self._doubt_per_variance = doubt.per_variance(spec)
        self._least_doubt = 2 * doubt.elo_variance(spec, inf) if isinstance(spec, Elo) else 0.0
        self._counts_goals = not isinstance(spec, Elo) and spec.likelihood in ("poisson", "skellam")
        self._situation = np.empty(layout.SITUATION_SIZE)
        self._scorelines = np.empty(scorelines.SIZE)

    def warm_up(self) -> None:
        """Reaches all the compiled code that an event can."""
        belief = [0.5] * BELIEF_SIZE
        for name in ("soccer", "tennis"):
            match = Match("", "", 0.0, "home", "away", "live", context={"sport": name})
            self.during(Forecast(0, 0, "", "", "", "", "", "live", None, 0, 0, 0, 0), match, belief)

    def is_knockout(self, context: Context | None) -> bool:
        if context is None:
            return self.knockouts
        return fields.flag(context.get("knockout"), self.knockouts or _head_start(context) != 0)

    def format(self, match: Match, belief: Belief) -> tuple[str | None, Format]:
        """The format as far as is known before the match, and its name if it had to be recognised."""
        candidates, outlook = self._outlook(_unplayed(match), belief)
        return candidates.names[outlook[0]], candidates.formats[outlook[0]]

    def during(self, forecast: Forecast, match: Match, belief: Belief) -> None:
        candidates, outlook = self._outlook(match, belief)
        index, past_draw, home, draw, away, through, margin, home_score, away_score, progress = outlook
        sport = candidates.formats[index]
        forecast.sport = candidates.names[index]
        if sport.scoring == "sets":
            self._update_sets(forecast, match, belief, candidates, index)
            return
        forecast.expected_margin, forecast.progress = margin, progress
        if not isnan(belief[EXPECTED_HOME]):
            forecast.expected_home_score, forecast.expected_away_score = home_score, away_score
            if self._counts_goals:
                self._add_scorelines(forecast, match, belief, (home, draw, away))
        knockout = self.is_knockout(match.context)
        if knockout or past_draw:
            forecast.p_home, forecast.p_draw, forecast.p_away = through, 0.0, round(1 - through, 6)
            forecast.horizon = "going_through"
            if knockout:
                forecast.prematch = self.going_through(match, belief)
        else:
            forecast.p_home, forecast.p_draw, forecast.p_away = home, draw, away
            forecast.horizon = _HORIZONS[sport.level]

    def before(self, forecast: Forecast, match: Match, belief: Belief) -> None:
        """Completes a record that holds the belief's own chances and scores."""
        if self._counts_goals:
            self._add_scorelines(forecast, None, belief, (belief[P_HOME], belief[P_DRAW], belief[P_AWAY]))
        if self.is_knockout(match.context):
            chances = self.going_through(match, belief)
            forecast.p_home, forecast.p_draw, forecast.p_away = chances.p_home, 0.0, chances.p_away
            forecast.horizon = "going_through"
        elif self._declared:
            forecast.horizon = horizon_of(self._declared.formats[0])
        else:
            forecast.horizon = horizon_of(self.format(match, belief)[1])

    def going_through(self, match: Match, belief: Belief) -> Chances:
        """Before the match."""
        candidates, outlook = self._outlook(_unplayed(match), belief)
        if candidates.formats[outlook[0]].scoring == "sets":
            return Chances(belief[P_HOME], belief[P_DRAW], belief[P_AWAY])
        return Chances(outlook[5], 0.0, round(1 - outlook[5], 6))

    def _outlook(self, match: Match, belief: Belief) -> tuple[Candidates, timed.Outlook]:
        context, period, clock = match.context, match.period, match.clock
        candidates, extras = self._usual, _NO_EXTRAS
        if context is not None:
            candidates, extras = self._declared or _candidates(context), _extras(context)
        _fill(
            self._situation,
            0,
            *belief,
            match.home_score or 0,
            match.away_score or 0,
            nan if period is None else period,
            nan if clock is None else clock,
            match.home_red,
            match.away_red,
            *extras,
            self._least_doubt + self._doubt_per_variance * belief[GAP_VARIANCE],
        )
        return candidates, timed.outlook.sized(_WORK)(candidates.records, self._situation)

    def _update_sets(
        self, forecast: Forecast, match: Match, belief: Belief, candidates: Candidates, index: int
    ) -> None:
        sport = candidates.formats[index]
        total = belief[USUAL_TOTAL] if belief[USUAL_COUNT] else sport.total
        standing, server, points = set_scores.read(match, sport, total)
        rally = (standing.best_of, server, *points, standing.left)
        forecast.p_home, forecast.p_draw, forecast.p_away = sets.outlook.sized(1)(
            candidates.records[index:], self._situation, standing.positions, rally
        )
        forecast.expected_margin = round(standing.lead + standing.left * belief[MARGIN], 2)
        forecast.progress, forecast.horizon = standing.progress, "going_through"

    def _add_scorelines(
        self, forecast: Forecast, live: Match | None, belief: Belief, chances: tuple[float, float, float]
    ) -> None:
        home, away = (int(live.home_score or 0), int(live.away_score or 0)) if live else (0, 0)
        rates = (forecast.expected_home_score or 0.0) - home, (forecast.expected_away_score or 0.0) - away
        if max(rates) > scorelines.MOST_RATE:
            return
        lead = home - away + (int(_head_start(live.context)) if live and live.context else 0)
        usual = round(belief[EXPECTED_HOME] + belief[EXPECTED_AWAY]) - scorelines.LINES // 2
        lowest = max(usual, home + away)
        search = scorelines.likeliest.sized(_WORK)
        search(rates, lead, chances, lowest - home - away, self._scorelines)
        found = self._scorelines.tolist()
        forecast.scorelines = [
            Scoreline(home + int(found[at]), away + int(found[at + 1]), found[at + 2])
            for at in range(0, 3 * scorelines.SCORELINES, 3)
            if found[at + 2]
        ]
        forecast.totals = {f"{line}.5": p for line, p in enumerate(found[-scorelines.LINES :], lowest)}


def _unplayed(match: Match) -> Match:
    context = match.context and {name: match.context[name] for name in STANDING_FIELDS & match.context.keys()}
    return Match(
        match.league, match.match_id, match.time, match.home, match.away, "scheduled", context=context
    )


def _candidates(context: Context) -> Candidates:
    if "home_games" in context and "sport" not in context:
        return formats.recognisable("tennis")
    return formats.recognisable(context.get("sport"), "home_sets" in context)


def _head_start(context: Context) -> float:
    lead = fields.number(context.get("head_start"))
    return 0.0 if isnan(lead) else min(max(lead, -MAX_SCORE), MAX_SCORE)


def _extras(context: Context) -> tuple[float, float, float, float, float, float]:
    """The situation from `PROGRESS` to `AWAY_KICKS`."""
    progress = fields.number(context.get("progress"))
    home, away = (fields.count(context.get(name), _MOST_KICKS) for name in ("home_shootout", "away_shootout"))
    # Without a count of kicks, the sides are taken to have had as many as the leader has scored.
    home_kicks, away_kicks = (
        max(fields.count(context.get(name, max(home, away)), _MOST_KICKS), scored)
        for name, scored in (("home_kicks", home), ("away_kicks", away))
    )
    return progress if 0 <= progress <= 1 else nan, _head_start(context), home, away, home_kicks, away_kicks
