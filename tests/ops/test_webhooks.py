"""Alerts from a real worker to local HTTP endpoints."""

import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import aiohttp
import pytest
import standardwebhooks
from confluent_kafka import Producer

from deploy.servers import free_port, wait_until
from stream.analysis import simulated
from stream.events.errors import ConfigError
from stream.events.outputs import Alert, encode
from stream.models.webhooks import Webhook
from stream.service.webhooks.endpoint import Endpoint, retry_after
from tests.support.service import Service

SECRET = "whsec_c2lnbmluZy1rZXktZm9yLXRoZS10ZXN0cw=="


class Post(NamedTuple):
    at: float
    headers: dict
    body: bytes


class Receiver(ThreadingHTTPServer):
    """Gives the answers in `script`, then `answer`; None never answers."""

    def __init__(self, *script, answer=(200, {})):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/path-token"
        self.script, self.answer, self.posts = list(script), answer, []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def distinct(self):
        return list(dict.fromkeys(post.body for post in self.posts))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self.server.script.pop(0) if self.server.script else self.server.answer
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append(Post(time.monotonic(), dict(self.headers), body))
        if answer is None:
            self.server.closed.wait()
            return
        self.send_response(answer[0])
        for name, value in answer[1].items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def alert(message="Upset", league="epl", rule="upset", state="raised"):
    return Alert(1, 7, league, "m-1", "2025-01-01T00:00:00Z", "id", rule, state, message)


@pytest.fixture(autouse=True)
def signing_key(variables):
    variables("WEBHOOK", SECRET=SECRET)


async def attempts(url, times=1, sent=None, **settings):
    endpoint, sent = Endpoint(Webhook("test", url, **settings)), sent or alert()
    async with aiohttp.ClientSession() as session:
        return [await endpoint.post(session, sent, encode(sent)) for _ in range(times)]


async def test_slack_text_cannot_mention_link_or_format():
    with Receiver() as slack:
        await attempts(slack.url, sent=alert("<!channel> *A* & <b|c>", state="retracted"), format="slack")
    message = json.loads(slack.posts[0].body)
    assert message["text"] == "Retracted. epl: &lt;!channel&gt; *A* &amp; &lt;b|c&gt;"
    assert message["mrkdwn"] is False


async def test_waits_double_up_to_a_limit_and_start_again_after_a_success():
    with Receiver(*[(500, {})] * 11, (204, {}), (400, {})) as receiver:
        made = await attempts(receiver.url, times=13)
    limits = [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 0, 1]
    assert all(limit / 2 <= each.wait <= limit for each, limit in zip(made, limits, strict=True))
    assert [each.outcome for each in made[-2:]] == ["delivered", "failed"]


async def test_other_answers():
    with Receiver() as elsewhere, Receiver((307, {"Location": elsewhere.url}), (422, {})) as receiver:
        assert [each.outcome for each in await attempts(receiver.url, times=2)] == ["failed", "refused"]
        assert elsewhere.posts == []
    with Receiver(answer=None) as silent:
        assert (await attempts(silent.url, timeout_seconds=0.05))[0].cause == "no answer in time"
    assert (await attempts(f"http://127.0.0.1:{free_port()}/"))[0].cause == "connection refused"


def test_retry_after():
    headers = ["120", "1e99", "", "-1", "nan", "soon", formatdate(0, usegmt=True)]
    assert [retry_after(header) for header in headers] == [120, 86_400, 0, 0, 0, 0, 0]
    assert 3000 < retry_after(formatdate(time.time() + 3600, usegmt=True)) <= 3600


def test_filters():
    endpoint = Endpoint(Webhook("test", "http://127.0.0.1/", leagues=("epl",), rules=("upset",)))
    offered = [alert(), alert(league="nba"), alert(rule="swing")]
    assert [endpoint.wants(each) for each in offered] == [True, False, False]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "http://127.0.0.1/", "secret_env": "NO_SUCH_KEY"}, "signing key in NO_SUCH_KEY"),
        ({"url_env": "NO_SUCH_URL"}, "its URL in NO_SUCH_URL"),
        ({"url": "127.0.0.1/hook"}, "must look like"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(ConfigError, match=message):
        Endpoint(Webhook("test", **settings))


def test_every_alert_reaches_every_endpoint_whatever_the_others_do(kafka, redis_url, tmp_path):
    with (
        Receiver((429, {"Retry-After": "2"}), (500, {})) as busy,
        Receiver(answer=None) as dead,
        Service(kafka, redis_url, tmp_path) as service,
    ):
        config = tmp_path / "config.toml"
        config.write_text(
            f'preset = "elo"\n[[webhooks]]\nname = "busy"\nurl = "{busy.url}"\n'
            '[[webhooks]]\nname = "dead"\nurl_env = "DEAD_URL"\ntimeout_seconds = 120\n'
        )
        service.environment["DEAD_URL"] = dead.url
        service.send(simulated.season(teams=4).events)
        producer = Producer({"bootstrap.servers": kafka})
        producer.produce(service.topics.alerts, encode(alert("Old news")), partition=0, timestamp=1000)
        producer.produce(service.topics.alerts, b"not an alert", partition=0)
        assert producer.flush(60) == 0

        worker = service.start_worker("--config", config)
        wait_until(lambda: dead.posts or worker.poll() is not None, "the first post")
        service.settle()
        raised = [
            record.value
            for records in service.read(service.topics.alerts).values()
            for record in records
            if b'"league":"demo"' in record.value
        ]
        assert len(raised) > 3
        wait_until(lambda: len(busy.distinct()) >= len(raised), "the busy endpoint's alerts")
        assert busy.distinct() == raised
        assert len(dead.posts) == 1

        first, second, third = busy.posts[:3]
        assert second.at - first.at >= 2
        assert first.headers["webhook-id"] == third.headers["webhook-id"]
        assert len({post.headers["webhook-id"] for post in busy.posts}) == len(raised)
        for post in busy.posts:
            assert standardwebhooks.Webhook(SECRET).verify(post.body, post.headers)["type"] == "alert"

        worker.crash()  # With a post in flight
        dead.answer = (200, {})
        successor = service.start_worker("--config", config)
        wait_until(lambda: len(dead.distinct()) >= len(raised), "the dead endpoint's alerts")
        assert dead.distinct() == raised
        assert dead.posts[1].body == raised[0]
        successor.stop()
        assert "path-token" not in worker.log + successor.log
        assert "Traceback" not in successor.log
