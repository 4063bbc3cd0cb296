from collections import defaultdict
from itertools import pairwise
from random import Random

from msgspec.structs import replace

from stream.analysis import simulated
from stream.league.processor import Processor
from stream.models import config
from stream.web import board as boards
from stream.web.model import ReadModel
from tests.support.web import live, match, result


def outputs_of(events):
    return Processor(config.load("football")).process(simulated.records(events))


def board_of(outputs):
    model = ReadModel()
    model.apply(outputs, 1.0)
    [board] = model.boards.values()
    return board


def test_any_interleaving_of_the_topics_gives_the_same_board():
    outputs = outputs_of(simulated.season(teams=6, earlier_seasons=1).events[:2000])
    topics = defaultdict(list)
    for output in reversed(outputs):
        topics[type(output)].append(output)
    turns = [type(output) for output in outputs]
    Random(0).shuffle(turns)
    overview = board_of(outputs).overview()
    assert overview.live and overview.upcoming and overview.past and overview.alerts
    assert board_of([topics[turn].pop() for turn in turns]).overview() == overview


def test_a_match_moves_through_the_stages_and_keeps_its_curve():
    events = [match(), live(1), live(20, 1), live(23, 0), result("m", 0, 0)]
    stages = ["upcoming", "live", "live", "live", "past"]
    for count, expected in enumerate(stages, 1):
        board = board_of(outputs_of(events[:count]))
        assert [stage for stage in set(stages) if list(board.matches(stage))] == [expected]
    assert [point.home_score for point in board.match("m").curve] == [0, 1, 0]


def test_a_rescheduled_match_starts_a_new_curve():
    events = [live(10, 1), match(status="abandoned"), match(day=5, status="scheduled"), live(1, day=5)]
    assert [point.clock for point in board_of(outputs_of(events)).match("m").curve] == [60]


def test_a_correction_or_void_leaves_the_ratings_of_a_clean_feed():
    first, second = result("a", 1, 0), result("b", 0, 2, day=2)
    messy = [first, result("b", 5, 0, day=2), second, result("c", 3, 3, day=3, away="Hull")]
    board = board_of(outputs_of([*messy, match("c", day=3, away="Hull", status="void")]))
    clean = board_of(outputs_of([first, second]))
    assert list(board.standings) == list(clean.standings)
    assert board.ratings_of("Leeds") == clean.ratings_of("Leeds")
    before, after = board.ratings_of("Leeds")
    assert board.standings.get("Leeds").change == round(after.rating - before.rating, 2) < 0


def test_memory_is_bounded_however_long_the_feed():
    board = board_of(outputs_of(simulated.results(boards.PAST_MATCHES + 200, teams=4)))
    past = [forecast.match_id for forecast in board.matches("past")]
    assert past == [f"m-{number:09}" for number in range(boards.PAST_MATCHES + 199, 199, -1)]
    assert len(board.ratings_of("team-0")) == boards.RATING_POINTS

    [snapshot] = outputs_of([live(1)])
    for score in range(3 * boards.CURVE_POINTS):
        board.add_forecast(replace(snapshot, home_score=score))
    assert len(board.match("m").curve) <= boards.CURVE_POINTS


def test_a_dense_feed_is_thinned_evenly_and_keeps_its_goals():
    [snapshot] = outputs_of([live(1)])
    seconds = [
        replace(snapshot, clock=second, progress=second / 5400, home_score=int(second >= 1234))
        for second in range(5400)
    ]
    clocks = [point.clock for point in board_of(seconds).match("m").curve]
    assert {0, 1233, 1234, 5399} <= set(clocks)
    assert max(after - before for before, after in pairwise(clocks)) < 30
    assert len(clocks) < 220
