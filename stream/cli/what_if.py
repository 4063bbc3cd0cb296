"""A what-if match as a person types it, and its forecast as a person reads it."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from stream.cli.leagues import hint, spelling
from stream.cli.tables import print_table
from stream.events.errors import SkillstreamError
from stream.events.inputs import members
from stream.events.outputs import Forecast
from stream.events.wire import MatchEvent, WireSide
from stream.league.view import LeagueView


def find_sides(
    views: list[LeagueView], typed: Sequence[str], allow_new: bool
) -> tuple[LeagueView, list[WireSide]]:
    """The one league that knows the most of the names, and the sides as it spells them."""
    if not views:
        raise SkillstreamError("no league has ratings yet")
    found = [(view, [_players(side, view.roster.teams) for side in typed]) for view in views]
    unknown = [
        [name for side in sides for name in side if name not in view.roster.teams] for view, sides in found
    ]
    fewest = min(unknown, key=len)
    if fewest and not allow_new:
        everyone = {team for view in views for team in view.roster.teams}
        for name in fewest:
            if spelling(name, everyone) not in everyone:
                raise SkillstreamError(f"there is no team {name!r}{hint(name, everyone)}")
        raise SkillstreamError(
            f"{typed[0]!r} and {typed[1]!r} are in different leagues, whose ratings do not compare"
        )
    best = [option for option, names in zip(found, unknown, strict=True) if len(names) == len(fewest)]
    if len(best) > 1:
        leagues = ", ".join(repr(view.league) for view, _ in best[:10])
        raise SkillstreamError(f"the match could be in any of the leagues {leagues}; give --league")
    view, sides = best[0]
    return view, [list(side) for side in sides]


def _players(side: str, teams: Collection[str]) -> list[str]:
    whole = spelling(side, teams)
    return [whole] if whole in teams else [spelling(name.strip(), teams) for name in side.split(" + ")]


def read_context(view: LeagueView, given: dict[str, str]) -> dict[str, str | float]:
    context: dict[str, str | float] = dict(given)
    for field, text in given.items():
        if field in view.model.fields:
            with suppress(ValueError):
                context[field] = float({"true": "1", "false": "0"}.get(text.lower(), text))
        elif field not in MatchEvent.__struct_fields__:
            raise SkillstreamError(f"the model reads no field {field!r}{hint(field, view.model.fields)}")
    return context


def print_forecast(forecast: Forecast) -> None:
    home, away = (" + ".join(members(side)) for side in (forecast.home, forecast.away))
    outcomes = (
        (f"{home} wins", forecast.p_home),
        ("Draw", forecast.p_draw),
        (f"{away} wins", forecast.p_away),
    )
    print_table(
        ("Outcome", "Chance", "Fair odds"),
        [(name, f"{chance:.1%}", f"{1 / chance:.2f}") for name, chance in outcomes if chance],
        title=f"{home} v {away} ({forecast.league}, {forecast.time[:10]}{', neutral' * forecast.neutral})",
    )
    if forecast.expected_home_score is None:
        print(f"\nExpected margin: {forecast.expected_margin:+.2f}")
    else:
        print(f"\nExpected score: {forecast.expected_home_score:.2f}-{forecast.expected_away_score:.2f}")
    if forecast.scorelines:
        print(
            "Likeliest scores:", ", ".join(f"{s.home}-{s.away} ({s.p:.1%})" for s in forecast.scorelines[:5])
        )
    if forecast.totals:
        print("Total over:", ", ".join(f"{line} ({chance:.1%})" for line, chance in forecast.totals.items()))
