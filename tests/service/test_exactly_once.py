"""Real workers, real Kafka and real Redis: what is published never depends on what went wrong."""

import json
from collections import defaultdict

import pytest
from confluent_kafka.admin import AdminClient

from deploy.servers import wait_until
from stream.models import config as configs
from stream.service.reader import StateReader
from tests.support.driver import Driver, final_ratings, standing_alerts
from tests.support.feeds import LEAGUES, endless_leagues, messy_leagues
from tests.support.messy import assert_no_withdrawn_alert_stands, messy_feed
from tests.support.service import Feeder, differences


@pytest.fixture
def feeding(service):
    """Afterwards, checks the outputs and Redis against one undisturbed pass over the input."""
    service.send(messy_leagues(rounds=2))
    with Feeder(service, endless_leagues(), rate=500):
        yield
    service.settle()
    published = service.outputs()
    assert not differences(published, service.replayed())
    assert {kind for kind, _ in published} == {"forecasts", "ratings", "alerts", "rejected"}
    service.checkpointed()
    ratings = {
        key: rating["rating"] for key, rating in service.latest("ratings").items() if rating["matches"]
    }
    views = [service.ask_redis(lambda reader, league=league: reader.view(league)) for league in LEAGUES]
    assert {(row.league, row.team): row.rating for view in views for row in view.table()} == ratings


def by_league(lines):
    """Without offsets, which count from the start of a file in one case and of a partition in the other."""
    found = defaultdict(list)
    for line in lines:
        record = json.loads(line)
        # A record too broken to name its league is still in order with those of its key.
        found[record["league"] or record["key"], record["type"]].append(record | {"offset": None})
    return found


def assert_publish_matches_replay(service, *files):
    worker = service.start_worker()
    for file in files:
        service.run("publish", file)
    expected = [line for file in files for line in service.run("replay", file).splitlines()]
    service.settle()
    worker.stop()
    found = by_league(value for values in service.outputs().values() for value in values)
    assert found
    assert not differences(found, by_league(expected))


def test_real_matches_give_what_replay_prints(service, shared_data):
    assert_publish_matches_replay(service, shared_data / "nba.csv.gz", shared_data / "clubs.csv.gz")


def test_an_untidy_feed_gives_what_replay_prints(service, tmp_path):
    lines = [json.dumps(event) for event in messy_leagues()]
    lines[50:50] = ["not json", '{"league": "north", "home": "A"}']
    (tmp_path / "feed.jsonl").write_text("\n".join(lines))
    assert_publish_matches_replay(service, tmp_path / "feed.jsonl")


def test_an_untidy_feed_ends_with_the_clean_ratings_and_no_withdrawn_alert(service):
    feed, clean = messy_feed(5), Driver("football")
    service.send(feed.events)
    service.start_worker("--preset", "football")
    service.settle()
    outputs = [json.loads(value) for values in service.outputs().values() for value in values]
    assert final_ratings(outputs) == final_ratings(clean.send(*feed.clean))
    assert standing_alerts(outputs)
    assert_no_withdrawn_alert_stands(feed, outputs)


def test_kill_9(service, feeding):
    for _ in range(2):
        worker = service.start_worker()
        service.advance()
        service.advance()
        worker.crash()
    service.start_worker().wait_for("serving", service.partitions)


def test_a_second_worker_joins_and_leaves(service, feeding):
    first = service.start_worker()
    service.advance()
    second = service.start_worker()
    second.wait_for("serving")
    service.advance()
    second.stop()
    service.advance()
    assert "no usable checkpoint" not in first.log + second.log


def test_a_worker_frozen_past_its_session_and_resumed(service, feeding):
    frozen = service.start_worker()
    service.advance()
    frozen.freeze()
    other = service.start_worker()
    other.wait_for("serving", service.partitions)
    service.advance()
    frozen.thaw()
    frozen.wait_for("joined the group", 2)
    service.advance()
    other.stop()


def test_redis_is_flushed_and_then_down(service, private_redis, feeding):
    worker = service.start_worker()
    service.advance()
    private_redis.client().flushall()
    wait_until(lambda: len(private_redis.client().keys("*:meta")) == service.partitions, "new checkpoints")
    private_redis.kill()
    worker.wait_for("going on without checkpoints")
    service.advance()
    private_redis.start()


def test_redis_and_the_groups_offsets_are_lost_together(service, private_redis, feeding):
    worker = service.start_worker()
    service.advance()
    worker.stop()
    private_redis.client().flushall()
    admin = AdminClient({"bootstrap.servers": service.kafka})
    admin.delete_consumer_groups([service.topics.group])[service.topics.group].result()
    service.start_worker().wait_for("rating it again from the log")


def test_an_idle_worker_heals_redis(service, private_redis):
    service.send(messy_leagues(rounds=2))
    service.start_worker("--preset", "elo")
    service.checkpointed()
    redis = private_redis.client()
    [key] = redis.keys('*"north","team","T0"*')
    state = redis.get(key)
    assert json.loads(state)["rating"] == service.latest("ratings")["north", "T0"]["rating"]
    for damage in (lambda: redis.delete(key), lambda: redis.set(key, "junk"), redis.flushall):
        damage()
        wait_until(lambda: redis.get(key) == state, "the team's key")
    service.checkpointed()
    assert service.ask_redis(StateReader.config) == configs.load("elo")
