"""Faust as it is usually written: one event at a time, with each team read from and written to Redis."""

import json
import os

import faust
from redis.asyncio import Redis

from benchmarks.peers.plain_elo import DIRECTORY, KAFKA, MATCHES, NEWCOMER, PREFIX, decode, rate

app = faust.App(
    PREFIX, broker=f"kafka://{KAFKA}", datadir=DIRECTORY, web_enabled=False, topic_disable_leader=True
)
redis = Redis.from_url(os.environ["SKILLSTREAM_REDIS"])


@app.agent(app.topic(MATCHES, key_type=bytes, value_type=bytes, value_serializer="raw"))
async def elo(stream: faust.Stream) -> None:
    async for record in stream.events():
        event = decode(record.value)
        keys = {team: f"{PREFIX}:{event.league}:{team}" for team in (event.home, event.away)}
        stored = await redis.mget(keys.values())
        teams = {team: json.loads(raw) if raw else NEWCOMER for team, raw in zip(keys, stored, strict=True)}
        messages = rate(event, record.message.offset, teams.get, teams.__setitem__)
        if event.status == "finished":
            await redis.mset({keys[team]: json.dumps(state) for team, state in teams.items()})
        for topic, key, value in messages:
            await app.producer.send(topic, key, value, None, None, None)


if __name__ == "__main__":
    faust.Worker(app, loglevel="warning", quiet=True).execute_from_commandline()
