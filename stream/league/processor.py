"""The state machine for all the leagues of one partition or file: records in, outputs out."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Final

from msgspec.structs import replace

from stream.events import limits
from stream.events.decoding import EventDecoder
from stream.events.errors import BadEvent
from stream.events.inputs import Event, Match, Record
from stream.events.outputs import Output, Rating, rejection
from stream.league import persistence
from stream.league.batch import Batch
from stream.league.engine import Engine
from stream.league.entry import entry_place
from stream.league.forecasts import Forecaster
from stream.league.league import League
from stream.league.stored import BlockState, Changes, Storable, Stored
from stream.league.table import ranked
from stream.league.view import LeagueView
from stream.models.config import Config, fingerprint
from stream.numerics.jit import EntryPoint

_RECORDS_AT_ONCE: Final = 512  # Few enough that a flush works within the processor's cache


def record_decoder(config: Config) -> Callable[[bytes | None, bytes | None], Event]:
    """From a record's value and key to its event, through the configuration's mapping if it has one."""
    decoder, mapping = EventDecoder(config.context_fields), config.mapping
    if mapping is None:
        return decoder.decode
    return lambda value, key: decoder.convert(mapping.translate(value), key)


class Processor:
    """With `route`, a record's key must be its league, and a string from `route` is a reason to reject it."""

    def __init__(self, config: Config, route: Callable[[str], str | None] | None = None) -> None:
        self.config = config
        self._route = route
        self._decode = record_decoder(config)
        self._batch = Batch()
        self.counts = self._batch.counts
        self._leagues: dict[str, League] = {}
        self._engines: dict[str, tuple[Engine, Forecaster]] = {}
        self._default = self._engine_for(None)
        self._recorders: dict[str, persistence.Recorder] = {}
        self._touched: dict[str, None] = {}

    def process(self, records: Iterable[Record]) -> list[Output]:
        """Applies each record or rejects it, and returns what comes of them, in order."""
        batch, leagues, touched = self._batch, self._leagues, self._touched
        decode, keyed, records = self._decode, self._route is not None, iter(records)
        while some := list(islice(records, _RECORDS_AT_ONCE)):
            self.counts.events += len(some)
            for record in some:
                key, event = record.key, None
                try:
                    event = decode(record.value, key)
                    league = leagues.get(event.league)
                    if keyed and key != (league.key if league else event.league.encode()):
                        raise BadEvent(f"the record's key must be its league, {event.league!r}")
                    if league and type(event) is Match:
                        league.apply(event, record.offset, record.timestamp / 1000)
                        touched[league.name] = None
                    else:
                        self.apply(event, record.offset, record.timestamp / 1000)
                except BadEvent as error:
                    self._reject(record, event, str(error))
            batch.flush()
        return batch.take()

    def _reject(self, record: Record, event: Event | None, reason: str) -> None:
        self._batch.flush()
        self.counts.rejected += 1
        league = None if event is None else event.league
        self._batch.outputs.append(rejection(record.offset, league, reason, record.key, record.value))

    def apply(self, event: Event, offset: int, now: float) -> None:
        """Applies one event or raises `BadEvent`. Its outputs come with the next `take` or `process`."""
        known = self._leagues.get(event.league)
        league = known or self._candidate(event.league)
        try:
            if isinstance(event, Match):
                league.apply(event, offset, now)
            else:
                league.merge(event, offset)
        except BadEvent:
            if known is None:
                league.roster.release()
            raise
        if known is None:
            self._leagues[league.name] = league
        self._touched[event.league] = None

    def take(self) -> list[Output]:
        return self._batch.take()

    def admit(self, name: str) -> League:
        """The league called `name`, which exists from now on even if it has no events."""
        if name not in self._leagues:
            self._leagues[name] = self._candidate(name)
        return self._leagues[name]

    def _candidate(self, name: str) -> League:
        if self._route is not None and (reason := self._route(name)):
            raise BadEvent(reason)
        if len(self._leagues) >= limits.MAX_LEAGUES:
            raise BadEvent(f"there are already {limits.MAX_LEAGUES:,} leagues here, which is the limit")
        return self._new_league(name)

    def _new_league(self, name: str) -> League:
        engine, forecaster = self._engine_for(name) if name in self.config.leagues else self._default
        return League(name, self.config, engine, forecaster, self._batch)

    def _engine_for(self, league: str | None) -> tuple[Engine, Forecaster]:
        spec = self.config.model if league is None else self.config.model_for(league)
        key = fingerprint(spec)
        if key not in self._engines:
            self._engines[key] = Engine(spec), Forecaster(spec)
            self._batch.engines.append(self._engines[key][0])
        return self._engines[key]

    # Reading

    @property
    def leagues(self) -> list[str]:
        return sorted(self._leagues)

    def league(self, name: str) -> League:
        """The league itself, with all its events computed. One that has had none is empty."""
        self._batch.flush()
        return self._leagues.get(name) or Processor(self.config).admit(name)

    def table(self, league: str) -> list[Rating]:
        return ranked(list(self.league(league).publisher.table.ratings.values()))

    def results(self, league: str) -> list[Match]:
        """The results in the league's journal, in order."""
        return [entry.match for entry in self.league(league).journal.entries]

    def fixtures(self, league: str) -> list[Match]:
        """The league's scheduled and live matches, in order."""
        return [
            entry.match for entry in sorted(self.league(league).fixtures.entries.values(), key=entry_place)
        ]

    def view(self, league: str) -> LeagueView:
        state = self.league(league)
        blocks = [persistence.block_state(state, slot) for slot in state.roster.slots]
        return LeagueView(state.engine.spec, league, blocks)

    def republish(self, offset: int, league: str | None = None) -> list[Output]:
        """Every rating and open forecast again, for when consumers may hold others."""
        outputs: list[Output] = []
        for name in self.leagues if league is None else [league]:
            publisher = self.league(name).publisher
            outputs += [replace(rating, offset=offset) for rating in self.table(name)]
            for match in self.fixtures(name):
                outputs.append(publisher.forecaster.build(match, publisher.prematch[match.match_id], offset))
        return outputs

    # Checkpoints

    def take_changes(self, most_blocks: int | None = None) -> Changes:
        """What has changed since the last call or `restore`; at first, everything.

        Entries are always complete. Blocks past `most_blocks` wait for a later call, so that a caller under
        load need not write two keys for every result in a league too large for teams to recur.
        """
        self._batch.flush()
        recorders = self._recorders
        entries: list[Storable] = []
        blocks: list[BlockState] = []
        for engine in self._batch.engines:
            for slot in engine.take_changed(most_blocks):
                blocks.append(persistence.block_state(self._leagues[engine.blocks[slot].league], slot))
        for name in self._touched:
            if name in recorders:
                recorders[name].take(entries)
            else:
                entries += persistence.snapshot(self._leagues[name])
                recorders[name] = persistence.Recorder(self._leagues[name])
        self._touched.clear()
        return Changes(entries, blocks, sum(len(engine.changed or ()) for engine in self._batch.engines))

    def restore(self, entries: Iterable[Stored]) -> None:
        """Rebuilds leagues from a log of entries, in place of any that have the same names."""
        self._batch.flush()
        by_league = defaultdict(list)
        for entry in entries:
            by_league[entry.league].append(entry)
        for name, stored in by_league.items():
            league = self._new_league(name)
            try:
                persistence.restore(league, stored)
            except BadEvent:
                league.roster.release()
                raise
            if name in self._leagues:
                self._leagues[name].roster.release()
            self._leagues[name] = league
            if league.engine.changed is not None:
                league.engine.changed.update(league.roster.slots)
            self._recorders[name] = persistence.Recorder(league)

    def replace_league(self, entries: Iterable[Stored]) -> None:
        """`restore` from elsewhere, or `BadEvent` with nothing changed. The log must then be begun afresh."""
        self.restore(entries)
        self.mark_all_changed()

    def mark_all_changed(self) -> None:
        """Makes the next `take_changes` give everything, for a log that starts again from nothing."""
        self._recorders.clear()
        self._touched = dict.fromkeys(self._leagues)
        for engine in self._batch.engines:
            engine.changed = None

    def snapshot(self, league: str | None = None) -> list[Stored]:
        names = self.leagues if league is None else [league]
        return [entry for name in names for entry in persistence.snapshot(self.league(name))]

    @property
    def stored_count(self) -> int:
        return sum(map(persistence.stored_count, self._leagues.values()))

    def is_current(self, entry: Stored) -> bool:
        """Whether a compacted log still needs `entry`. Ask straight after `take_changes`."""
        league = self._leagues.get(entry.league)
        return league is not None and persistence.is_current(league, entry)


def warm_up(config: Config) -> None:
    """Plays a match in each model, so that no real event waits for code to compile or load."""
    EntryPoint.always_compile = True
    for model in {fingerprint(model): model for model in (config.model, *config.leagues.values())}.values():
        Forecaster(model).in_play.warm_up()
        processor = Processor(replace(config, model=model, leagues={}))
        fixture = Match("league", "match", 0.0, "home", "away", "scheduled")
        live = replace(fixture, status="live", period=1, clock=60.0, home_score=1, away_score=0)
        for match in (
            fixture,
            live,
            replace(live, status="finished", winner="home"),
            replace(live, status="void"),
        ):
            processor.apply(match, 0, 0.0)
        processor.take_changes()
