"""Sports played in sets, games and points, each point independent given the server and the day's form.

A race to a target needs no table: play out every trial up to the score at which the sides would be
level just short of it. Whoever wins more of those would have got there first, whatever the order of serve.
"""

import math
from typing import Final, NamedTuple

from stream.numerics.inplay import anchor
from stream.numerics.inplay.anchor import TINY
from stream.numerics.inplay.layout import DOUBT, PerSnapshot
from stream.numerics.inplay.races import binomial_split, power
from stream.numerics.jit import helper, inlined
from stream.numerics.layout import P_AWAY, P_DRAW, P_HOME, Floats, Record, Records
from stream.numerics.likelihoods import sigmoid

USUAL_SHARE_OF_SETS: Final = 0.78
"""Of the `best_of` that could be played."""
_TRIALS_PER_TARGET: Final = 1.6  # A race to six lasts nine or ten games
_LONG_TIEBREAK: Final = 10
# Three-point Gauss-Hermite quadrature for a standard normal.
_NODES: Final = (-math.sqrt(3), 0.0, math.sqrt(3))
_WEIGHTS: Final = (1 / 6, 2 / 3, 1 / 6)

# The columns of the positions that a snapshot may mean.
WEIGHT, HOME_SETS, AWAY_SETS, HOME_GAMES, AWAY_GAMES = range(5)


class Rally(NamedTuple):
    """What the positions of one snapshot share."""

    best_of: int
    server: int
    """1 home, −1 away, 0 unknown."""
    home_points: int
    away_points: int
    left: float
    """Roughly the share of the match still to play."""


class Form(NamedTuple):
    """The home side's chance of winning each part of the match."""

    point_serving: float
    point_receiving: float
    game_serving: float
    game_receiving: float
    tiebreak: float
    set: float
    deciding_set: float


@PerSnapshot
def outlook(
    formats: Records,
    index: int,
    situation: Floats,
    positions: Floats,
    shared: tuple[int, int, int, int, float],
) -> tuple[float, float, float]:
    """The three chances, given the `Rally` that `positions` share. A belief's draw fades away."""
    sport, rally = formats[index], Rally(*shared)
    trials = USUAL_SHARE_OF_SETS * rally.best_of
    trials *= max(_TRIALS_PER_TARGET * (sport.games - 0.4), 1.0) * max(_TRIALS_PER_TARGET * sport.points, 1.0)
    luck = 4 / trials  # The variance of the gap that one match's points suggest
    variance = luck * (1 + sport.form * sport.form) * (1 + situation[DOUBT])
    sd = math.sqrt(variance - luck)

    wanted = anchor.edge(situation[P_HOME], situation[P_AWAY])
    gap, opening = anchor.bounded(wanted * math.sqrt(variance)), 0.0
    for _ in range(anchor.CORRECTIONS + 1):
        forms = (
            _form(sport, gap + sd * _NODES[0]),
            _form(sport, gap + sd * _NODES[1]),
            _form(sport, gap + sd * _NODES[2]),
        )
        opening = 0.0
        for node in range(len(_NODES)):
            opening += _WEIGHTS[node] * _match(forms[node], rally.best_of, 0, 0)
        gap = anchor.corrected(gap, wanted, opening, 1 - opening)

    wins = total = 0.0
    for node in range(len(_NODES)):
        for row in range(len(positions)):
            weight = _WEIGHTS[node] * _likelihood(forms[node], positions[row])
            wins += weight * _from_position(sport, forms[node], rally, positions[row])
            total += weight
    now = min(max(wins / total, 0.0), 1.0)
    home = situation[P_HOME] * (now + TINY) / (opening + TINY)
    away = situation[P_AWAY] * (1 - now + TINY) / (max(1 - opening, 0.0) + TINY)
    draw = situation[P_DRAW] * rally.left
    return anchor.published((1 - draw) * home / (home + away), draw, (1 - draw) * away / (home + away))


@helper
def _form(sport: Record, gap: float) -> Form:
    """`gap` is added to the home side's log odds on every point."""
    advantage = math.log(sport.serve / (1 - sport.serve))
    serving, receiving = sigmoid(gap + advantage), sigmoid(gap - advantage)
    holds, breaks = _game(sport, serving, 0, 0), _game(sport, receiving, 0, 0)
    tiebreak = _two_clear(holds, breaks)
    if sport.tiebreak:
        tiebreak = _tiebreak(sport.tiebreak, serving, receiving, 0, 0)
    usual = deciding = _set(sport.games, holds, breaks, tiebreak, (0, 0))
    if sport.deciding_games != sport.games:
        deciding = _set(sport.deciding_games, holds, breaks, tiebreak, (0, 0))
    return Form(serving, receiving, holds, breaks, tiebreak, usual, deciding)


