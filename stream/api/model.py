"""A model that is fed matches and asked for forecasts, with no servers."""

import math
import time as clock
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Final, Self

from msgspec.structs import replace

from stream.api import saving
from stream.api.values import Configuration, FilePath, Time, plain
from stream.events import limits
from stream.events.decoding import EventDecoder, who_won
from stream.events.errors import BadEvent, SkillstreamError
from stream.events.inputs import DEFAULT_LEAGUE, Event, Match, Merge
from stream.events.outputs import Chances, Forecast, Output, Rating
from stream.events.times import parse_time
from stream.events.wire import WireSide
from stream.league.processor import Processor
from stream.league.quiet import QuietLeague
from stream.league.view import USUAL_REST
from stream.models import config as configuration
from stream.numerics.layout import P_AWAY, P_DRAW, P_HOME

if TYPE_CHECKING:
    from stream.analysis.season import BracketOdds, SeasonOdds
    from stream.api.tables import Matches

_FIRST_SERIAL: Final = (
    10**12
)  # Made-up ids all have one length, so that they sort in the order they were made


class Model:
    """The service's state machine in your own process. It is not thread-safe.

    `config` is a TOML file, or the same tables as a dictionary. With neither it nor `preset`, `generic` runs.
    """

    def __init__(self, preset: str | None = None, *, config: Configuration = None):
        self.config = configuration.choose(preset, config)
        self._processor = Processor(self.config)
        self._decoder = EventDecoder(self.config.context_fields)
        self._leagues: dict[str, QuietLeague] = {}
        self._only: QuietLeague | None = None
        self._serial = _FIRST_SERIAL

    # Learning

    def update(
        self,
        home: WireSide,
        away: WireSide,
        home_score: float | None = None,
        away_score: float | None = None,
        *,
        time: Time | None = None,
        match_id: str | int | None = None,
        league: str | None = None,
        **fields: Any,
    ) -> str:
        """Learns from a match and returns its id; the same id again corrects it.

        `time` is now if left out. `fields` are any others of an event, such as `winner` or `neutral`.
        """
        quiet = self._only if league is None and self._only else self._quiet(league)
        if time is not None:
            when = parse_time(time)
        elif (when := clock.time()) <= quiet.latest():
            when = quiet.latest() + 1e-3
        if match_id is None:
            self._serial += 1
            match_id = f"#{self._serial}"
        if (
            type(home) is str
            and type(away) is str
            and type(match_id) is str
            and type(home_score) is int
            and type(away_score) is int
            and 0 <= home_score <= limits.MAX_SCORE
            and 0 <= away_score <= limits.MAX_SCORE
            and 0 < len(match_id) <= limits.MAX_ID_LENGTH
            and not fields
            and quiet.knows(home, away)
        ):
            winner = who_won(home_score, away_score)
            match = Match(
                quiet.name, match_id, when, home, away, "finished", None, home_score, away_score, winner
            )
        else:
            fields |= {"home_score": home_score, "away_score": away_score}
            match = self._match(quiet, match_id, when, home, away, fields)
            if match.status == "scheduled" and "status" not in fields:
                raise BadEvent("a result needs both scores or a winner")
        quiet.add(match)
        return match.match_id

    def feed(self, matches: "Matches") -> Self:
        """Learns from a pandas or polars frame, a file, or events as dictionaries, checking all first."""
        from stream.api.tables import read_events

        for event in read_events(matches, self.config, self._decoder, self._default_league()):
            if isinstance(event, Match):
                self._quiet(event.league).add(event)
            else:
                self._apply(event)
        return self

    def send(self, event: Mapping[str, Any]) -> list[Output]:
        """Applies any event, and returns the records that the service would publish for it."""
        return self._apply(self._decoder.convert(plain(event), self._default_league().encode()), clock.time())

    def void(self, match_id: str | int, *, league: str | None = None) -> None:
        """Takes a match back, as if it had never been played."""
        known = self._quiet(league).league.matches.get(str(match_id))
        if known is None:
            raise SkillstreamError(f"there is no match {match_id!r}")
        self._apply(replace(known.match, status="void"))

    def merge(self, team: str | int, into: str | int, *, league: str | None = None) -> None:
        """Makes `team` another id for `into`, with ratings as if they had always been one."""
        self._apply(Merge(self._quiet(league).name, str(team), str(into)))

    # Asking

    def chances(
        self,
        home: WireSide,
        away: WireSide,
        *,
        time: Time | None = None,
        league: str | None = None,
        **fields: Any,
    ) -> Chances:
        """The three probabilities of `forecast`, and quicker."""
        quiet = self._only if league is None and self._only else self._quiet(league)
        belief = quiet.belief(self._what_if(quiet, home, away, time, fields))
        return Chances(belief[P_HOME], belief[P_DRAW], belief[P_AWAY])

    def forecast(
        self,
        home: WireSide,
        away: WireSide,
        *,
        time: Time | None = None,
        league: str | None = None,
        **fields: Any,
    ) -> Forecast:
        """Forecasts a match at `time`, by default a week after the latest result, and changes nothing.

        `fields` are any others of an event. With a score and a `period` or `clock`, the forecast is in play.
        """
        quiet = self._only if league is None and self._only else self._quiet(league)
        match = self._what_if(quiet, home, away, time, fields)
        return quiet.league.publisher.forecaster.build(match, quiet.belief(match), 0)

    def ratings(self, league: str | None = None) -> list[Rating]:
        """The table, best first."""
        quiet = self._settled(league)
        return [replace(rating, offset=0) for rating in self._processor.table(quiet.name)]

    def rating(self, team: str | int, league: str | None = None) -> Rating:
        quiet = self._settled(league)
        rating = quiet.league.publisher.table.ratings.get(quiet.league.aliases.get(str(team), str(team)))
        if rating is None:
            raise SkillstreamError(f"{team!r} has no rated match in league {quiet.name!r}")
        return replace(rating, offset=0)

    def season_odds(
        self, league: str | None = None, *, since: Time | None = None, **options: Any
    ) -> "SeasonOdds":
        """Plays out the season. `options` are those of `simulate`, such as `seasons` and `top`."""
        from stream.analysis.season import SeasonOptions, season_odds

        quiet = self._settled(league)
        matches = [entry.match for entry in quiet.league.matches.values()]
        chosen = SeasonOptions(since=None if since is None else parse_time(since), **options)
        return season_odds(self._processor.view(quiet.name), matches, chosen)

    def bracket_odds(
        self, entrants: Sequence[str | None], league: str | None = None, **options: Any
    ) -> "BracketOdds":
        """Plays out a knockout in which neighbours in `entrants` meet. None is a bye."""
        from stream.analysis.season import BracketOptions, bracket_odds

        view = self._processor.view(self._settled(league).name)
        return bracket_odds(view, entrants, BracketOptions(**options))

    @property
    def leagues(self) -> list[str]:
        return sorted(name for name, quiet in self._leagues.items() if not quiet.is_empty)

    # Keeping

    def save(self, path: FilePath) -> None:
        """Writes everything, so that a loaded model forecasts, learns and corrects exactly as this one."""
        for quiet in self._leagues.values():
            quiet.settle()
        entries = [entry for league in self.leagues for entry in self._processor.snapshot(league)]
        saving.write(path, saving.Saved(self.config, self._serial, entries))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        saved = saving.read(path)
        model = cls(config=saved.config)
        model._serial = saved.serial
        model._processor.restore(saved.entries)
        for league in model._processor.leagues:
            model._quiet(league)
        return model

    def _default_league(self) -> str:
        leagues = self.leagues
        return leagues[0] if len(leagues) == 1 else DEFAULT_LEAGUE

    def _quiet(self, league: str | None) -> QuietLeague:
        """With no name, the one league that there is."""
        name = self._default_league() if league is None else str(league)
        if league is None and len(self.leagues) > 1 and name not in self.leagues:
            raise SkillstreamError(f"say which `league`: {', '.join(self.leagues[:20])}")
        if name not in self._leagues:
            self._leagues[name] = QuietLeague(self._processor, name)
            self._only = self._leagues[name] if len(self._leagues) == 1 else None
        return self._leagues[name]

    def _settled(self, league: str | None) -> QuietLeague:
        quiet = self._quiet(league)
        quiet.settle()
        return quiet

    def _apply(self, event: Event, now: float = math.inf) -> list[Output]:
        self._settled(event.league)
        self._processor.apply(event, 0, now)
        return self._processor.take()

    def _what_if(
        self, quiet: QuietLeague, home: WireSide, away: WireSide, time: Time | None, fields: dict[str, Any]
    ) -> Match:
        when = quiet.latest() + USUAL_REST if time is None else parse_time(time)
        if type(home) is str and type(away) is str and not fields and quiet.knows(home, away):
            return Match(quiet.name, "what-if", when, home, away, "scheduled")
        return quiet.league.aliases.rename(self._match(quiet, "what-if", when, home, away, fields))

    def _match(
        self,
        quiet: QuietLeague,
        match_id: str | int,
        time: float,
        home: WireSide,
        away: WireSide,
        fields: dict[str, Any],
    ) -> Match:
        event = {
            **fields,
            "league": quiet.name,
            "match_id": match_id,
            "time": time,
            "home": home,
            "away": away,
        }
        match = self._decoder.convert(plain(event))
        assert isinstance(match, Match)
        return match
