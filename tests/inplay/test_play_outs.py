"""The closed forms against matches played out at random, one possession, minute or point at a time."""

import functools
import itertools

import numpy as np
import pytest
from scipy import optimize, stats

from stream.numerics.inplay import races
from tests.support.driver import chances
from tests.support.live import League

RUNS = 20_000


@pytest.mark.parametrize("lead", [-7, -1, 0, 2, 30])
@pytest.mark.parametrize("rates", [(1.6, 1.1), (0.01, 4), (60, 45), (300, 310)])
def test_poisson_split_is_skellam(lead, rates):
    margin = stats.skellam(*rates)
    expected = margin.sf(-lead), margin.pmf(-lead), margin.cdf(-lead - 1)
    assert races.poisson_split(lead, *rates) == pytest.approx(expected, abs=1e-9 if rates[0] < 100 else 1e-3)


@pytest.mark.parametrize("trials", [(0, 0), (5, 0), (0, 4), (3, 6), (50, 50)])
def test_binomial_split_is_a_convolution(trials):
    wins = np.convolve(
        *(stats.binom.pmf(range(n + 1), n, p) for n, p in zip(trials, (0.8, 0.3), strict=True))
    )
    for par in range(-2, len(wins) + 2):
        expected = [wins[np.sign(np.arange(len(wins)) - par) == sign].sum() for sign in (1, 0, -1)]
        assert races.binomial_split(par, trials[0], 0.8, trials[1], 0.3) == pytest.approx(expected, abs=1e-9)


def basketball(edge, lead, seconds):
    """The home side's share of wins. Possessions alternate, and last 15 s; ties get five minutes more."""
    random = np.random.default_rng(0)

    def margins(seconds, runs):
        possessions = round(seconds / 15)
        home_has = possessions // 2 + (possessions % 2) * random.integers(2, size=runs)
        total = 0
        for side, count in ((1, home_has), (-1, possessions - home_has)):
            worth = np.array([0.0, 0.09, 0.36, 0.095]) * (1 + side * edge)
            worth[0] = 1 - worth.sum()
            total += side * (random.multinomial(count, worth) @ np.arange(4))
        return total

    margin = lead + margins(seconds, RUNS)
    while (level := margin == 0).any():
        margin[level] = margins(300, level.sum())
    return np.mean(margin > 0)


def test_basketball_agrees_with_possessions_played_out():
    league = League("basketball", "basketball")
    opening = league.forecast(away_rating=1560)["p_home"]
    edge = optimize.brentq(lambda edge: basketball(edge, 0, 2880) - opening, -0.2, 0.2, xtol=1e-3)
    errors = []
    for (period, clock), lead in itertools.product(
        [(1, 360), (2, 720), (3, 360), (4, 0), (4, 420), (4, 600), (5, 120)], [-12, -5, -1, 0, 3, 9]
    ):
        left = 300 - clock if period == 5 else 720 * (5 - period) - clock
        forecast = league.live(period, clock, (60 + lead, 60), away_rating=1560)
        errors.append(abs(forecast["p_home"] - basketball(edge, lead, left)))
    print(f"basketball: mean error {np.mean(errors):.4f}, largest {max(errors):.4f}")
    assert np.mean(errors) < 0.015 and max(errors) < 0.05


