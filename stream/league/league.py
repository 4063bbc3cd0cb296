"""One league: decides what each event means for its matches. Every transition is here."""

from collections.abc import Sequence
from typing import Final

from stream.events import limits
from stream.events.errors import BadEvent
from stream.events.inputs import UNRATED_FINISHES, Match, Merge, Status
from stream.events.times import DAY
from stream.league import lifecycle
from stream.league.batch import Batch
from stream.league.dicts import large_dict
from stream.league.engine import Belief, Engine
from stream.league.entry import Entry, entry_place, pack
from stream.league.fixtures import Fixtures
from stream.league.forecasts import Forecaster
from stream.league.journal import Journal, slack
from stream.league.lifecycle import OPEN, Aliases, inherit, is_stale, same_setup
from stream.league.publisher import Publisher
from stream.league.roster import Roster
from stream.league.table import rating_record
from stream.models.config import Config
from stream.models.sport import STANDING_FIELDS
from stream.numerics.layout import MATCHES

_CALLED_OFF: Final = frozenset({"postponed", "cancelled"})


class League:
    """Each match is in exactly one of `journal` (rated), `fixtures` (open) and `closed` (neither)."""

    def __init__(
        self, name: str, config: Config, engine: Engine, forecaster: Forecaster, batch: Batch
    ) -> None:
        self.name = name
        self.key = name.encode()
        self.engine = engine
        self._config = config
        self._batch = batch
        self._counts, self._steps = batch.counts, batch.steps
        self._patience = config.fixture_days * DAY
        self._recent = config.alerts.recent_hours * 3600
        self.roster = Roster(name, engine)
        self.publisher = Publisher(name, engine, forecaster, config.alerts, batch)
        self._live_forecast, self._queued_result = self.publisher.live_forecast, self.publisher.queued_result
        self.aliases = Aliases()
        self.matches: dict[str, Entry] = large_dict()
        self.journal = Journal(self.roster, config.journal_size)
        self.fixtures = Fixtures()
        self.closed: dict[str, Entry] = {}
        # What a checkpoint has yet to store; None while there are no checkpoints.
        self.changed: dict[str, None] | None = None
        self.rebased: set[int] | None = None

    def apply(self, match: Match, offset: int, now: float) -> None:
        """Applies a snapshot that reached the log at `now`, or raises `BadEvent` having changed nothing."""
        time, match_id = match.time, match.match_id
        if time > now:
            lifecycle.check_not_ahead(match, now, self._config.future_days)
        if self.aliases:
            match = self.aliases.rename(match)
        known, status, journal = self.matches.get(match_id), match.status, self.journal
        if known is not None:
            before = known.snapshot if type(known.snapshot) is Match else known.match  # Spares a call
            if is_stale(match, before):
                self._counts.stale += 1
                return
            match = inherit(match, before)
            if before.context:
                match = lifecycle.inherit_context(match, before.context, self._lasting_fields(status))
            if match.clock == before.clock and match == before:  # The clock is the quickest to differ
                self._counts.duplicates += 1
                return
        if journal.horizon is not None and (time, match_id) <= journal.horizon:
            raise BadEvent(
                f"the match is older than the league's last {self._config.journal_size:,} results, "
                "which are all that can be changed (see journal_size)"
            )

        if (
            known is not None
            and status == "live" == before.status
            and known.followed
            and same_setup(match, before)
        ):
            known.snapshot = match
            self._steps.append((self._live_forecast, match, True, offset, True))
        else:
            rated = status == "finished" and match.finish not in UNRATED_FINISHES
            watched = now - time <= self._recent
            if known is None and rated and journal.end < (time, match_id):
                self._append(match, self._row(match, True), False, offset, watched)
            else:
                self._replace(known, match, rated, offset, watched)
            if len(journal.entries) > journal.capacity:
                self._trim_journal()
        if self.changed is not None:
            self.changed[match_id] = None
        if time - self._patience > self.fixtures.earliest and status in ("live", "finished"):
            self._expire(time, offset)

    def append_quietly(self, match: Match) -> Entry | None:
        """Takes a result that only needs adding to the journal, for the caller to run. Else None."""
        journal, place = self.journal, (match.time, match.match_id)
        if (
            match.status != "finished"
            or match.finish in UNRATED_FINISHES
            or match.match_id in self.matches
            or self.aliases
            or self.fixtures.entries
            or len(journal.entries) >= journal.capacity
            or len(self.roster.teams) >= limits.MAX_TEAMS
            or not (journal.entries and journal.end < place)
        ):
            return None
        entry = self.matches[match.match_id] = Entry(match, self.roster.row(match, True), True)
        journal.entries.append(entry)
        journal.end = place
        return entry

    def _lasting_fields(self, status: Status) -> frozenset[str]:
        """What a result teaches must not depend on which of its earlier snapshots happened to come first."""
        return STANDING_FIELDS - self.engine.context_fields if status == "finished" else STANDING_FIELDS

    def _row(self, match: Match, rated: bool) -> bytes:
        if len(self.roster.teams) >= limits.MAX_TEAMS:
            self._batch.flush()
            ratings = self.publisher.table.ratings
            if len(ratings) >= limits.MAX_TEAMS and not ratings.keys() >= set(match.teams):
                raise BadEvent(f"the league already has {limits.MAX_TEAMS:,} teams, which is the limit")
        return self.roster.row(match, rated)

    def _append(self, match: Match, row: bytes, followed: bool, offset: int, watched: bool) -> None:
        """A result later than all the others."""
        journal, queue, steps = self.journal, self.engine.queue, self._steps
        try:
            entry = Entry(pack(match), row, True, followed)
        except UnicodeEncodeError:  # A name from Python that holds half of a surrogate pair
            entry = Entry(match, row, True, followed)
        self.matches[match.match_id] = entry
        self._counts.results += 1
        journal.entries.append(entry)
        journal.end = match.time, match.match_id
        queue.append(entry)
        steps.append((self._queued_result, match, followed, offset, watched))
        if self.fixtures.scheduled_by_team:
            for fixture in self.fixtures.coming(match.teams, match.time):
                queue.append(fixture)
                steps.append((self.publisher.queued_refresh, fixture.match, True, offset, False))

    def _replace(self, known: Entry | None, match: Match, rated: bool, offset: int, watched: bool) -> None:
        """Any other transition."""
        match_id, is_open = match.match_id, match.status in OPEN
        if (
            is_open
            and len(self.fixtures.entries) >= limits.MAX_FIXTURES
            and match_id not in self.fixtures.entries
        ):
            raise BadEvent(
                f"the league already has {limits.MAX_FIXTURES:,} open fixtures, which is the limit"
            )
        was_followed = known is not None and known.followed
        # From kick-off on, a match keeps the forecast that was last published for it.
        keeps_forecast = (
            known is not None
            and was_followed
            and match.status != "scheduled"
            and match.status not in _CALLED_OFF
            and same_setup(match, known.match)
        )
        needs_row = rated or not keeps_forecast
        entry = Entry(match, self._row(match, rated) if needs_row else b"", rated, keeps_forecast or is_open)
        watched = watched or was_followed or match.status == "live"

        self.matches[match_id] = entry
        if known is not None:
            self.fixtures.discard(match_id)
            self.closed.pop(match_id, None)
        if is_open:
            self.fixtures.add(entry)
        elif not rated:
            self.closed[match_id] = entry

        if known is not None and known.rated:
            self._counts.corrections += 1
            self._revise(entry, known, keeps_forecast, offset, watched)
        elif not needs_row:
            self._steps.append((self.publisher.followed_forecast, match, True, offset, watched))
        elif rated and self.journal.end < (match.time, match_id):
            self._append(match, entry.row, entry.followed, offset, watched)
        elif not rated and self.journal.end[0] <= match.time:
            self.engine.queue.append(entry)
            self._steps.append((self.publisher.queued_forecast, match, entry.followed, offset, watched))
        else:
            self._counts.late += rated
            self._counts.results += rated
            self._revise(entry, None, keeps_forecast, offset, watched)
        if not (is_open or rated):
            self._trim_closed()

    def _revise(
        self, entry: Entry, old: Entry | None, keeps_forecast: bool, offset: int, watched: bool
    ) -> None:
        """Goes back in the journal: to take out `old`, to put in `entry`, or only to forecast it."""
        match, publisher = entry.match, self.publisher
        removed, added = [old] if old else [], [entry] if entry.rated else []
        beliefs, teams, fixtures = self._rewrite(removed, added, [] if keeps_forecast else [entry])
        if keeps_forecast:
            belief = publisher.prematch[match.match_id]
            publisher.forecast(match, belief, offset, watched)
        else:
            belief = beliefs.pop(0)
            publisher.fresh_forecast(match, entry.followed, belief, offset, watched)
        if entry.rated and old is None:
            publisher.score(match, belief)
        if removed or added:
            alerting = watched or match.match_id in publisher.alerts.watches
            self._publish_changes(teams, match if alerting else None, old is not None, offset)
        for fixture, belief in zip(fixtures, beliefs, strict=True):
            publisher.refresh(fixture.match, belief, offset)

    def _rewrite(
        self, removed: Sequence[Entry], added: Sequence[Entry], forecasts: Sequence[Entry]
    ) -> tuple[list[Belief], list[str], list[Entry]]:
        """Returns beliefs for `forecasts` and then the fixtures; the teams affected; and their fixtures."""
        self._batch.flush()
        since = min(map(entry_place, (*removed, *added, *forecasts)))
        teams = self.engine.teams_in(self.journal.rewind(since))
        teams.update(team for entry in added for team in entry.match.teams)
        coming = self.fixtures.coming(teams, since[0]) if removed or added else []
        asked = set(map(id, forecasts))
        fixtures = [fixture for fixture in coming if id(fixture) not in asked]
        return self.journal.rewrite(since, removed, added, [*forecasts, *fixtures]), sorted(teams), fixtures

    def _publish_changes(self, teams: list[str], watched: Match | None, corrected: bool, offset: int) -> None:
        standings = self.engine.read_standings([self.roster.teams[team] for team in teams])
        ratings = [
            rating_record(self.name, *standing, offset) for standing in zip(teams, standings, strict=True)
        ]
        self.publisher.ratings(
            list(filter(self.publisher.table.differs, ratings)), watched, corrected, offset
        )

    def merge(self, merge: Merge, offset: int) -> None:
        team, into = self.aliases.resolve(merge)
        if team == into:
            self._counts.duplicates += 1
            return
        slot = self.roster.teams.get(team)
        if slot is not None and self.journal.horizon is not None and self.engine.base[slot + MATCHES]:
            raise BadEvent(f"cannot merge {team!r}: some of its results are older than the journal")
        renamed = lifecycle.merged((entry.match for entry in self.matches.values()), team, into)
        self._batch.flush()
        self.aliases.add(team, into)
        old = [self.matches[match.match_id] for match in sorted(renamed, key=lifecycle.place)]
        new = [self._rename(entry) for entry in old]
        # A fixture can outlive the journal's reach; it is then forecast from the oldest state there is.
        fixtures = [entry for entry in new if entry.match.match_id in self.fixtures.entries]
        scheduled = [entry for entry in fixtures if entry.match.status == "scheduled"]
        results = [entry for entry in new if entry.rated]
        if results or scheduled:
            beliefs, teams, others = self._rewrite(
                [entry for entry in old if entry.rated], results, scheduled
            )
            self._publish_changes(teams, None, True, offset)
            for entry, belief in zip(scheduled, beliefs, strict=False):
                self.publisher.prematch[entry.match.match_id] = belief
            for entry, belief in zip(others, beliefs[len(scheduled) :], strict=True):
                self.publisher.refresh(entry.match, belief, offset)
        for entry in fixtures:
            self.publisher.followed_forecast(entry.match, True, offset, False)

    def _rename(self, old: Entry) -> Entry:
        match = self.aliases.rename(old.match)
        entry = self.matches[match.match_id] = Entry(
            match, self.roster.row(match, old.rated), old.rated, old.followed
        )
        if match.match_id in self.closed:
            self.closed[match.match_id] = entry
        elif not entry.rated:
            self.fixtures.discard(match.match_id)
            self.fixtures.add(entry)
        if self.changed is not None:
            self.changed[match.match_id] = None
        return entry

    def _expire(self, time: float, offset: int) -> None:
        cutoff = time // DAY * DAY - self._patience  # Whole days, so that the search runs once a day at most
        if cutoff <= self.fixtures.earliest:
            return
        self._batch.flush()
        for entry in self.fixtures.take_older_than(cutoff):
            match_id = entry.match.match_id
            self.matches[match_id] = self.closed[match_id] = Entry(entry.match, b"", False)
            self.publisher.expire(entry.match, offset)
            if self.changed is not None:
                self.changed[match_id] = None
        self._trim_closed()

    def _trim_journal(self) -> None:
        self._batch.flush()
        oldest, slots = self.journal.trim()
        for match_id in [entry.match.match_id for entry in oldest]:
            del self.matches[match_id]
            self.publisher.forget(match_id)
        if self.rebased is not None:
            self.rebased.update(slots)

    def _trim_closed(self) -> None:
        """Closed matches are kept only so that a stale snapshot cannot bring one back."""
        size = self._config.journal_size
        if len(self.closed) <= size + slack(size):
            return
        self._batch.flush()
        for entry in sorted(self.closed.values(), key=entry_place)[:-size]:
            match_id = entry.match.match_id
            del self.matches[match_id], self.closed[match_id]
            self.publisher.forget(match_id)
            if self.changed is not None:
                self.changed[match_id] = None
