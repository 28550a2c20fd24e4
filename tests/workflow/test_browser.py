"""The report in a real browser."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from amsapr import RuleClassifier, evaluate
from amsapr.data.convert import as_sequences
from amsapr.report import Explanation
from tests.workflow.doubles import PeakClassifier, rule_model, spiked
from tests.workflow.test_report import three_motifs

MARKUP = "</h4></svg><script>document.title='ran'</script><img src=x onerror=alert(1)>"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


def signals_with_markup():
    X, y = spiked(length=700)
    y[:3] = ~y[:3]
    data = replace(
        as_sequences(X),
        ids=np.array([f"{MARKUP}{'x' * 80}{index}" for index in range(len(X))]),
        labels=np.where(y, MARKUP, "fine"),
        channels=(f'"{MARKUP}',),
        times=np.datetime64("2024-05-01T09:00") + np.arange(X.size) * np.timedelta64(5, "m"),
        rate=1 / 300,
    )
    model = PeakClassifier().fit(data)
    return model.explain(data, evaluation=evaluate(model, data))


def tokens_with_markup():
    cases = [["start", *["step"] * (n % 5), MARKUP if n % 2 else "end"] for n in range(40)]
    data = replace(as_sequences(cases), labels=np.arange(40) % 2)
    return Explanation(rule_model(f'if "{MARKUP}" at t then class = 1 else class = 0', data), data)


def opened(browser, explanation, path):
    """The page at phone width, after checking all that every report must satisfy."""
    explanation.save(path)
    page, events = browser.new_page(viewport={"width": 360, "height": 740}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(str(what)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    sizes = page.eval_on_selector_all(
        "main *", "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    )
    assert min(sizes) >= 11
    return page


def test_a_report_of_each_learner_is_whole(browser, fitted, tmp_path):
    model, planted = fitted
    page = opened(browser, model.explain(planted.data), tmp_path / "report.html")
    sections = page.eval_on_selector_all("section", "all => all.map(one => one.id)")
    assert sections[:3] == ["finding", "trust", "curves"] and sections[-1] == "mistakes"
    assert {"strongest", "clauses" if planted.data.is_symbolic else "scales"} < {*sections}
    assert page.locator("#strongest .case :is(mark, #mark)").first.bounding_box()["width"] > 2
    page.set_viewport_size({"width": 1280, "height": 720})
    picture = page.locator("#finding svg").first.bounding_box()
    assert picture["width"] > 300 and picture["y"] + picture["height"] < 720


def test_a_report_of_many_classes(browser, tmp_path):
    data = three_motifs()
    data = replace(data, labels=np.where(data.labels == "first", MARKUP, data.labels))
    model = RuleClassifier(random_state=0)
    result = evaluate(model, data, folds=2)
    page = opened(browser, model.fit(data).explain(data, evaluation=result), tmp_path / "r.html")
    assert list(map(int, page.locator("#confusion td").all_inner_texts())) == [
        *result.confusion.flat
    ]
    assert page.locator("#by-class tr").count() == 4 and page.locator("#finding > h2").count() == 3
    assert page.locator("script, img").count() == 0 and MARKUP in page.inner_text("#confusion")


@pytest.mark.parametrize("make", [signals_with_markup, tokens_with_markup])
def test_users_text_stays_text(browser, make, tmp_path):
    page = opened(browser, make(), tmp_path / "report.html")
    assert page.locator("script, img").count() == 0
    assert MARKUP in page.inner_text("#strongest") and MARKUP in page.inner_text("#finding")
