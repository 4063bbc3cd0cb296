"""The leagues that `history` fits: read from files, or as the workers left their results in Redis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stream.analysis.history import History, Settings, fit, tapes
from stream.cli.leagues import hint, spelling
from stream.cli.progress import progress
from stream.cli.terminal import warn
from stream.events.errors import SkillstreamError
from stream.files.reading import read_matches
from stream.files.source import Source
from stream.models.columns import MatchColumns, from_frame
from stream.models.config import Config
from stream.models.spec import ModelSpec


class League(NamedTuple):
    model: ModelSpec
    matches: tapes.Listed

    @property
    def teams(self) -> set[str]:
        if isinstance(self.matches, MatchColumns):
            return set(map(str, self.matches.team_names))
        return {team for match in self.matches for team in match.teams}


class Fitted(NamedTuple):
    history: History
    teams: list[str]
    """Those that were asked for by name, if any were."""


def read_files(source: Source, config: Config, league: str | None) -> list[League]:
    frames = read_matches(source, config).partition_by("league", as_dict=True)
    names = sorted(name for (name,) in frames)
    if league is not None and league not in names:
        raise SkillstreamError(f"there is no league {league!r}{hint(league, names)}")
    leagues = []
    for name in names if league is None else [league]:
        model, matches = config.model_for(name), from_frame(frames.pop((name,)))
        # The rest of the frame would take as much memory as the fit.
        context = {field: values for field, values in matches.context.items() if field in model.fields}
        leagues.append(League(model, replace(matches, context=context)))
    return leagues


def read_stored(redis: str, prefix: str, league: str | None, config: Config | None) -> list[League]:
    """Under the workers' model, unless `config` gives another."""
    from stream.service.connections import redis_connection
    from stream.service.reader import StateReader
    from stream.service.tasks import run_command
    from stream.service.topics import Topics

    async def read() -> list[League]:
        async with redis_connection(redis) as client:
            state = StateReader(client, Topics(prefix))
            models = config or await state.config()
            names = [league] if league else await state.leagues()
            return [League(models.model_for(name), await state.results(name)) for name in names]

    return run_command(read())


def fit_chosen(leagues: Sequence[League], typed: Sequence[str], settings: Settings) -> list[Fitted]:
    """Fits the leagues in which the teams `typed` play, or with none typed, all that have results."""
    everyone = {team for league in leagues for team in league.teams} if typed else set()
    chosen = list(dict.fromkeys(spelling(name, everyone) for name in typed))
    for name in chosen:
        if name not in everyone:
            raise SkillstreamError(f"there is no team {name!r}{hint(name, everyone)}")

    fitted = []
    with progress("Smoothing") as bar:

        def report(change: float) -> None:
            bar.describe(f"Smoothing (still moving by {change:,.1f} points)")
            bar.advance()

        for league in leagues:
            present = league.teams if chosen else set()
            teams = [team for team in chosen if team in present]
            if teams or not chosen:
                fitted.append(Fitted(fit(league.model, league.matches, settings, report), teams))
    fitted = [one for one in fitted if one.history.teams]
    if not fitted:
        raise SkillstreamError("there is no finished match to rate")
    for history, _ in fitted:
        if not history.convergence.converged:
            warn(f"{history.league}: {history.convergence.summary} Raise --max-iterations or --damping.")
    return fitted
