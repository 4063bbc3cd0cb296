"""Scores the live model and a shadow on the forecasts that both have published."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from aiokafka import TopicPartition
from msgspec import Struct

from stream.events.inputs import UNRATED_FINISHES
from stream.events.outputs import Forecast
from stream.service import batches
from stream.service.connections import Kafka
from stream.service.provisioning import provision
from stream.service.topics import Topics

_decode = msgspec.json.Decoder(Forecast).decode


class Comparison(Struct):
    league: str | None
    """None for all leagues together."""
    matches: int
    live: float
    shadow: float
    """Mean log loss; lower is better."""
    margin: float | None
    """Half the width of a 95% interval on their difference."""


async def compare(kafka: Kafka, shadow: Topics) -> list[Comparison]:
    theirs, ours = await _losses(kafka, shadow), await _losses(kafka, Topics(shadow.prefix))
    pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for match in ours.keys() & theirs.keys():
        pairs[match[0]].append((ours[match], theirs[match]))
    rows = [_comparison(league, pairs[league]) for league in sorted(pairs)]
    if len(rows) > 1:
        rows.append(_comparison(None, [pair for league in pairs.values() for pair in league]))
    return rows


def _comparison(league: str | None, pairs: Sequence[tuple[float, float]]) -> Comparison:
    live, shadow = map(statistics.fmean, zip(*pairs, strict=True))
    margin = None
    if len(pairs) > 1:
        margin = 1.96 * statistics.stdev(one - other for one, other in pairs) / math.sqrt(len(pairs))
    return Comparison(league, len(pairs), live, shadow, margin)


async def _losses(kafka: Kafka, topics: Topics) -> dict[tuple[str, str], float]:
    """The log loss of each result that stands, by league and match."""
    losses: dict[tuple[str, str], float] = {}
    for number in range((await provision(kafka, topics, None))["forecasts"].partitions):
        partition = TopicPartition(topics.forecasts, number)
        async for batch in batches.read(kafka, partition, *await batches.bounds(kafka, partition)):
            for record in batch.records:
                result = _decode(record.value or b"")
                match, before = (result.league, result.match_id), result.prematch
                if before and result.status == "finished" and result.finish not in UNRATED_FINISHES:
                    chance = (
                        before.p_home * result.p_home
                        + before.p_draw * result.p_draw
                        + before.p_away * result.p_away
                    )
                    losses[match] = -math.log(max(chance, 1e-6))
                else:
                    losses.pop(match, None)
    return losses
