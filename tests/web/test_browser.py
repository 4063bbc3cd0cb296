"""The dashboard in headless Chromium, on a real worker, Kafka and Redis."""

import csv
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from confluent_kafka import Producer
from playwright.sync_api import expect, sync_playwright

from deploy.servers import free_port
from stream.analysis import simulated
from stream.events.outputs import encode
from stream.league.processor import Processor
from stream.models import config
from tests.support.servers import require
from tests.support.service import Service
from tests.support.web import live, match, result, running

pytestmark = pytest.mark.browser
expect.set_options(timeout=120_000)  # A first run compiles the smoother

SCRIPT = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"
FORMULA = "=1+1"


@pytest.fixture(scope="module")
def service(kafka, redis_url, tmp_path_factory):
    with Service(kafka, redis_url, tmp_path_factory.mktemp("service"), partitions=1) as service:
        service.start_worker("--preset", "football")
        season = simulated.season(league="season", teams=6, earlier_seasons=2)
        service.send([*season.history, *season.fixtures, *(moment.event for moment in season.play[:1100])])
        service.settle()
        yield service


@pytest.fixture(scope="module")
def web(service):
    with running("web", "--port", 0, environment=service.environment) as process:
        yield process


@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the security policy, or a request to another site."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    page.on(
        "request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url)
    )
    yield page
    page.close()
    assert faults == []


def publish(service, events):
    with ThreadPoolExecutor() as threads:  # Playwright has this thread's event loop
        threads.submit(service.send, events).result()


def visit(page, process, **place):
    page.goto(f"{process.url}#{urlencode(place)}")
    page.evaluate("window.neverReloaded = true")


def percent(locator):
    return int(locator.inner_text().strip("<>%"))


def test_a_published_goal_moves_the_page_without_a_reload(service, web, page):
    publish(service, [live(minute, league="goal") for minute in (0, 20, 40)])
    visit(page, web, league="goal")
    card = page.locator(".card")
    expect(card.locator(".clock")).to_have_text("40′")
    chance, picture = percent(card.locator(".home .chance")), card.locator("canvas").screenshot()

    publish(service, [live(42, 1, league="goal")])
    expect(card.locator(".score")).to_have_text(["1", "0"])
    expect(card.locator(".incidents .goal")).to_contain_text("42′")
    expect(page.locator("#alerts .raised")).not_to_have_count(0)
    assert percent(card.locator(".home .chance")) > chance + 15
    assert card.locator("canvas").screenshot() != picture

    publish(service, [live(44, 0, league="goal", away_red=1), result("m", 0, 2, league="goal")])
    expect(card.locator(".incidents li")).to_have_class(["red away", "disallowed home"])
    expect(page.locator("#alerts .retracted")).not_to_have_count(0)
    expect(page.locator("#results .final")).to_have_text("0–2")
    expect(page.locator("#ratings tbody th")).to_have_text(["Fulham", "Leeds"])
    assert page.evaluate("window.neverReloaded")


def test_the_page_says_when_web_is_down_and_comes_back_whole(service, page):
    command = ("web", "--port", free_port())
    publish(service, [result("old", 2, 0, league="restart"), live(5, 0, day=2, league="restart")])
    publish(service, [live(10, 1, day=2, league="restart")])
    with running(*command, environment=service.environment) as first:
        visit(page, first, league="restart")
        expect(page.locator(".card .score")).to_have_text(["1", "0"])
        ratings = page.locator("#ratings").inner_text()
        first.kill()
    expect(page.locator("#warning")).to_contain_text("Connection lost")

    publish(service, [live(30, 1, 1, day=2, league="restart")])
    with running(*command, environment=service.environment):
        expect(page.locator(".card .score")).to_have_text(["1", "1"])
        expect(page.locator("#health")).to_have_text("Live")
        expect(page.locator("#warning")).to_have_count(0)
        expect(page.locator(".incidents .goal")).to_contain_text(["30′", "10′"])
        assert page.locator("#ratings").inner_text() == ratings
        assert page.evaluate("window.neverReloaded")


def test_hostile_names_stay_text_in_the_page_and_in_exports(service, web, page):
    names = {"league": "<b>&team=x#", "home": SCRIPT, "away": FORMULA}
    publish(service, [result("old", 1, 0, **names), match("next", day=9, **names)])
    publish(service, [live(1, day=2, **names), live(40, 0, 2, day=2, **names)])
    visit(page, web, league=names["league"])
    expect(page.locator("#ratings tbody th")).to_have_text([SCRIPT, FORMULA])
    for place in ("#live", "#fixtures", "#results", "#alerts", "#odds", "#what-if"):
        expect(page.locator(place)).to_contain_text(FORMULA)
        expect(page.locator(place)).to_contain_text(SCRIPT)

    with page.expect_download() as download:
        page.get_by_role("link", name="Ratings as CSV").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["team"] for row in rows] == [SCRIPT, f"'{FORMULA}"]

    page.locator("#ratings tbody a").first.click()
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator("#history canvas")).to_be_visible()
    assert page.locator("main :is(script, img)").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_keyboard_reaches_a_team_with_its_live_and_smoothed_curves(web, page):
    visit(page, web, league="season")
    expect(page.locator("#calibration canvas")).to_be_visible()
    expect(page.locator("#odds tbody tr")).to_have_count(6)
    expect(page.locator("#what-if .chances")).to_be_visible()
    page.get_by_role("button", name="Dark theme").focus()
    page.keyboard.press("Enter")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.keyboard.press("Tab")
    team = page.locator(":focus").inner_text()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(team)
    expect(page.locator("#history .key")).to_contain_text(["Live", "Smoothed"])


@pytest.mark.parametrize("team", [{}, {"team": simulated.CLUBS[0]}])
def test_nothing_overflows_a_small_phone(web, page, team):
    page.set_viewport_size({"width": 320, "height": 640})
    visit(page, web, league="season", **team)
    expect(page.locator("canvas").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_silent_feed_with_a_match_in_play_is_called_stale(service, web, page):
    [forecast] = Processor(config.load("football")).process(simulated.records([live(1, league="stale")]))
    producer = Producer({"bootstrap.servers": service.kafka})
    ten_minutes_ago = int(1000 * (time.time() - 600))
    producer.produce(service.topics.forecasts, encode(forecast), b"stale", timestamp=ten_minutes_ago)
    producer.flush()
    visit(page, web, league="stale")
    expect(page.locator("#warning")).to_contain_text("No news for 10 min")
    publish(service, [live(2, league="stale")])
    expect(page.locator("#health")).to_have_text("Live")


def test_a_token_is_asked_for_once(service, page):
    token = "a-long-enough-token"
    with running(
        "web", "--port", 0, environment=service.environment | {"SKILLSTREAM_WEB_TOKEN": token}
    ) as web:
        visit(page, web, league="season")
        page.get_by_label("Access token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
        page.get_by_label("Access token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#ratings tbody tr")).to_have_count(6)