@inlined
def _likelihood(form: Form, position: Floats) -> float:
    """The position's weight, which is for even sides, moved to these."""
    game = form.game_serving + form.game_receiving  # Twice the chance, as is the set's below
    weight = power(2 * form.set, int(position[HOME_SETS])) * power(2 - 2 * form.set, int(position[AWAY_SETS]))
    weight *= power(game, int(position[HOME_GAMES])) * power(2 - game, int(position[AWAY_GAMES]))
    return float(position[WEIGHT] * (abs(weight) + TINY))


@helper
def _from_position(sport: Record, form: Form, rally: Rally, position: Floats) -> float:
    home_sets, away_sets = int(position[HOME_SETS]), int(position[AWAY_SETS])
    if 2 * max(home_sets, away_sets) > rally.best_of:
        return 1.0 if home_sets > away_sets else 0.0
    deciding = home_sets + away_sets == rally.best_of - 1
    games = int(position[HOME_GAMES]), int(position[AWAY_GAMES])
    this_set = 0.0
    for server in (1, -1):
        if rally.server != -server:
            this_set += _this_set(sport, form, rally, games, deciding, server > 0) / (2 - abs(rally.server))
    won = _match(form, rally.best_of, home_sets + 1, away_sets)
    return this_set * won + (1 - this_set) * _match(form, rally.best_of, home_sets, away_sets + 1)


@inlined
def _this_set(
    sport: Record, form: Form, rally: Rally, games: tuple[int, int], deciding: bool, serving: bool
) -> float:
    target = sport.deciding_games if deciding else sport.games
    point, other_point = form.point_serving, form.point_receiving
    game, next_game = form.game_serving, form.game_receiving
    if not serving:
        point, other_point, game, next_game = other_point, point, next_game, game
    home, away = games
    home_points, away_points = rally.home_points, rally.away_points
    if sport.tiebreak and min(home, away) == target and abs(home - away) == 1:
        return 1.0 if home > away else 0.0
    if sport.tiebreak and home == away == target:
        # A deciding tie-break that goes on after it should have ended is one of those played to ten.
        goes_on = max(home_points, away_points) >= sport.tiebreak and abs(home_points - away_points) >= 2
        points = max(_LONG_TIEBREAK, sport.tiebreak) if deciding and goes_on else sport.tiebreak
        return _tiebreak(points, point, other_point, home_points, away_points)
    if home_points + away_points == 0 or (max(games) >= target and abs(home - away) >= 2):
        return _set(target, game, next_game, form.tiebreak, games)
    this_game = _game(sport, point, home_points, away_points)
    won = _set(target, next_game, game, form.tiebreak, (home + 1, away))
    return this_game * won + (1 - this_game) * _set(target, next_game, game, form.tiebreak, (home, away + 1))


@helper
def _match(form: Form, best_of: int, home: int, away: int) -> float:
    """From the start of a set."""
    if 2 * max(home, away) > best_of:
        return 1.0 if home > away else 0.0
    ahead, level, _ = binomial_split(best_of // 2 - home, best_of - 1 - home - away, form.set, 0, 0.5)
    return ahead + level * form.deciding_set


@helper
def _set(target: int, game: float, next_game: float, tiebreak: float, score: tuple[int, int]) -> float:
    if target == 1:
        return game if score[0] == score[1] else 1.0 if score[0] > score[1] else 0.0
    left = 2 * (target - 1) - score[0] - score[1]
    return _race(target, score, (game, next_game), (left + 1) // 2, tiebreak)


@helper
def _game(sport: Record, point: float, home: int, away: int) -> float:
    if sport.points == 0:
        return point
    return _race(sport.points, (home, away), (point, point), 0, _two_clear(point, point))


@helper
def _tiebreak(target: int, point: float, other_point: float, home: int, away: int) -> float:
    """`point` is on the serve of whoever serves now. Serve changes after the first point, then every two."""
    own = 0
    for number in range(home + away, 2 * (target - 1)):
        own += (number + 1) // 2 % 2 == (home + away + 1) // 2 % 2
    return _race(target, (home, away), (point, other_point), own, _two_clear(point, other_point))


@helper
def _race(target: int, score: tuple[int, int], chances: tuple[float, float], own: int, tied: float) -> float:
    """First to `target` by two clear, and worth `tied` once both have reached it.

    The next trial has the first of `chances`, as have `own` of those before both could be one short.
    """
    (home, away), (chance, other_chance) = score, chances
    if max(home, away) >= target and abs(home - away) >= 2:
        return 1.0 if home > away else 0.0
    if max(home, away) >= target:
        return tied if home == away else chance + (1 - chance) * tied if home > away else chance * tied
    left = 2 * (target - 1) - home - away
    ahead, level, _ = binomial_split(target - 1 - home, own, chance, left - own, other_chance)
    both, neither = chance * other_chance, (1 - chance) * (1 - other_chance)
    return ahead + level * (both + (1 - both - neither) * tied)


@inlined
def _two_clear(chance: float, other_chance: float) -> float:
    both = chance * other_chance + TINY
    return both / (both + (1 - chance) * (1 - other_chance) + TINY)
