"""Forecasts that follow a match's format: in play, and of going through a knockout."""

from math import isnan, nan
from typing import Final, TypeAlias

from stream.events.decoding import who_won
from stream.events.inputs import Context, Match, Winner
from stream.events.outputs import SCHEMA_VERSION, Chances, Forecast
from stream.events.times import format_time
from stream.league import fields, set_scores
from stream.league.engine import Belief
from stream.league.scorelines import Scorelines
from stream.league.situations import SNAPSHOT_OFFSET, Situations, head_start, write_snapshot
from stream.models import formats
from stream.models.formats import Candidates
from stream.models.spec import Elo, ModelSpec
from stream.models.sport import STANDING_FIELDS, Format
from stream.numerics.inplay import sets, timed
from stream.numerics.inplay.layout import FORMAT_ONLY, UNOPENED
from stream.numerics.layout import (
    BELIEF_SIZE,
    EXPECTED_HOME,
    MARGIN,
    P_AWAY,
    P_DRAW,
    P_HOME,
    USUAL_COUNT,
    USUAL_TOTAL,
    Floats,
)

_Remembered: TypeAlias = tuple[Floats, memoryview, Chances, Belief]
_MOST_REMEMBERED: Final = 16_384


def who_went_through(match: Match) -> Winner | None:
    """Of a finished knockout. In a second leg `winner` is the match's, unless there was a shoot-out."""
    winner, lead = match.winner, head_start(match.context)
    if lead and match.finish != "shootout" and match.home_score is not None:
        winner = who_won(match.home_score + lead, match.away_score or 0)
    return None if winner == "draw" else winner


