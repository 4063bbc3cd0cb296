"""Whole columns of matches make the tape that one match at a time makes."""

import math

import numpy as np
import pytest

from stream.events.errors import BadEvent
from stream.league.engine import Engine
from stream.league.roster import Roster
from stream.models import columns, tape
from tests.support.driver import match
from tests.support.models import EVERY_OPTION, MODELS, columns_of, decoded, spec_of, varied_events


@pytest.mark.parametrize("players", [False, True])
@pytest.mark.parametrize("leagues", [("x",), ("x", "y")])
@pytest.mark.parametrize("model", [EVERY_OPTION, MODELS["elo"]])
def test_a_frame_gives_the_row_encoders_tape(model, leagues, players):
    spec, events = spec_of(model), varied_events(200, leagues=leagues, players=players)
    engine = Engine(spec)
    rosters = {league: Roster(league, engine) for league in leagues}
    rows = [np.frombuffer(rosters[one.league].row(one, one.rated)) for one in decoded(events, spec.fields)]

    matches = columns_of(events, spec)
    slots = tape.found_slots(engine.models, matches, lambda league, *block: rosters[league].find(*block))
    np.testing.assert_array_equal(tape.write(spec, matches, slots), np.concatenate(rows))
    np.testing.assert_array_equal(np.diff(tape.row_starts(spec, matches)), list(map(len, rows)))
    in_pieces = [piece.copy() for _, piece in tape.pieces(spec, matches, slots, 7)]
    np.testing.assert_array_equal(np.concatenate(in_pieces), np.concatenate(rows))


def test_arrays_are_rated_like_a_frame():
    chance, spec = np.random.default_rng(0), spec_of(EVERY_OPTION)
    home = chance.integers(0, 9, 5000)
    away, scores = (home + chance.integers(1, 9, 5000)) % 9, chance.poisson(1.5, (2, 5000))
    days, neutral = np.sort(chance.integers(0, 900, 5000)), chance.random(5000) < 0.2
    events = [
        match(f"{number:04}", *row[:3], row[3:5], neutral=bool(row[5]))
        for number, row in enumerate(np.c_[days, home, away, scores.T, neutral].tolist())
    ]
    times, outcomes = [event["time"] for event in events], np.sign(scores[0] - scores[1])
    arrays = columns.from_arrays(times, home, away, outcomes, scores=tuple(scores), neutral=neutral)
    for one, other in zip(tape.run(spec, arrays), tape.run(spec, columns_of(events, spec)), strict=True):
        np.testing.assert_array_equal(one, other)


def test_no_matches():
    rated = tape.run(spec_of(EVERY_OPTION), columns.from_arrays([], [], [], []))
    assert (rated.beliefs.shape, rated.standings.shape) == ((0, 3), (0, 4))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"time": [2, 1]}, "in order"),
        ({"time": [1, math.nan]}, "in order"),
        ({"time": [1.7e12, 1.8e12]}, "epoch seconds"),
        ({"home": [0]}, "one length"),
        ({"home": ["a", "b"]}, "whole numbers"),
        ({"home": [-1, 0]}, "from 0"),
        ({"away": [0, 2]}, "itself"),
        ({"outcome": [1, 0.5]}, "1 .home., 0 .draw., -1 .away."),
        ({"scores": ([1, -1], [0, 0])}, "scores must be"),
    ],
)
def test_bad_arrays_are_refused(change, problem):
    with pytest.raises(BadEvent, match=problem):
        columns.from_arrays(**{"time": [1, 2], "home": [0, 1], "away": [1, 2], "outcome": [1, -1]} | change)
