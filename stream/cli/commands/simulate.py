"""`skillstream simulate`"""

from typing import Annotated

import typer
from typer import Option

from stream.cli import options
from stream.cli.inputs import Source, pairs_from, reads_files

app = typer.Typer()


@app.command()
@reads_files
def simulate(
    source: Source | None = None,
    preset: options.Preset = None,
    config: options.ConfigFile = None,
    redis: options.Redis = options.DEFAULT_REDIS,
    prefix: options.Prefix = options.DEFAULT_PREFIX,
    league: options.League = None,
    seasons: Annotated[int, Option(metavar="N", help="How many times to play it out.")] = 10_000,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same odds.")] = 0,
    as_of: Annotated[
        str | None, Option(metavar="DATE", help="Treat the files' matches from then on as unplayed.")
    ] = None,
    season: Annotated[str | None, Option(metavar="LABEL", help="[default: the current one]")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="When the season began.")] = None,
    meetings: Annotated[
        int | None,
        Option(
            metavar="N", help="Add fixtures until each pair meets N times; 0 adds none. [default: as usual]"
        ),
    ] = None,
    top: Annotated[int, Option(metavar="N", help="The places that count as the top.")] = 4,
    relegated: Annotated[int | None, Option(metavar="N", help="[default: the sport's]")] = None,
    points: Annotated[
        str | None, Option(metavar="W,D,L", help="For a win, a draw and a loss. [default: the sport's]")
    ] = None,
    tie_breaks: Annotated[
        str | None,
        Option(metavar="A,B", help="Of difference, scored, wins, head_to_head. [default: the sport's]"),
    ] = None,
    adjust: Annotated[
        list[str] | None, Option(metavar="TEAM=POINTS", help="A bonus, or below 0 a deduction. Repeatable.")
    ] = None,
    bracket: Annotated[
        str | None,
        Option(metavar="A,B,C,D", help="Play a knockout among these, in the draw's order; or `bye`."),
    ] = None,
    series: Annotated[int, Option(metavar="N", help="A bracket's ties are the best of N matches.")] = 1,
    start: Annotated[
        str | None, Option(metavar="DATE", help="Of a bracket. [default: a week after the last result]")
    ] = None,
    days_between: Annotated[float, Option(metavar="DAYS", help="Between a bracket's rounds.")] = 7,
    context: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="For a bracket, as in surface=clay. Repeatable.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Title, top and relegation odds, or a bracket's, with ratings from files or else from Redis."""
    from stream.analysis.season import BracketOptions, SeasonOptions
    from stream.cli import odds
    from stream.events.errors import SkillstreamError
    from stream.events.times import parse_time

    if bracket is None and (series != 1 or start or days_between != 7 or context):
        raise SkillstreamError("--series, --start, --days-between and --context need --bracket")
    if source:
        cutoff = None if as_of is None else parse_time(as_of)
        leagues = odds.from_files(source, options.load_config(preset, config), league, cutoff)
    elif as_of is not None:
        raise SkillstreamError("--as-of needs files, since Redis holds only the present ratings")
    else:
        leagues = odds.from_redis(redis, prefix, league, (preset, config))
    if bracket is not None:
        ties = BracketOptions(
            seasons=seasons,
            seed=seed,
            series=series,
            start=None if start is None else parse_time(start),
            days_between=days_between,
        )
        odds.show_bracket(leagues, odds.listed(bracket), ties, pairs_from("--context", context), json)
        return
    rules = SeasonOptions(
        seasons=seasons,
        seed=seed,
        top=top,
        relegated=relegated,
        season=season,
        since=None if since is None else parse_time(since),
        meetings=meetings,
    )
    typed = {"points": points, "tie_breaks": tie_breaks}
    odds.show_seasons(leagues, odds.with_typed(rules, typed, pairs_from("--adjust", adjust)), json)
