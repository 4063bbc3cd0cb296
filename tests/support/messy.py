"""A seeded, simulated football feed that misbehaves as real ones do, beside the truth that it ends with."""

import random
import re
from dataclasses import dataclass, field

from tests.support.driver import DAY, START, standing_alerts


@dataclass
class MessyFeed:
    events: list = field(default_factory=list)
    results: dict = field(default_factory=dict)
    """The final snapshot of each match that counts."""

    @property
    def clean(self):
        return sorted(self.results.values(), key=lambda event: (event["time"], event["match_id"]))


def messy_feed(seed, *, league="x", teams=6, rounds=25):
    rng = random.Random(seed)
    strengths = {f"T{number}": rng.gauss(0, 0.6) for number in range(teams)}
    feed, timed = MessyFeed(), []
    for day in range(rounds):
        order = rng.sample(sorted(strengths), teams)
        for home, away in zip(order[::2], order[1::2], strict=True):
            base = {"league": league, "match_id": f"{day}-{home}", "time": START + 7 * day * DAY}
            base |= {"home": home, "away": away}
            story = list(_story(rng, strengths[home] - strengths[away]))
            for revision, (at, state) in enumerate(story):
                event = base | state | {"revision": revision}
                for _ in range(rng.choice((1, 1, 1, 2))):
                    timed.append((day + at + (rng.expovariate(2) if rng.random() < 0.1 else 0), event))
            if event["status"] == "finished":
                feed.results[event["match_id"]] = event
    feed.events = [event for _, event in sorted(timed, key=lambda pair: pair[0])]
    return feed


def _story(rng, gap):
    """One match's snapshots, each with when it is sent, in rounds from kick-off."""
    yield -1.5, {"status": "scheduled"}
    score, ending = {"home_score": 0, "away_score": 0}, rng.random()
    for minute in range(0, 90, 10):
        clock = {"status": "live", "period": 1 + (minute >= 45), "clock": 60 * (minute % 45)}
        side = "home_score" if rng.random() < 1 / (1 + 2.7 ** (-2 * gap)) else "away_score"
        if minute and rng.random() < 0.4:
            score[side] += 1
            if rng.random() < 0.2:  # Disallowed
                yield minute / 200, clock | score
                score[side] -= 1
        yield minute / 200, clock | score
        if ending < 0.08 and minute == 60:
            yield 0.4, {"status": "abandoned"} | score
            return
    yield 0.5, {"status": "finished"} | score
    if ending > 0.92:
        yield rng.uniform(1, 4), {"status": "void"}
    elif ending > 0.8:
        corrected = {"home_score": score["away_score"], "away_score": score["home_score"]}
        yield rng.uniform(1, 4), {"status": "finished"} | corrected


def assert_no_withdrawn_alert_stands(feed, outputs):
    """Judges each standing alert from the feed's truth and the alert's own words."""
    for alert in standing_alerts(outputs):
        assert alert["match_id"] in feed.results, alert
        result = feed.results[alert["match_id"]]
        lead = result["home_score"] - result["away_score"]
        winner = result["home"] if lead > 0 else result["away"] if lead < 0 else None
        if alert["rule"] in ("upset", "upset_brewing", "favourite_change"):
            assert re.search(r"T\d+", alert["message"])[0] == winner, alert
        elif alert["rule"] == "swing":
            home, away = map(int, re.search(r"(\d+)–(\d+)", alert["message"]).groups())
            assert home <= result["home_score"] and away <= result["away_score"], alert
