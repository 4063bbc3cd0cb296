"""The leagues that `ratings` and `forecast` read: rated from files, or as the workers left them in Redis."""

import difflib
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from stream.cli.options import load_config
from stream.cli.progress import progress
from stream.cli.terminal import warn
from stream.events.errors import SkillstreamError
from stream.files.source import Source
from stream.files.spellings import fold
from stream.league.view import LeagueView
from stream.models.config import Config

if TYPE_CHECKING:
    import polars as pl


def read_leagues(source: Source, config: Config, league: str | None) -> "pl.DataFrame":
    """The matches of the league asked for, or of all."""
    from stream.files.reading import read_matches
    from stream.models.columns import is_rated

    with progress("Reading"):
        frame = read_matches(source, config)
    if not frame.select(is_rated().any()).item():
        raise SkillstreamError("there is no finished match to rate")
    if league is not None and league not in frame["league"]:
        raise SkillstreamError(f"there is no league {league!r}{hint(league, set(frame['league']))}")
    return frame if league is None else frame.filter(league=league)


def file_views(source: Source, config: Config, league: str | None) -> list[LeagueView]:
    from stream.analysis.leagues import rated

    frame = read_leagues(source, config, league)
    with progress("Rating"):
        return rated(frame, config)


def stored_views(
    redis: str, prefix: str, league: str | None, model: tuple[str | None, Path | None]
) -> list[LeagueView]:
    """`model` is --preset and --config, which cannot change what the workers have stored."""
    from stream.service.connections import redis_connection
    from stream.service.reader import StateReader
    from stream.service.tasks import run_command
    from stream.service.topics import Topics

    async def read() -> list[LeagueView]:
        async with redis_connection(redis) as client:
            state = StateReader(client, Topics(prefix))
            return [await state.view(name) for name in ([league] if league else await state.leagues())]

    views = run_command(read())
    if any(model):
        config = load_config(*model)
        if any(view.model != config.model_for(view.league) for view in views):
            warn("these ratings come from the workers' model, not the one given; `rebuild` changes it")
    return views


def spelling(name: str, known: Collection[str]) -> str:
    """The known name that differs from `name` only in case or accents, if there is just one."""
    if name in known:
        return name
    typed = fold(name)
    alike = [other for other in known if fold(other) == typed]
    return alike[0] if len(alike) == 1 else name


def hint(name: str, known: Collection[str]) -> str:
    """The end of a message about an unknown name."""
    typed, folded = fold(name), {fold(other): other for other in sorted(known)}
    near = [other for other in folded if typed in other or other in typed.split()][:3]
    near += difflib.get_close_matches(typed, folded, n=3)
    if near:
        return (
            f"; did you mean {' or '.join(repr(folded[other]) for other in list(dict.fromkeys(near))[:3])}?"
        )
    return (
        f"; there are {', '.join(map(repr, sorted(known)[:5]))}{', ...' * (len(known) > 5)}" if known else ""
    )
