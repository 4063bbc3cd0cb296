"""Drives the state machine with plain dictionaries, through real serialisation."""

import json

from stream.events.inputs import LogRecord
from stream.events.outputs import encode
from stream.league.processor import Processor
from stream.models import config

NOW = 1_800_000_000  # January 2027
DAY = 86_400
START = 1_700_006_400  # A midnight in November 2023


def match(match_id, day, home="A", away="B", score=None, **fields):
    event = {"league": "x", "match_id": match_id, "time": START + day * DAY, "home": home, "away": away}
    if score is not None:
        event["home_score"], event["away_score"] = score
    return event | fields


class Driver:
    def __init__(self, preset="generic", now=NOW, **settings):
        self.config = config.from_dict({"preset": preset, **settings} if preset else settings)
        self.processor = Processor(self.config)
        self.now = now
        self.offset = 0
        self.outputs = []

    def send(self, *events):
        """The outputs of `events`, as a consumer would read them."""
        values = [event if isinstance(event, bytes) else json.dumps(event).encode() for event in events]
        records = [LogRecord(self.offset + n, self.now * 1000, None, value) for n, value in enumerate(values)]
        self.offset += len(records)
        outputs = [json.loads(encode(output)) for output in self.processor.process(records)]
        self.outputs += outputs
        return outputs

    @property
    def ratings(self):
        return final_ratings(self.outputs)

    @property
    def alerts(self):
        return standing_alerts(self.outputs)


def of_type(kind, outputs):
    return [output for output in outputs if output["type"] == kind]


def final_ratings(outputs):
    """The table that a consumer of the compacted topic ends with."""
    latest = {(r["league"], r["team"]): r for r in of_type("rating", outputs)}
    return {key: (r["rating"], r["sd"], r["matches"], r["time"]) for key, r in latest.items() if r["matches"]}


def standing_alerts(outputs):
    """The alerts still raised. Checks on the way that each id alternates between its two states."""
    standing = {}
    for alert in of_type("alert", outputs):
        assert (alert["alert_id"] in standing) == (alert["state"] == "retracted"), alert
        if standing.pop(alert["alert_id"], None) is None:
            standing[alert["alert_id"]] = alert
    return list(standing.values())


def chances(forecast):
    return forecast["p_home"], forecast["p_draw"], forecast["p_away"]
