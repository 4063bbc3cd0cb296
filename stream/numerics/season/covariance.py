"""How a team's skill at some future times varies together, given its results so far."""

from stream.events.times import YEAR
from stream.numerics import kalman
from stream.numerics.jit import EntryPoint, helper
from stream.numerics.kernels import decay, transition
from stream.numerics.layout import BORN, MATCHES, TEAM, Floats, Record, Records


@EntryPoint
def skill_covariance(
    models: Records, cast: Records, half: Floats, times: Floats, new_season: bool, out: Floats
) -> None:
    """`half` is the team's state, `times` ascend, and `new_season` says that one starts before the first."""
    block, team = models[0].blocks[TEAM], cast[0]
    for index in range(block.component_count):
        team.loading[index] = block.components[index].is_skill
    for earlier in range(len(times)):
        kalman.advance(block, half, 0, team, times[earlier], new_season)
        team.born = half[BORN] if half[MATCHES] else times[0]
        # This leaves in the gain the covariance of each state variable with the skill at that time.
        kalman.project(block, team, times[earlier], kalman.Moments(0.0, 0.0, 0.0, 0.0, 0.0))
        for later in range(earlier, len(times)):
            out[earlier, later] = out[later, earlier] = _carried(block, team, times[earlier], times[later])


@helper
def _carried(block: Record, team: Record, earlier: float, later: float) -> float:
    total = 0.0
    for index in range(block.component_count):
        component = block.components[index]
        if component.is_skill and component.order == 1:
            total += decay(component, earlier, later, False) * team.gap_gain[component.offset]
        elif component.is_skill:
            transition(component, (later - earlier) / YEAR, team.transition)
            for variable in range(component.order):
                total += team.transition[0, variable] * team.gap_gain[component.offset + variable]
    return total
