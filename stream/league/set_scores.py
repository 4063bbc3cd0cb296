"""Reads where a match played in sets stands, from whichever of its fields a snapshot has."""

from collections import defaultdict
from functools import lru_cache
from math import comb
from typing import Final, NamedTuple, TypeAlias

import numpy as np

from stream.events.inputs import Context, Match
from stream.league.fields import count
from stream.models.sport import MOST_SETS, Format
from stream.numerics.layout import Floats

Pair: TypeAlias = tuple[int, int]
Position: TypeAlias = tuple[float, int, int, int, int]
"""How likely it is between even sides, then each side's sets and games in the current set."""

_CALLS: Final = {15: 1, 30: 2, 40: 3, 45: 4, 50: 4}
_ADVANTAGE: Final = frozenset({"a", "ad", "adv", "advantage"})
_MOST_GAMES: Final = 100
_MOST_POSITIONS: Final = 12
_MOST_INFERRED_SETS: Final = 5
_GAMES_IN_A_WON_SET: Final = 2.7  # The winner's usual margin


class Told(NamedTuple):
    """What a snapshot says."""

    score: Pair
    sets: Pair | None
    games: Pair | None
    period: int | None
    best_of: int
    """0 if the event does not say."""
    counts_games: bool
    """Whether the league's results count games, rather than sets."""


class Standing(NamedTuple):
    positions: Floats
    best_of: int
    tiebreak: bool
    lead: float
    """In the unit that the league's results count."""
    progress: float
    left: float


def read(
    match: Match, sport: Format, usual_total: float
) -> tuple[Standing, tuple[int, int, int, int, float]]:
    """The standing, and the fields of `stream.numerics.inplay.sets.Rally`."""
    context = match.context or {}
    games = _pair(context, "games") or (None if sport.points else _pair(context, "points"))
    score = (
        min(int(match.home_score or 0), 10 * _MOST_GAMES),
        min(int(match.away_score or 0), 10 * _MOST_GAMES),
    )
    counts_games = sport.points > 0 and usual_total > sport.games
    best_of = count(context.get("best_of"), MOST_SETS)
    told = Told(score, _pair(context, "sets"), games, match.period, best_of, counts_games)
    standing = _standing(told, sport)
    server = context.get("server")
    serving = 0 if server is None else _side(match, server)
    points = _points(context, standing.tiebreak) if sport.points else (0, 0)
    return standing, (standing.best_of, serving, *points, standing.left)


def _pair(context: Context, name: str) -> Pair | None:
    home, away = context.get(f"home_{name}"), context.get(f"away_{name}")
    return None if home is None and away is None else (count(home, _MOST_GAMES), count(away, _MOST_GAMES))


def _side(match: Match, server: str | float) -> int:
    name = server if isinstance(server, str) else f"{server:.0f}"
    for sign, word, side in ((1, "home", match.home), (-1, "away", match.away)):
        if name == side or (isinstance(side, dict) and name in side) or name.strip().lower() == word:
            return sign
    return 0


def _points(context: Context, tiebreak: bool) -> Pair:
    home, away = context.get("home_points"), context.get("away_points")
    if isinstance(home, str) and home.strip().lower() in _ADVANTAGE:
        return 4, 3
    if isinstance(away, str) and away.strip().lower() in _ADVANTAGE:
        return 3, 4
    points = count(home, _MOST_GAMES), count(away, _MOST_GAMES)
    return points if tiebreak else (_CALLS.get(points[0], points[0]), _CALLS.get(points[1], points[1]))


