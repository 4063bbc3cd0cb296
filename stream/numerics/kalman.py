"""One block's Kalman filter: load it at a time, see what a match observes of it, update it, store it.

A match observes two sums over its participants: the gap between the sides, and the pace of scoring.
A stored half holds the mean, then the lower triangle of the covariance's excess over the prior's.
"""

from typing import Final, NamedTuple

from stream.events.times import YEAR
from stream.numerics.jit import helper, inlined
from stream.numerics.kernels import decay, prior_covariance, transition
from stream.numerics.layout import BORN, MATCHES, UPDATED, Floats, Record

_LARGEST_STATE: Final = 1e40


class Moments(NamedTuple):
    """The joint Gaussian of gap and pace."""

    gap: float
    pace: float
    gap_variance: float
    pace_variance: float
    covariance: float


class Lesson(NamedTuple):
    """The gradient of a match's log evidence in (gap, pace), and its negated Hessian."""

    gap: float
    pace: float
    gap_information: float
    pace_information: float
    cross_information: float


@inlined
def advance(
    block: Record, states: Floats, half: int, participant: Record, time: float, new_season: bool
) -> None:
    """Loads the half at `half` into `participant` and moves it on to `time`."""
    has_played = states[half + MATCHES] > 0
    participant.born = states[half + BORN] if has_played else time
    earlier = states[half + UPDATED] if has_played else time
    moves = time > earlier or new_season
    later = max(time, earlier)
    mean, excess, fade = participant.state, participant.excess, participant.fade
    for variable in range(block.order):
        fade[variable] = 1.0
    if moves:
        for index in range(block.component_count):
            component = block.components[index]
            fade[component.offset] = decay(component, earlier, later, new_season)
    means = half + block.header
    triangle = means + block.order
    for row in range(block.order):
        mean[row] = states[means + row] * fade[row]
        for column in range(row + 1):
            excess[row, column] = excess[column, row] = states[triangle] * fade[row] * fade[column]
            triangle += 1
    if moves and block.order > block.component_count:
        for index in range(block.component_count):
            component = block.components[index]
            if component.order > 1:
                transition(component, (later - earlier) / YEAR, participant.transition)
                _transform(component, block.order, participant)


@helper
def _transform(component: Record, order: int, participant: Record) -> None:
    matrix, excess = participant.transition, participant.excess
    _multiply(matrix, component.order, participant.state[component.offset :])
    for row in range(order):
        _multiply(matrix, component.order, excess[row, component.offset :])
    for row in range(order):
        for column in range(row):
            excess[row, column], excess[column, row] = excess[column, row], excess[row, column]
    for row in range(order):
        _multiply(matrix, component.order, excess[row, component.offset :])


@helper
def _multiply(matrix: Floats, order: int, vector: Floats) -> None:
    first, second = vector[0], vector[1]
    third = vector[2] if order == 3 else 0.0
    for row in range(order):
        vector[row] = matrix[row, 0] * first + matrix[row, 1] * second
        if order == 3:
            vector[row] += matrix[row, 2] * third


@inlined
def project(block: Record, participant: Record, time: float, total: Moments) -> Moments:
    """Sets the participant's gains, given each component's loading, and adds its share to `total`."""
    gap_gain, pace_gain = participant.gap_gain, participant.pace_gain
    loading, excess = participant.loading, participant.excess
    for variable in range(block.order):
        gap_gain[variable] = pace_gain[variable] = 0.0
    for index in range(block.component_count):
        component = block.components[index]
        if loading[index] != 0:
            gain = pace_gain if component.on_pace else gap_gain
            for variable in range(block.order):
                gain[variable] += loading[index] * excess[component.offset, variable]
            for variable in range(component.order):
                prior = prior_covariance(component, variable, participant.born, time)
                gain[component.offset + variable] += loading[index] * prior
    return add_share(block, participant, total)


@inlined
def add_share(block: Record, participant: Record, total: Moments) -> Moments:
    gap_gain, pace_gain, loading = participant.gap_gain, participant.pace_gain, participant.loading
    gap, pace, gap_variance, pace_variance, covariance = total
    for index in range(block.component_count):
        component = block.components[index]
        value = loading[index] * (component.prior_mean + participant.state[component.offset])
        if component.on_pace:
            pace += value
            pace_variance += loading[index] * pace_gain[component.offset]
        else:
            gap += value
            gap_variance += loading[index] * gap_gain[component.offset]
            covariance += loading[index] * pace_gain[component.offset]
    return Moments(gap, pace, max(gap_variance, 0.0), max(pace_variance, 0.0), covariance)


@inlined
def store(block: Record, participant: Record, lesson: Lesson, states: Floats) -> None:
    """Writes the participant's updated state as its block's current half."""
    gap_gain, pace_gain = participant.gap_gain, participant.pace_gain
    means = participant.slot + block.header
    triangle = means + block.order
    for row in range(block.order):
        states[means + row] = (
            participant.state[row] + gap_gain[row] * lesson.gap + pace_gain[row] * lesson.pace
        )
        on_gap = gap_gain[row] * lesson.gap_information + pace_gain[row] * lesson.cross_information
        on_pace = gap_gain[row] * lesson.cross_information + pace_gain[row] * lesson.pace_information
        for column in range(row + 1):
            shrink = on_gap * gap_gain[column] + on_pace * pace_gain[column]
            states[triangle] = participant.excess[row, column] - shrink
            triangle += 1
    size = 0.0
    for index in range(means, triangle):
        size += abs(states[index])
    # Only absurd parameters or input overwhelm the arithmetic. The block then starts again from its prior.
    if not size < _LARGEST_STATE:
        for index in range(means, triangle):
            states[index] = 0.0


@inlined
def marginal(prior: Moments, lesson: Lesson, gap: float, pace: float) -> tuple[float, float, float, float]:
    """The mean and variance of a mix of gap and pace after `lesson`, and the direction for `absorb`."""
    with_gap = prior.gap_variance * gap + prior.covariance * pace
    with_pace = prior.covariance * gap + prior.pace_variance * pace
    along_gap = gap - lesson.gap_information * with_gap - lesson.cross_information * with_pace
    along_pace = pace - lesson.cross_information * with_gap - lesson.pace_information * with_pace
    mean = gap * prior.gap + pace * prior.pace + with_gap * lesson.gap + with_pace * lesson.pace
    return mean, max(with_gap * along_gap + with_pace * along_pace, 0.0), along_gap, along_pace


@inlined
def absorb(lesson: Lesson, along_gap: float, along_pace: float, slope: float, curvature: float) -> Lesson:
    """Adds one scalar observation, so that all of a match's observations make a single update."""
    return Lesson(
        lesson.gap + along_gap * slope,
        lesson.pace + along_pace * slope,
        lesson.gap_information - curvature * along_gap * along_gap,
        lesson.pace_information - curvature * along_pace * along_pace,
        lesson.cross_information - curvature * along_gap * along_pace,
    )