def tennis(gaps, best_of, sets=(0, 0), games=(0, 0), points=(0, 0), server=0):
    """Plays a match for each gap. Returns who won, and the sets and games at the start of every game."""
    random, count = np.random.default_rng(1), len(gaps)
    sets, games, points = (np.tile(score, (count, 1)) for score in (sets, games, points))
    server, winner, seen = np.full(count, server), np.full(count, -1), []
    first_in_tiebreak = (server + (points.sum(axis=1) + 1) // 2) % 2
    while (playing := winner < 0).any():
        seen.append(np.where(playing & ~points.any(axis=1), np.c_[sets, games] @ [1000, 100, 10, 1], -1))
        log_odds = gaps + np.where(server == 0, 1, -1) * np.log(0.62 / 0.38)
        won = (random.random(count) > 1 / (1 + np.exp(-log_odds))).astype(int)
        rows, tiebreak = np.arange(count), (games == 6).all(axis=1)
        points[rows, won] += 1
        game = (points[rows, won] >= np.where(tiebreak, 7, 4)) & (
            points[rows, won] >= points[rows, 1 - won] + 2
        )
        server = np.where(game | (tiebreak & (points.sum(axis=1) % 2 == 1)), 1 - server, server)
        server = np.where(game & tiebreak, 1 - first_in_tiebreak, server)
        first_in_tiebreak = np.where(game, server, first_in_tiebreak)
        games[rows, won] += game
        points[game] = 0
        ended = game & (tiebreak | ((games[rows, won] >= 6) & (games[rows, won] >= games[rows, 1 - won] + 2)))
        sets[rows, won] += ended
        games[ended] = 0
        winner = np.where(playing & (2 * sets[rows, won] > best_of), won, winner)
    return winner == 0, np.array(seen)


@functools.cache
def from_the_start(gap):
    return tennis(np.full(RUNS, gap), 3)[0].mean()


def snapshot(sets, games, **fields):
    return {
        "home_sets": sets[0],
        "away_sets": sets[1],
        "home_games": games[0],
        "away_games": games[1],
        **fields,
    }


@pytest.mark.parametrize(
    ("sets", "games", "points", "calls", "server"),
    [
        ((0, 1), (2, 0), (0, 0), (0, 0), 1),
        ((1, 1), (4, 5), (1, 3), (15, 40), 0),
        ((0, 0), (5, 6), (4, 3), ("AD", 40), 0),
        ((0, 1), (6, 6), (2, 3), (2, 3), 0),
        ((1, 1), (6, 6), (8, 7), (8, 7), 1),
    ],
)
def test_tennis_agrees_with_points_played_out(sets, games, points, calls, server):
    league = League("elo", k=0, home_advantage=0, draw_margin=0, sport={"like": "tennis", "form": 0})
    gap = 0.1
    opening = from_the_start(gap)
    rating = 1500 + 400 * np.log10(opening / (1 - opening))
    fields = snapshot(sets, games, home_points=calls[0], away_points=calls[1], server="AF"[server])
    played = tennis(np.full(RUNS, gap), 3, sets, games, points, server)[0].mean()
    assert league.live(home_rating=rating, **fields)["p_home"] == pytest.approx(played, abs=0.012)


@pytest.mark.parametrize("best_of", [3, 5])
def test_the_tennis_preset_agrees_with_matches_in_which_form_varies(best_of):
    """Of the simulated matches that pass through a score, as many are won as the forecast there says."""
    league = League("tennis", "tennis")
    won, seen = tennis(np.random.default_rng(2).normal(0.08, 0.15 if best_of == 3 else 0.115, RUNS), best_of)
    rating = optimize.brentq(
        lambda rating: league.forecast(home_rating=rating, best_of=best_of)["p_home"] - won.mean(), 0, 3000
    )
    errors = []
    for sets, games in itertools.product([(0, 0), (1, 0), (0, 1), (1, 1)], [(0, 0), (2, 1), (1, 3), (4, 4)]):
        through = (seen == np.dot([*sets, *games], [1000, 100, 10, 1])).any(axis=0)
        # In the simulation the home side serves first.
        server = {} if sum(sets) else {"server": "AF"[sum(games) % 2]}
        forecast = league.live(home_rating=rating, best_of=best_of, **snapshot(sets, games, **server))
        errors.append(abs(forecast["p_home"] - won[through].mean()))
    print(f"tennis, best of {best_of}: mean error {np.mean(errors):.4f}, largest {max(errors):.4f}")
    assert np.mean(errors) < 0.015 and max(errors) < 0.045


def test_a_shoot_out_agrees_with_every_way_it_can_go():
    league = League("football")
    for scored, taken in [
        ((0, 0), (1, 0)),
        ((2, 1), (2, 2)),
        ((3, 4), (5, 4)),
        ((4, 3), (5, 4)),
        ((7, 6), (7, 6)),
    ]:
        rounds, expected = max(5, *taken), 0
        for kicks in itertools.product((0, 1), repeat=2 * rounds - sum(taken)):
            lead = scored[0] - scored[1] + sum(kicks[: rounds - taken[0]]) - sum(kicks[rounds - taken[0] :])
            expected += np.prod([0.75 if kick else 0.25 for kick in kicks]) * (np.sign(lead) + 1) / 2
        fields = dict(
            zip(("home_shootout", "away_shootout", "home_kicks", "away_kicks"), scored + taken, strict=True)
        )
        assert chances(league.live(5, None, (1, 1), **fields)) == pytest.approx(
            (expected, 0, 1 - expected), abs=2e-6
        )