@lru_cache(maxsize=16_384)
def _standing(told: Told, sport: Format) -> Standing:
    best_of = max(told.best_of or sport.best_of, min(told.period or 0, MOST_SETS)) | 1
    found: list[Position] = []
    if told.counts_games:
        found = _from_total_games(told, sport.games, best_of)
        if not (found or told.best_of):
            found = _from_total_games(told, sport.games, _MOST_INFERRED_SETS)
    found = sorted(found or _as_told(told, sport, best_of), reverse=True)[:_MOST_POSITIONS]
    weight = sum(position[0] for position in found)
    _, *likeliest = found[0]
    # Play that goes on after a side would have won shows a longer match.
    goes_on = not told.best_of and (any(likeliest[2:]) or (told.period or 0) > sum(likeliest[:2]))
    best_of = min(max(best_of, 2 * max(likeliest[:2]) + (1 if goes_on else -1)), MOST_SETS)

    lead = progress = left = 0.0
    for share, home_sets, away_sets, home_games, away_games in found:
        within = min(max(home_games, away_games) / (sport.games + 1), 1.0)
        sets_lead = home_sets - away_sets
        games_lead = _GAMES_IN_A_WON_SET * sets_lead + home_games - away_games
        lead += share / weight * (games_lead if told.counts_games else sets_lead)
        progress += share / weight * min((home_sets + away_sets + within) / best_of, 1.0)
        left += share / weight * max(1 - (max(home_sets, away_sets) + within) / (best_of // 2 + 1), 0.0)
    if told.counts_games and sum(told.score) > best_of:
        lead = told.score[0] - told.score[1]
    tiebreak = likeliest[2:] == [sport.games, sport.games]
    return Standing(np.array(found, float), best_of, tiebreak, lead, round(progress, 4), min(left, 1.0))


def _as_told(told: Told, sport: Format, best_of: int) -> list[Position]:
    """For a score that is no total of games: it counts sets, or else the games of the current set."""
    score, sets, games, period = told.score, told.sets, told.games, told.period
    if sets is None and (not told.counts_games or _could_be_sets(told)):
        sets = score
    elif games is None and score != sets:
        games = min(score[0], _MOST_GAMES), min(score[1], _MOST_GAMES)
        if sport.points and max(score) > sport.games + 1:
            # A total that no ordinary sets add up to still says who is ahead.
            home, away = (min(side - min(score), sport.games) for side in score)
            return [(1.0, *_within_reach(sets or (best_of // 2,) * 2), home, away)]
    if games is None or sport.games == 1 or (sets and _already_counted(games, sets, sport)):
        games = 0, 0
    if sets is not None:
        return [(1.0, *_within_reach(sets), *games)]
    played = min((period or 1) - 1, MOST_SETS - 1)
    return [(1.0, home, played - home, *games) for home in {played // 2, played - played // 2}]


def _could_be_sets(told: Told) -> bool:
    played = sum(told.score)
    if told.period is None:
        return 0 < played <= max(told.best_of, _MOST_INFERRED_SETS)
    return told.period > 1 and told.period - 1 <= played <= told.period


def _already_counted(games: Pair, sets: Pair, sport: Format) -> bool:
    """Between sets, feeds often still show the games of the one just won."""
    return _ends_set(games, sport.games, bool(sport.tiebreak)) and sets[games[1] > games[0]] > 0


def _ends_set(games: Pair, target: int, tiebreak: bool) -> bool:
    lead = abs(games[0] - games[1])
    return (max(games) >= target and lead >= 2) or (tiebreak and min(games) == target and lead == 1)


def _within_reach(sets: Pair) -> Pair:
    """The same lead, in a match of no more than `MOST_SETS`."""
    excess = max(min(sets) - MOST_SETS // 2 + 1, 0)
    return min(sets[0] - excess, MOST_SETS // 2 + 1), min(sets[1] - excess, MOST_SETS // 2 + 1)


def _from_total_games(told: Told, target: int, best_of: int) -> list[Position]:
    """Every way that earlier sets and the current one add up to the score, and agree with the rest."""
    scores = _set_scores(target)
    return [
        (ways * scores[games], *sets, *games)
        for sets, totals in _histories(target, min(best_of, _MOST_INFERRED_SETS)).items()
        if told.sets in (None, sets) and (told.sets or told.period in (None, sum(sets) + 1))
        for games in scores
        if told.games in (None, games)
        and (ways := totals.get((told.score[0] - games[0], told.score[1] - games[1])))
    ]


@lru_cache(maxsize=16)
def _set_scores(target: int) -> dict[Pair, float]:
    """The chance that a set between even sides ever stands at each score."""
    short = target - 1
    scores = {(a, b): comb(a + b, a) / 2 ** (a + b) for a in range(target) for b in range(target)}
    level = scores[short, short]
    ahead = {(target, games): scores[short, games] / 2 for games in range(target)}
    ahead |= {(target + 1, short): level / 4, (target, target): level / 2, (target + 1, target): level / 4}
    return scores | ahead | {(away, home): chance for (home, away), chance in ahead.items()}


@lru_cache(maxsize=16)
def _histories(target: int, best_of: int) -> dict[Pair, dict[Pair, float]]:
    """For each score in sets that leaves the match open, the chance of each total of games in them."""
    endings = [item for item in _set_scores(target).items() if _ends_set(item[0], target, True)]
    histories: dict[Pair, dict[Pair, float]] = defaultdict(lambda: defaultdict(float))
    histories[0, 0][0, 0] = 1.0
    open_scores = [(home, away) for home in range(best_of // 2 + 1) for away in range(best_of // 2 + 1)]
    for home, away in open_scores:
        for (home_games, away_games), chance in endings:
            after = (home + 1, away) if home_games > away_games else (home, away + 1)
            for (home_total, away_total), ways in histories[home, away].items():
                histories[after][home_total + home_games, away_total + away_games] += ways * chance
    return {sets: dict(histories[sets]) for sets in open_scores}
