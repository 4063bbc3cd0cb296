"""The API's query parameters, with their limits."""

from typing import Annotated, Final

from msgspec import Meta, Struct

from stream.analysis.season.options import Places
from stream.events.limits import MAX_ID_LENGTH
from stream.web.board import Stage

MAX_ROWS: Final = 10_000
MAX_SEASONS: Final = 100_000

Name = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]


class Query(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    pass


class StreamQuery(Query, kw_only=True, frozen=True):
    league: Annotated[Name | None, Meta(description="Only this league.")] = None


class LeagueQuery(Query, kw_only=True, frozen=True):
    league: Annotated[Name | None, Meta(description="May be left out when there is only one.")] = None


class PageQuery(LeagueQuery, kw_only=True, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=MAX_ROWS, description="The most rows to return.")] = 1_000
    skip: Annotated[int, Meta(ge=0, le=10**9, description="Rows to pass over first.")] = 0


class MatchesQuery(PageQuery, kw_only=True, frozen=True):
    stage: Annotated[Stage | None, Meta(description="By default, live and then upcoming matches.")] = None


class MatchQuery(LeagueQuery, kw_only=True, frozen=True):
    match_id: Name


class TeamQuery(LeagueQuery, kw_only=True, frozen=True):
    team: Name


class WhatIfQuery(LeagueQuery, kw_only=True, frozen=True):
    home: Name
    away: Name
    neutral: bool = False
    time: Annotated[Name | None, Meta(description="By default, a week after the latest result.")] = None
    context: Annotated[str, Meta(max_length=2_000, description='JSON, such as {"surface": "clay"}.')] = "{}"


class TimingQuery(LeagueQuery, kw_only=True, frozen=True):
    sport: Annotated[Name | None, Meta(description="As a forecast names it; by default the model's.")] = None


class OddsQuery(LeagueQuery, kw_only=True, frozen=True):
    seasons: Annotated[int, Meta(ge=1, le=MAX_SEASONS, description="How many to simulate.")] = 10_000
    top: Annotated[Places, Meta(description="The places that count as the top.")] = 4
    relegated: Annotated[
        Places | None, Meta(description="The places that go down; by default the sport's.")
    ] = None
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 0
