"""Writes a league as stored entries, and rebuilds it from them."""

import struct
from collections.abc import Iterable, Iterator
from typing import Final

from msgspec import Raw

from stream.events.errors import BadEvent
from stream.league.alerts import Watch
from stream.league.dicts import large_dict
from stream.league.entry import Entry
from stream.league.league import League
from stream.league.lifecycle import OPEN, place
from stream.league.stored import (
    BlockState,
    Forgotten,
    PackedMatch,
    Storable,
    Stored,
    StoredBase,
    StoredLeague,
    StoredMatch,
    StoredWatch,
)
from stream.league.table import rating_record
from stream.numerics.layout import BELIEF_SIZE, MATCHES

_BELIEF: Final = struct.Struct(f"<{BELIEF_SIZE}d")


class Recorder:
    """Follows what changes in one league."""

    def __init__(self, league: League) -> None:
        self._league = league
        self._header = _header(league)
        self._matches: dict[str, None] = {}  # In order, which is quickest to store and to restore
        self._watches: set[str] = set()
        self._bases: set[int] = set()
        league.changed = league.publisher.refreshed = self._matches
        league.publisher.alerts.changed, league.rebased = self._watches, self._bases

    def take(self, entries: list[Storable]) -> None:
        """Adds to `entries` what has changed since the last call."""
        league, header = self._league, self._header
        now = league.journal.horizon, league.aliases, league.publisher.table.leader
        if now != (header.horizon, header.aliases, header.leader) or self._watches:
            self._header = _header(league)
            if self._header != header:
                entries.append(self._header)
        find = league.matches.get
        entries += [
            PackedMatch(Raw(entry.snapshot))
            if (entry := find(match_id)) and type(entry.snapshot) is bytes and not entry.followed
            else _match(league, match_id)
            for match_id in self._matches
        ]
        self._matches.clear()
        if self._watches or self._bases:
            entries += [_watch(league, match_id) for match_id in sorted(self._watches)]
            entries += [_base(league, slot) for slot in self._bases]
            self._watches.clear()
            self._bases.clear()


def snapshot(league: League) -> Iterator[Stored]:
    yield _header(league)
    yield from (_base(league, slot) for slot in _based_slots(league))
    yield from (_match(league, match_id) for match_id in league.matches)
    yield from (_watch(league, match_id) for match_id in league.publisher.alerts.watches)


def stored_count(league: League) -> int:
    """At least the length of `snapshot`, and about that."""
    bases = 0 if league.journal.horizon is None else league.roster.size
    return 1 + bases + len(league.matches) + len(league.publisher.alerts.watches)


def is_current(league: League, entry: Stored) -> bool:
    if isinstance(entry, StoredMatch):
        return entry == _match(league, entry.match.match_id)
    if isinstance(entry, StoredWatch):
        return entry.watch is not None and entry == _watch(league, entry.match_id)
    if isinstance(entry, StoredBase):
        return entry == _base(league, league.roster.find(entry.kind, entry.name))
    return entry == _header(league)


def block_state(league: League, slot: int) -> BlockState:
    engine = league.engine
    block, state = engine.blocks[slot], engine.states[engine.span(slot)].tolist()
    rating = league.publisher.table.ratings.get(block.name) if block.kind == "team" else None
    if rating is None:
        return BlockState(league.name, block.kind, block.name, state, matches=int(state[MATCHES]))
    return BlockState(
        league.name, "team", block.name, state, rating.rating, rating.sd, rating.matches, rating.time
    )


def restore(league: League, entries: Iterable[Stored]) -> None:
    """Fills a new league. Ratings come from running the journal again."""
    publisher = league.publisher
    matches: dict[str, StoredMatch] = large_dict()
    model, leader = league.engine.fingerprint, None
    for entry in entries:
        if isinstance(entry, StoredMatch):
            matches[entry.match.match_id] = entry
        elif isinstance(entry, Forgotten):
            matches.pop(entry.match_id, None)
        elif isinstance(entry, StoredWatch):
            publisher.alerts.forget(entry.match_id)
            if entry.watch is not None:
                publisher.alerts.watches[entry.match_id] = _copy(entry.watch)
        elif isinstance(entry, StoredBase):
            _restore_base(league, entry)
        else:
            model, league.journal.horizon = entry.model, entry.horizon
            league.aliases.update(entry.aliases)
            leader, publisher.alerts.crowned_by = entry.leader, entry.crowned_by
    other_model = model != league.engine.fingerprint
    if other_model and league.journal.horizon is not None:
        raise BadEvent(f"league {league.name!r} was stored under another model, without its oldest results")
    _restore_matches(league, matches.values())
    league.journal.run_restored()
    teams = league.roster.teams
    standings = zip(teams, league.engine.read_standings(list(teams.values())), strict=True)
    publisher.table.restore((rating_record(league.name, *standing, 0) for standing in standings), leader)
    if other_model:
        fixtures = list(league.fixtures.entries.values())
        publisher.prematch.update(
            zip(league.fixtures.entries, league.engine.run(fixtures)[0].tolist(), strict=True)
        )
        publisher.table.elect()


def _restore_base(league: League, base: StoredBase) -> None:
    engine = league.engine
    span = engine.span(league.roster.find(base.kind, base.name))
    if len(base.state) != span.stop - span.start:
        raise BadEvent(f"the stored state of league {league.name!r} belongs to another model")
    engine.states[span] = engine.base[span] = base.state


def _restore_matches(league: League, matches: Iterable[StoredMatch]) -> None:
    horizon, row = league.journal.horizon, league.roster.row
    for stored in matches:
        match, prematch = stored.match, stored.prematch
        rated = match.rated
        if rated and horizon is not None and place(match) <= horizon:
            continue
        entry = league.matches[match.match_id] = Entry(match, row(match, rated), rated, prematch is not None)
        if prematch is not None:
            league.publisher.prematch[match.match_id] = _BELIEF.unpack(prematch)
        if rated:
            league.journal.entries.append(entry)
        elif match.status in OPEN and entry.followed:
            league.fixtures.add(entry)
        else:
            league.closed[match.match_id] = entry


def _header(league: League) -> StoredLeague:
    return StoredLeague(
        league.name,
        league.engine.fingerprint,
        league.journal.horizon,
        dict(league.aliases),
        league.publisher.table.leader,
        league.publisher.alerts.crowned_by,
    )


def _match(league: League, match_id: str) -> Stored:
    if (entry := league.matches.get(match_id)) is None:
        return Forgotten(league.name, match_id)
    return StoredMatch(
        entry.match, _BELIEF.pack(*league.publisher.prematch[match_id]) if entry.followed else None
    )


def _watch(league: League, match_id: str) -> StoredWatch:
    watch = league.publisher.alerts.watches.get(match_id)
    return StoredWatch(league.name, match_id, None if watch is None else _copy(watch))


def _copy(watch: Watch) -> Watch:
    return Watch(dict(watch.raised), watch.latest)


def _base(league: League, slot: int) -> StoredBase:
    block = league.engine.blocks[slot]
    return StoredBase(
        league.name, block.kind, block.name, league.engine.base[league.engine.span(slot)].tolist()
    )


def _based_slots(league: League) -> list[int]:
    if league.journal.horizon is None:
        return []
    return [slot for slot in league.roster.slots if league.engine.base[slot + MATCHES]]
