"""The leader of the ratings, against a search of every team after every change."""

from hypothesis import given
from hypothesis import strategies as st

from stream.events.outputs import Rating
from stream.league.table import Table
from stream.models.alert_rules import AlertRules

changes = st.dictionaries(
    st.sampled_from("ABCDE"), st.tuples(st.integers(0, 12), st.integers(1, 4)), max_size=3
)


@given(st.lists(st.tuples(changes, st.booleans()), max_size=40), st.sampled_from([0, 2]))
def test_the_best_settled_team_leads_until_it_is_passed_by_enough(steps, lead):
    rules = AlertRules(settled_after=2, lead=lead)
    table, teams, leader = Table(rules), {}, None
    for changed, restart in steps:
        if restart:
            before, table = table, Table(rules)
            table.restore(before.ratings.values(), before.leader)
        table.update(
            [Rating(1, 0, "x", team, rating, None, n, None) for team, (rating, n) in changed.items()]
        )
        teams |= changed
        settled = {team: rating for team, (rating, matches) in sorted(teams.items()) if matches >= 2}
        best = max(settled, key=settled.get, default=None)
        if leader not in settled or settled[best] > settled[leader] + lead:
            leader = best
        assert table.leader == leader
