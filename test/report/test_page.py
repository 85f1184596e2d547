"""The page in a real browser. `bench/report.py` times it with 10,000 episodes."""

import os
from pathlib import Path

import pytest
from support.browser import VIEWS, Reader, browser, chromium
from support.past import UNRULY, write_past

from clc_ros.report import write_report
from clc_ros.store import Store


@pytest.fixture(scope="module")
def launched():
    if not os.environ.get("CLC_REQUIRE_ALL"):
        pytest.importorskip("playwright")
        if not chromium():
            pytest.skip("chromium is not on the path; ./run test sets it up")
    assert chromium(), "chromium is not on the path"
    with browser() as running:
        yield running


@pytest.fixture
def read(launched):
    """Whatever else a test asks, the page must log no error and make no request."""
    readers = []

    def opened(path):
        readers.append(Reader(launched, path))
        readers[-1].open()
        return readers[-1]

    yield opened
    for each in readers:
        each.page.close()
        assert each.faults == []


def report_of(root):
    with Store(root) as store:
        return write_report(store)


def test_each_view_of_an_empty_store_says_what_to_do(read, tmp_path):
    reader = read(report_of(tmp_path))
    texts = list(map(reader.follow, VIEWS))
    hints = ("clc demo", "clc import", "clc learn", "No incidents", "clc ratchet", "not measured")
    assert [hint for hint, text in zip(hints, texts, strict=True) if hint not in text] == []


def test_what_users_wrote_stays_text_in_every_view(read, tmp_path):
    reader = read(report_of(write_past(tmp_path)))
    page = reader.page
    assert "clc skills approve hop@2" in page.inner_text(".notice")
    assert UNRULY in page.inner_text(".notice")
    assert UNRULY in page.locator(".sketch title").all_text_contents()
    assert UNRULY in reader.follow("episodes")
    page.get_by_label("Filter").first.fill("HOP@1 failed")
    assert page.locator("#episodes-table tbody td:first-child").all_inner_texts() == ["9", "8"]
    assert UNRULY in reader.follow("skills")
    assert "höhe@1" in reader.follow("skills/höhe")
    assert UNRULY in reader.follow("incidents")
    assert page.locator("img").evaluate_all("all => all.map(each => each.naturalWidth)") == [64]
    assert "evicted long ago" in reader.follow("incidents/all")
    assert UNRULY in reader.follow("ratchet")
    assert UNRULY in page.locator(".legendtext").all_text_contents()
    assert page.locator("main a:not([href^='#']):not(.tile)").count() == 0


def test_the_demos_report_shows_what_it_learned_and_how_the_reflex_braked(read, story):
    reader = read(Path(story["report"]))
    bars = reader.page.locator(".sketch").first.locator("path title").all_text_contents()
    assert [each.partition(":")[0] for each in bars] == [each["mode"] for each in story["tasks"]]

    reader.follow("skills")
    motions = reader.figures()
    assert {each["name"] for figure in motions for each in figure} == {"source", "primitive"}
    assert reader.page.locator(".boundary:visible, circle.failed:visible").count() > 0

    reader.page.evaluate("location.hash = 'incidents/1'")
    assert "obstacle" in reader.follow("incidents/1")
    scene, command, _, margins = ({t.get("name"): t for t in each} for each in reader.figures())
    assert {"before", "after", "trigger", "sensed at the trigger"} <= set(scene)
    asked, sent = command["requested"]["y"], command["sent"]["y"]
    assert max(a - b for a, b in zip(asked, sent, strict=True)) > 0.5
    assert margins["obstacle"]["y"][-1] < 1 < margins["obstacle"]["y"][0]
    assert reader.page.locator(".plot:visible canvas").count() > 0