class InPlay:
    def __init__(self, spec: ModelSpec) -> None:
        self._declared = None if spec.sport is None else formats.declared(spec.sport)
        self._usual = self._declared or formats.recognisable()
        self.knockouts = self._usual.formats[0].knockout
        """Whether a match is a knockout when its events do not say."""
        counts_goals = not isinstance(spec, Elo) and spec.likelihood in ("poisson", "skellam")
        self._scorelines = Scorelines() if counts_goals else None
        self._situations = Situations(spec)
        # By the belief's identity, which the entry keeps from being used again. Only speed depends on it.
        self._remembered: dict[int, _Remembered] = {}

    def warm_up(self) -> None:
        """Reaches all the compiled code that an event can."""
        for name in ("soccer", "tennis"):
            self.live(Match("", "", 0.0, "a", "b", "live", context={"sport": name}), [0.5] * BELIEF_SIZE, 0)

    def live(self, match: Match, belief: Belief, offset: int) -> Forecast:
        """Most of a feed comes through here, so an ordinary snapshot makes no call that it can spare."""
        situation, memory, prematch, _ = self._remembered.get(id(belief)) or self._remember(belief)
        candidates, context = self._usual, match.context
        if context is not None:
            candidates, situation = self._candidates(context), self._situations.of(belief, context)
            memory = self._situations.memory
        home_score, away_score = match.home_score, match.away_score
        period, clock = match.period, match.clock
        write_snapshot(
            memory, SNAPSHOT_OFFSET, home_score or 0.0, away_score or 0.0, period or nan,
            nan if clock is None else clock, match.home_red, match.away_red,
        )  # fmt: skip
        outlook = timed.outlook.quickest(candidates.records, situation)
        index, ordinary, home, draw, away, _, margin, _, _, progress = outlook
        name, horizon = candidates.labels[index]
        forecast = Forecast(
            SCHEMA_VERSION, offset, match.league, match.match_id, format_time(match.time), match.home,
            match.away, "live", match.revision, home, draw, away, margin, prematch, home_score, away_score,
            None, None, None, None, None, None, horizon, period, clock, progress, match.home_red,
            match.away_red, match.neutral, match.season, name,
        )  # fmt: skip
        if ordinary and context is None and not self.knockouts and isnan(belief[EXPECTED_HOME]):
            return forecast
        sport = candidates.formats[index]
        if sport.scoring == "sets":
            total = belief[USUAL_TOTAL] if belief[USUAL_COUNT] else sport.total
            standing, rally = set_scores.read(match, sport, total)
            chances = sets.outlook.quickest(candidates.records, index, situation, standing.positions, rally)
            forecast.p_home, forecast.p_draw, forecast.p_away = chances
            forecast.expected_margin = round(standing.lead + standing.left * belief[MARGIN], 2)
            forecast.progress = standing.progress
        else:
            self._complete(forecast, match, belief, outlook)
        return forecast

    def _remember(self, belief: Belief) -> _Remembered:
        if len(self._remembered) >= _MOST_REMEMBERED:
            self._remembered.clear()
        prematch = Chances(belief[P_HOME], belief[P_DRAW], belief[P_AWAY])
        situation = self._situations.of(belief, None).copy()
        entry = self._remembered[id(belief)] = situation, situation.data, prematch, belief
        return entry

    def _complete(self, forecast: Forecast, match: Match, belief: Belief, outlook: timed.Outlook) -> None:
        _, ordinary, home, draw, away, through, _, home_score, away_score, _ = outlook
        if not isnan(belief[EXPECTED_HOME]):
            forecast.expected_home_score, forecast.expected_away_score = home_score, away_score
            if self._scorelines:
                self._scorelines.add(forecast, belief, (home, draw, away), int(head_start(match.context)))
        knockout = self.is_knockout(match.context)
        if knockout:
            forecast.prematch = self.going_through(match, belief)
        if knockout or not ordinary:
            forecast.p_home, forecast.p_draw, forecast.p_away = through, 0.0, round(1 - through, 6)
            forecast.horizon = "going_through"

    def before(self, forecast: Forecast, match: Match, belief: Belief) -> None:
        """Completes a record that holds the belief's own chances and scores."""
        if self._scorelines:
            self._scorelines.add(forecast, belief, (belief[P_HOME], belief[P_DRAW], belief[P_AWAY]), 0)
        if (match.context or self.knockouts) and self.is_knockout(match.context):
            chances = self.going_through(match, belief)
            forecast.p_home, forecast.p_draw, forecast.p_away = chances.p_home, chances.p_draw, chances.p_away
            forecast.horizon = "going_through"
        elif self._declared:
            forecast.horizon = self._declared.labels[0][1]
        elif match.context is None:
            outlook = timed.outlook.quickest(self._usual.records, self._situations.to_recognise(belief))
            forecast.horizon = self._usual.labels[outlook[0]][1]
        else:
            candidates, outlook = self._at_the_start(match, belief, FORMAT_ONLY)
            forecast.horizon = candidates.labels[outlook[0]][1]

    def is_knockout(self, context: Context | None) -> bool:
        if context is None:
            return self.knockouts
        return fields.flag(context.get("knockout"), self.knockouts or head_start(context) != 0)

    def going_through(self, match: Match, belief: Belief) -> Chances:
        """Before the match."""
        candidates, (index, _, _, _, _, through, *_) = self._at_the_start(match, belief, UNOPENED)
        if candidates.formats[index].scoring == "sets":
            return Chances(belief[P_HOME], belief[P_DRAW], belief[P_AWAY])
        return Chances(through, 0.0, round(1 - through, 6))

    def format(self, match: Match, belief: Belief) -> tuple[str | None, Format]:
        """The format as far as is known before the match, and its name if it had to be recognised."""
        candidates, (index, *_) = self._at_the_start(match, belief, FORMAT_ONLY)
        return candidates.labels[index][0], candidates.formats[index]

    def _at_the_start(self, match: Match, belief: Belief, opened: float) -> tuple[Candidates, timed.Outlook]:
        candidates, context = self._usual, match.context
        if context is not None:
            context = {name: context[name] for name in STANDING_FIELDS.intersection(context)}
            candidates = self._candidates(context)
        situation = self._situations.of(belief, context, opened)
        return candidates, timed.outlook.quickest(candidates.records, situation)

    def _candidates(self, context: Context) -> Candidates:
        told = context.get("sport", "tennis" if "home_games" in context else None)
        return self._declared or formats.recognisable(told, "home_sets" in context)
