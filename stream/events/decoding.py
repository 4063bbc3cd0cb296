"""Turns bytes into checked events, or raises `BadEvent` with the reason."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Final, TypeVar, get_args

import msgspec
from msgspec.structs import astuple

from stream.events import limits
from stream.events.errors import BadEvent
from stream.events.inputs import (
    DEFAULT_LEAGUE,
    Context,
    Event,
    Finish,
    Match,
    Merge,
    Side,
    Status,
    Winner,
    members,
)
from stream.events.times import new_time, recent_time
from stream.events.wire import MatchEvent, MergeEvent, TidyEvent, WireSide

Word = TypeVar("Word")

STATUSES: Final[dict[str, Status]] = {word: word for word in get_args(Status)} | {"canceled": "cancelled"}
WINNERS: Final[dict[str, Winner]] = {word: word for word in get_args(Winner)}
FINISHES: Final[dict[str, Finish]] = {word: word for word in get_args(Finish)}

_JSON_STRING: Final = re.compile(rb'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_BRACKET: Final = re.compile(rb"[\[\]{}]")
_OPEN_OBJECT, _OPEN_ARRAY = b"{["
_OWN_FIELDS: Final = len(MatchEvent.__struct_fields__)
_UNREADABLE: Final = (msgspec.DecodeError, UnicodeDecodeError)
_UNTIDY_RUN: Final = 64
"""How many events are taken to be like one that was not tidy, since a failed try costs as much as a read."""
_decode_tidy: Final[Callable[[bytes], Any]] = msgspec.json.Decoder(TidyEvent).decode


class _Typed(msgspec.Struct):
    type: Any = None


class EventDecoder:
    """Decodes JSON events, keeping the extra fields in `context_fields` as each match's context."""

    def __init__(self, context_fields: Iterable[str] = ()) -> None:
        # Attributes get neutral names, since a field may be called anything.
        self._context = {f"context_{index}": name for index, name in enumerate(sorted(context_fields))}
        self._untidy = 0
        self._no_context = (None,) * len(self._context)
        self._match_type: Any = msgspec.defstruct(
            "MatchEvent",
            [(attribute, Any, None) for attribute in self._context],
            bases=(MatchEvent,),
            rename=self._context,
            gc=False,
        )
        # Lax mode reads "2" and 2.0 as 2, as feeds often send them.
        self._decode_match: Callable[[bytes], Any] = msgspec.json.Decoder(
            self._match_type, strict=False
        ).decode

    def decode(self, value: bytes | None, key: bytes | None = None) -> Event:
        """An event without a league belongs to the one in its `key`, or else to the default league."""
        if self._untidy:
            self._untidy -= 1
        elif value and len(value) <= limits.MAX_RECORD_BYTES:
            try:
                match = _decode_tidy(value)
            except _UNREADABLE:
                self._untidy = _UNTIDY_RUN
            else:
                match.__class__, match.context = Match, None  # The two have the same fields
                return _completed(match)
        text = check_size(value)
        try:
            try:
                event = self._decode_match(text)
            except msgspec.ValidationError:
                if msgspec.json.decode(text, type=_Typed).type != "merge":
                    raise
                return _merge(msgspec.json.decode(text, type=MergeEvent), key)
        except msgspec.ValidationError as error:
            raise BadEvent(_explain(error)) from None
        except _UNREADABLE as error:
            raise BadEvent(f"not valid JSON: {error}") from None
        return _match(event, key, self._read_context(event) if self._context else None)

    def convert(self, fields: Mapping[str, Any], key: bytes | None = None) -> Event:
        """The same for an event that is already a dictionary."""
        try:
            if fields.get("type") == "merge":
                return _merge(msgspec.convert(fields, MergeEvent), key)
            event = msgspec.convert(fields, self._match_type, strict=False)
        except msgspec.ValidationError as error:
            raise BadEvent(_explain(error)) from None
        return _match(event, key, self._read_context(event) if self._context else None)

    def _read_context(self, event: MatchEvent) -> Context | None:
        """Objects and arrays are a feed's own business, even under a name that a model knows."""
        values = astuple(event)[_OWN_FIELDS:]
        if values == self._no_context:
            return None
        context: Context = {}
        for name, value in zip(self._context.values(), values, strict=True):
            if value is None:
                continue
            if isinstance(value, str):
                if len(value) > limits.MAX_ID_LENGTH:
                    raise BadEvent(f"{name} is longer than {limits.MAX_ID_LENGTH} characters")
                context[name] = value
            elif isinstance(value, int | float):
                if not abs(value) <= limits.MAX_CONTEXT_VALUE:
                    raise BadEvent(f"{name} must be a number within ±{limits.MAX_CONTEXT_VALUE:g}")
                context[name] = float(value)
        return context or None


def check_size(value: bytes | None) -> bytes:
    """Refuses an empty, oversized or deeply nested record before a parser sees it."""
    if not value:
        raise BadEvent("the record is empty")
    if len(value) > limits.MAX_RECORD_BYTES:
        raise BadEvent(f"the record has {len(value):,} bytes; the limit is {limits.MAX_RECORD_BYTES:,}")
    if value.rfind(_OPEN_OBJECT) > 0 or _OPEN_ARRAY in value:
        _check_nesting(value)
    return value


