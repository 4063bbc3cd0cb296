"""The demo's running account in the terminal, told from the output records."""

from collections.abc import Iterator

from stream.events.inputs import Side, members
from stream.events.outputs import Alert, Forecast, Output, Rejected


class Account:
    def __init__(self) -> None:
        self._matches: dict[tuple[str, str], Forecast] = {}

    def lines(self, output: Output) -> Iterator[str]:
        if isinstance(output, Forecast):
            key = (output.league, output.match_id)
            before = self._matches.get(key)
            if before or output.status in ("scheduled", "live"):  # History goes untold
                self._matches[key] = output
            if before:
                yield from (_line(output.time, *news) for news in _news(before, output))
        elif isinstance(output, Alert):
            yield _line(output.time, "ALERT" if output.state == "raised" else "RETRACTED", output.message)
        elif isinstance(output, Rejected):
            yield _line("", "REJECTED", f"event {output.offset + 1}: {output.reason}")


def _news(before: Forecast, now: Forecast) -> Iterator[tuple[str, str]]:
    middle = "v" if now.home_score is None else f"{now.home_score:g}-{now.away_score:g}"
    match = f"{_name(now.home)} {middle} {_name(now.away)}"
    scored = _total(now) - _total(before)
    if now.status == "live":
        match += f"  (home {now.p_home:.0%}, draw {now.p_draw:.0%}, away {now.p_away:.0%})"
        if scored:
            yield "GOAL" if scored > 0 else "DISALLOWED", match
        if now.home_red + now.away_red > before.home_red + before.away_red:
            yield "RED CARD", match
    elif now.status != before.status:
        yield "RESULT" if now.status == "finished" else now.status.upper(), match
    elif (now.home_score, now.away_score, now.winner) != (
        before.home_score,
        before.away_score,
        before.winner,
    ):
        yield "CORRECTED", match


def _total(forecast: Forecast) -> float:
    return (forecast.home_score or 0) + (forecast.away_score or 0)


def _name(side: Side) -> str:
    return " + ".join(members(side))


def _line(time: str, kind: str, text: str) -> str:
    return f"{time[:10]:10}  {kind:10}  {text}"
