"""Output records. Each carries its `type`, the schema version and the input offset that caused it."""

from typing import Final, Literal, TypeAlias

import msgspec
from msgspec import Struct

from stream.events.inputs import Finish, Side, Status, Winner

SCHEMA_VERSION: Final = 1

ForecastStatus: TypeAlias = Status | Literal["expired"]
Horizon: TypeAlias = Literal["regulation", "overtime", "going_through"]


class Chances(Struct, gc=False):
    p_home: float
    p_draw: float
    p_away: float


class Scoreline(Struct, gc=False):
    home: int
    away: int
    p: float


class Forecast(Struct, tag="forecast", omit_defaults=True, gc=False):
    """The chances of each outcome of one match. Once it is finished, they are the result."""

    schema: int
    offset: int
    league: str
    match_id: str
    time: str
    home: Side
    away: Side
    status: ForecastStatus
    revision: int | None
    p_home: float
    p_draw: float
    p_away: float
    expected_margin: float
    """Home minus away, in the sport's own score."""
    prematch: Chances | None = None
    home_score: int | float | None = None
    away_score: int | float | None = None
    winner: Winner | None = None
    finish: Finish | None = None
    """Left out when regular."""
    expected_home_score: float | None = None
    expected_away_score: float | None = None
    scorelines: list[Scoreline] | None = None
    """The likeliest final scores, likeliest first."""
    totals: dict[str, float] | None = None
    """The chance that the total score goes over each line, such as "2.5"."""
    horizon: Horizon | None = None
    """Whether the chances mean the score after regulation time, after overtime, or going through."""
    period: int | None = None
    clock: float | None = None
    progress: float | None = None
    """The share of regulation time played, from 0."""
    home_red: int = 0
    away_red: int = 0
    neutral: bool = False
    season: str | None = None
    sport: str | None = None
    """The format recognised for a live match, when the model names none."""


class Rating(Struct, tag="rating", gc=False):
    """A team's rating on the Elo scale, after its latest match. `matches` is 0 once none stands."""

    schema: int
    offset: int
    league: str
    team: str
    rating: float
    sd: float | None
    matches: int
    time: str | None


class Alert(Struct, tag="alert", gc=False):
    """Something worth a person's attention. A retraction repeats the `alert_id`."""

    schema: int
    offset: int
    league: str
    match_id: str
    time: str
    alert_id: str
    rule: str
    state: Literal["raised", "retracted"]
    message: str


class Rejected(Struct, tag="rejected", omit_defaults=True, gc=False):
    """An input that was not applied. `original` is its text, or `original_base64` its bytes."""

    schema: int
    offset: int
    league: str | None
    reason: str
    key: str | None
    original: str | None
    original_base64: bytes | None = None
    """Set instead of `original` when the record is not plain UTF-8 text."""
    key_base64: bytes | None = None
    """Set instead of `key` when the key is not plain UTF-8 text."""

    @property
    def original_bytes(self) -> bytes | None:
        return self.original_base64 if self.original is None else self.original.encode()

    @property
    def key_bytes(self) -> bytes | None:
        return self.key_base64 if self.key is None else self.key.encode()


Output: TypeAlias = Forecast | Rating | Alert | Rejected

encode: Final = msgspec.json.Encoder().encode
encode_lines: Final = msgspec.json.Encoder().encode_lines
decode_output: Final = msgspec.json.Decoder(Output).decode


def rejection(
    offset: int, league: str | None, reason: str, key: bytes | None, value: bytes | None
) -> Rejected:
    key_text, key_raw = _text_or_bytes(key)
    text, raw = _text_or_bytes(value)
    return Rejected(SCHEMA_VERSION, offset, league, reason, key_text, text, raw, key_raw)


def _text_or_bytes(raw: bytes | None) -> tuple[str | None, bytes | None]:
    if raw is None:
        return None, None
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        return None, raw
    # Escaped control characters take six bytes each; base64 bounds the growth at a third.
    return (text, None) if len(encode(text)) <= 4 * len(raw) // 3 + 1024 else (None, raw)