def _check_nesting(value: bytes) -> None:
    # The parser's own limit depends on the caller's stack, which would let worker and replay disagree.
    if value.count(_OPEN_OBJECT) + value.count(_OPEN_ARRAY) <= limits.MAX_NESTING:
        return
    depth = 0
    for bracket in _BRACKET.findall(_JSON_STRING.sub(b"", value)):
        depth += 1 if bracket in b"[{" else -1
        if depth > limits.MAX_NESTING:
            raise BadEvent(f"the record is nested more than {limits.MAX_NESTING} levels deep")


def _explain(error: msgspec.ValidationError) -> str:
    problem, _, path = str(error).partition(" - at ")
    problem = problem.replace("Object missing required field", "missing field").replace("`", "")
    problem = problem[0].lower() + problem[1:]
    return f"{path.replace('`', '').replace('$.', '')}: {problem}" if path else problem


def _league(league: str | int | None, key: bytes | None) -> str:
    if league is not None:
        return str(league)
    if not key:
        return DEFAULT_LEAGUE
    name = key.decode(errors="replace")
    if len(name) > limits.MAX_ID_LENGTH:
        raise BadEvent(f"the key is longer than {limits.MAX_ID_LENGTH} characters")
    return name


def _merge(event: MergeEvent, key: bytes | None) -> Merge:
    merge = Merge(_league(event.league, key), str(event.team), str(event.into))
    if merge.team == merge.into:
        raise BadEvent(f"cannot merge {merge.team!r} into itself")
    return merge


def _match(event: MatchEvent, key: bytes | None, context: Context | None) -> Match:
    """Respells an event, and completes it."""
    league, match_id, home, away = event.league, event.match_id, event.home, event.away
    home_score, away_score = event.home_score, event.away_score
    status: Any = event.status and (STATUSES.get(event.status) or _word(STATUSES, "status", event.status))
    match = Match(
        league if type(league) is str else _league(league, key),
        match_id if type(match_id) is str else str(match_id),
        event.time,  # type: ignore[arg-type]
        home if type(home) is str else _side(home),
        away if type(away) is str else _side(away),
        status,
        event.revision,
        int(home_score) if type(home_score) is float and home_score.is_integer() else home_score,
        int(away_score) if type(away_score) is float and away_score.is_integer() else away_score,
        _word(WINNERS, "winner", event.winner) if event.winner else None,
        _word(FINISHES, "finish", event.finish) if event.finish else "regular",
        event.neutral or False,
        None if event.season is None else str(event.season),
        event.period,
        event.clock,
        event.home_red or 0,
        event.away_red or 0,
        event.home_rating,
        event.away_rating,
        event.odds_home,
        event.odds_draw,
        event.odds_away,
        context,
    )
    return _completed(match)


def _completed(match: Match) -> Match:
    """Reads the time, works out a missing status and winner, and checks the fields against each other."""
    home, away, score = match.home, match.away, match.home_score
    if type(home) is not str or type(away) is not str or home == away or home.isspace() or away.isspace():
        check_sides(home, away)
    if (score is None) is not (match.away_score is None):
        raise BadEvent("home_score and away_score must be given together; a missing score is not zero")
    if not match.status:
        if match.period is not None or match.clock is not None:
            match.status = "live"
        else:
            match.status = "scheduled" if score is None and match.winner is None else "finished"
    if match.status == "finished" and match.winner is None:
        match.winner = _winner(match)
    match.time = recent_time(match.time) or new_time(match.time)
    return match


def _word(words: dict[str, Word], field: str, text: str) -> Word:
    word = words.get(text) or words.get(text.strip().lower().replace(" ", "_").replace("-", "_"))
    if word is None:
        known = ", ".join(dict.fromkeys(map(str, words.values())))
        raise BadEvent(f"unknown {field} {text[:40]!r}; expected one of {known}")
    return word


def _side(side: WireSide) -> Side:
    if isinstance(side, list):
        players = dict.fromkeys(map(str, side), 1.0)
        if len(players) < len(side):
            raise BadEvent("a player is listed twice on one side")
    elif isinstance(side, dict):
        players = side
    else:
        return str(side)
    if list(players.values()) == [1.0]:
        return next(iter(players))
    return dict(sorted(players.items()))  # One order, so that sums round the same way


def check_sides(home: Side, away: Side) -> None:
    if any(name.isspace() for name in (*members(home), *members(away))):
        raise BadEvent("home or away is blank")
    if both := members(home).keys() & members(away).keys():
        raise BadEvent(f"{min(both)!r} is on both sides; a team cannot play itself")


def _winner(match: Match) -> Winner | None:
    """Of a finished match whose event names none."""
    if match.home_score is None or match.away_score is None:
        if match.finish not in ("shootout", "walkover", "awarded"):
            raise BadEvent("a finished match needs both scores or a winner")
        return "draw" if match.finish == "shootout" else None
    if match.finish == "retired":
        raise BadEvent("a retirement needs a winner, since the side that retired may have been ahead")
    return who_won(match.home_score, match.away_score)


def who_won(home_score: float, away_score: float) -> Winner:
    return "home" if home_score > away_score else "away" if home_score < away_score else "draw"
