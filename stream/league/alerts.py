"""Raises alerts on a match's forecasts and ratings, and retracts each when its cause no longer holds."""

import hashlib
from collections.abc import Callable
from typing import Final, Literal, TypeAlias

from msgspec import Struct, json

from stream.events.inputs import Match, Side
from stream.events.outputs import SCHEMA_VERSION, Alert, Chances, Forecast, Rating
from stream.events.times import format_time
from stream.models.alert_rules import AlertRules, RuleName

Score: TypeAlias = tuple[float, float, int, int]
"""Home and away scores, then home and away sendings-off."""

_KICK_OFF: Final[Score] = (0, 0, 0, 0)
_MESSAGES: Final = {
    "favourite_change": "{outsider} are now favourites against {favourite}: {now:.0%}, from {was:.0%}",
    "upset_brewing": "Upset brewing: {outsider} are {now:.0%} to beat {favourite}, from {was:.0%}",
    "upset": "Upset: {outsider} beat {favourite}, having been given {was:.0%}",
}
_OUTSIDER_RULES: Final = frozenset(_MESSAGES)
_PLAYED: Final = frozenset({"live", "finished"})


class Raised(Struct, array_like=True, frozen=True, gc=False):
    """A standing alert, with what is needed to tell whether its cause still holds."""

    rule: RuleName
    message: str
    time: float
    team: str | None = None
    rating_before: float = 0.0
    score: Score = _KICK_OFF


class Watch(Struct, array_like=True, gc=False):
    """One match's alerts, by a name that is unique within the match."""

    raised: dict[str, Raised]
    latest: tuple[Score, float, float] | None = None
    """The latest live score, and the home and away chances then."""


