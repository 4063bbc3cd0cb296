"""The leagues that `simulate` plays out, and their odds as a person reads them."""

import csv
import math
from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from stream.analysis.season import BracketOptions, SeasonOdds, SeasonOptions, bracket_odds, season_odds
from stream.cli import what_if
from stream.cli.leagues import read_leagues, stored_views
from stream.cli.progress import progress
from stream.cli.tables import Cell, print_json, print_table
from stream.events.errors import SkillstreamError
from stream.events.inputs import Match
from stream.events.wire import WireSide
from stream.files.source import Source
from stream.league.processor import Processor
from stream.league.view import LeagueView
from stream.models.config import Config


class League(NamedTuple):
    view: LeagueView
    matches: list[Match]


def _league(processor: Processor, name: str) -> League:
    return League(processor.view(name), [entry.match for entry in processor.league(name).matches.values()])


def from_files(source: Source, config: Config, name: str | None, as_of: float | None) -> list[League]:
    from stream.analysis.leagues import rated
    from stream.files.frames import to_matches

    frame, cutoff = read_leagues(source, config, name), math.inf if as_of is None else as_of
    leagues = {view.league: League(view, []) for view in rated(frame, config, cutoff)}
    for match in to_matches(frame, config.context_fields):
        is_ahead = match.time >= cutoff and match.status in ("finished", "live")
        leagues[match.league].matches.append(replace(match, status="scheduled") if is_ahead else match)
    return list(leagues.values())


def from_redis(
    redis: str, prefix: str, name: str | None, model: tuple[str | None, Path | None]
) -> list[League]:
    from stream.service.connections import redis_connection
    from stream.service.reader import StateReader
    from stream.service.tasks import run_command
    from stream.service.topics import Topics

    async def read(names: list[str]) -> list[League]:
        async with redis_connection(redis) as client:
            state = StateReader(client, Topics(prefix))
            return [_league(await state.processor(name), name) for name in names]

    names = [view.league for view in stored_views(redis, prefix, name, model)]
    if not names:
        raise SkillstreamError("no league has ratings yet")
    return run_command(read(names))


def listed(text: str) -> list[str]:
    """Items separated by commas or lines. One that holds a comma is quoted."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [item.strip() for row in rows for item in row if item.strip()]


def with_typed(
    options: SeasonOptions, lists: Mapping[str, str | None], adjust: dict[str, str]
) -> SeasonOptions:
    """Adds options as text, which the simulation converts and checks."""
    typed: dict[str, Any] = {
        key: listed(text.lower().replace("-", "_")) for key, text in lists.items() if text is not None
    }
    return replace(options, **typed, adjustments={team: text.lstrip("+") for team, text in adjust.items()})


def show_seasons(leagues: list[League], options: SeasonOptions, as_json: bool) -> None:
    if options.adjustments and len(leagues) > 1:
        raise SkillstreamError("--adjust needs --league, since there are several")
    for index, (view, matches) in enumerate(leagues):
        with progress(view.league, options.seasons) as bar:
            try:
                odds = season_odds(view, matches, options, bar.advance)
            except SkillstreamError as error:
                raise SkillstreamError(f"{view.league}: {error}" if len(leagues) > 1 else error) from None
        if index and not as_json:
            print()
        (print_json if as_json else _print_season)(odds)


def _print_season(odds: SeasonOdds) -> None:
    headers = ["Team", "Played", "Points", "Expected", "Position", "Title", f"Top {odds.top}", "Relegated"]
    shown = [*[True] * 6, odds.top > 1, odds.relegated > 0]
    rows: list[list[Cell]] = [
        [
            row.team,
            row.played,
            f"{row.points:g}",
            f"{row.expected_points:.1f}",
            f"{row.expected_position:.1f}",
            *map(_percent, (row.p_title, row.p_top, row.p_relegation)),
        ]
        for row in odds.teams
    ]
    print_table(
        list(compress(headers, shown)),
        [list(compress(row, shown)) for row in rows],
        title=f"{odds.league}, {f'season {odds.season}' if odds.season else f'since {odds.since[:10]}'}",
    )
    added = f" ({odds.added:,} added to complete the round robin)" if odds.added else ""
    scoring = f", with {odds.sport} points" if odds.sport else ""
    print(
        f"\n{odds.played:,} played and {odds.remaining:,} to play{added}; {odds.seasons:,} seasons{scoring}."
    )
    if not odds.remaining:
        print("For odds, list the fixtures, add them with --meetings, or go back with --as-of.")


def show_bracket(
    leagues: list[League], typed: list[str], options: BracketOptions, context: dict[str, str], as_json: bool
) -> None:
    named = [name for name in typed if name.lower() != "bye"]
    view, sides = what_if.find_sides([league.view for league in leagues], named, False)
    spelled = iter(sides)
    entrants = [None if name.lower() == "bye" else _only(next(spelled)) for name in typed]
    with progress(view.league, options.seasons) as bar:
        options = replace(options, context=what_if.read_context(view, context))
        odds = bracket_odds(view, entrants, options, bar.advance)
    if as_json:
        print_json(odds)
        return
    print_table(
        ["Team", *(name.capitalize() for name in odds.rounds)],
        [[row.team, *map(_percent, row.p_rounds)] for row in odds.teams],
        title=f"{odds.league}, {odds.seasons:,} brackets",
    )


def _only(side: WireSide) -> str:
    if not isinstance(side, list) or len(side) > 1:
        raise SkillstreamError("a bracket's entrants must be teams, not lists of players")
    return str(side[0])


def _percent(chance: float) -> str:
    """Only what never or always came up is shown as a dash or as 100%."""
    return f"{min(max(chance, 0.001), 0.999 if chance < 1 else 1):.1%}" if chance else "-"