class Alerts:
    def __init__(self, league: str, rules: AlertRules, emit: Callable[[Alert], None]) -> None:
        self._league = league
        self._rules = rules
        self._emit = emit
        self.watches: dict[str, Watch] = {}
        self.crowned_by: str | None = None
        """The match whose alert announced the current leader."""
        self.changed: set[str] | None = None

    def on_live(self, match: Match, forecast: Forecast, offset: int) -> None:
        """`on_forecast`, quicker for the usual snapshot in which only the clock has moved."""
        watch, before = self.watches.get(match.match_id), forecast.prematch
        score = (match.home_score or 0, match.away_score or 0, match.home_red, match.away_red)
        if watch is None or before is None or watch.latest is None or watch.latest[0] != score:
            self.on_forecast(match, forecast, offset)
            return
        watch.latest = score, forecast.p_home, forecast.p_away
        favourite_is_ahead = (forecast.p_home > forecast.p_away) is (before.p_home >= before.p_away)
        if not (favourite_is_ahead and _OUTSIDER_RULES.isdisjoint(watch.raised)):
            self._check_outsider(match, watch, forecast, before, offset)
        if self.changed is not None:
            self.changed.add(match.match_id)

    def on_forecast(self, match: Match, forecast: Forecast, offset: int) -> None:
        watch = self._open(match.match_id)
        before = forecast.prematch
        if before is None or forecast.status not in _PLAYED or not (match.rated or match.status == "live"):
            watch.latest = None
            for name in sorted(watch.raised):
                self._retract(match.match_id, name, offset)
        else:
            self._check_outsider(match, watch, forecast, before, offset)
            self._check_swings(match, watch, forecast, before, offset)
        self._close(match.match_id)

    def _check_outsider(
        self, match: Match, watch: Watch, forecast: Forecast, before: Chances, offset: int
    ) -> None:
        """The rules about the side that was less likely to win."""
        if before.p_home < before.p_away:
            outsider, was, chance = match.home, before.p_home, forecast.p_home
            favourite, favourite_was, ahead = match.away, before.p_away, chance - forecast.p_away
        else:
            outsider, was, chance = match.away, before.p_away, forecast.p_away
            favourite, favourite_was, ahead = match.home, before.p_home, chance - forecast.p_home
        rules, raised, name = self._rules, watch.raised, _name(outsider)
        live, underdog = match.status == "live", was <= rules.underdog and was <= favourite_was / 2
        brewing = underdog and chance >= rules.brewing - rules.hysteresis
        upset = underdog and not live and chance == 1
        # Each rule's condition for raising, and the looser one for staying raised.
        conditions: tuple[tuple[RuleName, bool, bool], ...] = (
            ("favourite_change", live and ahead > 0 and ahead >= rules.hysteresis, ahead > 0),
            ("upset_brewing", live and brewing and ahead > 0 and chance >= rules.brewing, brewing),
            ("upset", upset, upset),
        )
        for rule, begins, holds in conditions:
            if rule in raised:
                if holds and raised[rule].team == name:
                    continue
                self._retract(match.match_id, rule, offset)
            if begins and rule in rules.rules:
                message = _MESSAGES[rule].format(
                    outsider=name, favourite=_name(favourite), now=chance, was=was
                )
                self._raise(match, rule, Raised(rule, message + _score_text(match), match.time, name), offset)

    def _check_swings(
        self, match: Match, watch: Watch, forecast: Forecast, before: Chances, offset: int
    ) -> None:
        score = (match.home_score or 0, match.away_score or 0, match.home_red, match.away_red)
        last, home_was, away_was = watch.latest or (_KICK_OFF, before.p_home, before.p_away)
        live = match.status == "live"
        watch.latest = (score, forecast.p_home, forecast.p_away) if live else None
        # A result often leaves out the sendings-off, or even the score; that takes nothing back.
        told = 4 if live else 0 if match.home_score is None else 2
        for name, alert in sorted(watch.raised.items()):
            if alert.rule == "swing" and not _reached(score[:told], alert.score):
                self._retract(match.match_id, name, offset)
        gains = forecast.p_home - home_was, forecast.p_away - away_was
        if live and score != last and _reached(score, last) and max(map(abs, gains)) >= self._rules.swing:
            home = abs(gains[0]) >= abs(gains[1])
            side, was, now = (
                (match.home, home_was, forecast.p_home) if home else (match.away, away_was, forecast.p_away)
            )
            message = f"Swing: {_name(side)} go from {was:.0%} to {now:.0%}{_score_text(match)}"
            name = "swing " + " ".join(f"{number:g}" for number in score)
            self._raise(match, name, Raised("swing", message, match.time, score=score), offset)

    def on_ratings(
        self,
        match: Match,
        before: dict[str, Rating | None],
        after: dict[str, Rating],
        first: bool,
        offset: int,
    ) -> None:
        """Follows a result, which is the match's `first` or else a correction. Both dicts hold its teams."""
        watch, rules = self._open(match.match_id), self._rules
        for name, alert in sorted(watch.raised.items()):
            if alert.rule in ("rating_jump", "new_leader") and not match.rated:
                self._retract(match.match_id, name, offset)
            elif alert.rule == "rating_jump":
                now = after.get(alert.team or "")
                rose = name.startswith("rise")
                if now is None or (now.rating - alert.rating_before) * (1 if rose else -1) < rules.jump / 2:
                    self._retract(match.match_id, name, offset)
        for team, old in before.items() if first else ():
            if old is None or old.matches < rules.settled_after:
                continue
            change = after[team].rating - old.rating
            if abs(change) >= rules.jump:
                message = (
                    f"{team}'s rating moves {change:+.0f} to {after[team].rating:.0f}{_score_text(match)}"
                )
                name = f"{'rise' if change > 0 else 'fall'} {team}"
                self._raise(match, name, Raised("rating_jump", message, match.time, team, old.rating), offset)
        self._close(match.match_id)

    def on_new_leader(self, match: Match | None, leader: Rating | None, withdrawn: bool, offset: int) -> None:
        """`match` is the watched result that did it, if any; `withdrawn` if a correction did."""
        crowned_by, self.crowned_by = self.crowned_by, None
        if withdrawn and crowned_by is not None:
            if "new_leader" in self._open(crowned_by).raised:
                self._retract(crowned_by, "new_leader", offset)
            self._close(crowned_by)
        # A correction that only gives the lead back is no news beyond the retraction.
        if match is not None and leader is not None and match.match_id != crowned_by:
            if "new_leader" in self._open(match.match_id).raised:
                self._retract(match.match_id, "new_leader", offset)
            message = f"{leader.team} now lead the ratings, on {leader.rating:.0f}"
            self._raise(match, "new_leader", Raised("new_leader", message, match.time, leader.team), offset)
            self._close(match.match_id)
            self.crowned_by = match.match_id

    def forget(self, match_id: str) -> None:
        if self.watches.pop(match_id, None) is not None and self.changed is not None:
            self.changed.add(match_id)

    def _open(self, match_id: str) -> Watch:
        if match_id not in self.watches:
            self.watches[match_id] = Watch({})
        elif self.changed is not None:
            self.changed.add(match_id)
        return self.watches[match_id]

    def _close(self, match_id: str) -> None:
        watch = self.watches[match_id]
        if not watch.raised and watch.latest is None:
            del self.watches[match_id]
        elif self.changed is not None:
            self.changed.add(match_id)

    def _raise(self, match: Match, name: str, alert: Raised, offset: int) -> None:
        raised = self.watches[match.match_id].raised
        if alert.rule in self._rules.rules and name not in raised:
            raised[name] = alert
            self._send(match.match_id, name, alert, "raised", offset)

    def _retract(self, match_id: str, name: str, offset: int) -> None:
        self._send(match_id, name, self.watches[match_id].raised.pop(name), "retracted", offset)

    def _send(
        self, match_id: str, name: str, alert: Raised, state: Literal["raised", "retracted"], offset: int
    ) -> None:
        alert_id = hashlib.blake2b(json.encode((self._league, match_id, name)), digest_size=10).hexdigest()
        message = alert.message if state == "raised" else f"No longer stands: {alert.message}"
        time = format_time(alert.time)
        self._emit(
            Alert(SCHEMA_VERSION, offset, self._league, match_id, time, alert_id, alert.rule, state, message)
        )


def _reached(score: tuple[float, ...], earlier: Score) -> bool:
    return all(now >= then for now, then in zip(score, earlier, strict=False))


def _name(side: Side) -> str:
    return side if isinstance(side, str) else " / ".join(side)


def _score_text(match: Match) -> str:
    if match.home_score is None:
        return ""
    return f" ({_name(match.home)} {match.home_score:g}–{match.away_score:g} {_name(match.away)})"
