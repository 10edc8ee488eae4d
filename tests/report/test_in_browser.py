from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.evaluation.synthetic import make_stub_task, simulate_scores
from tests.report.image_scores import make_image_scores, make_image_task
from tests.report.rendering import render_report
from tests.synthetic_images import save_image
from weka_ca.report import Figure, Section, Table

MARKUP = '</svg><u id="x">&amp; {{ 1 }}'
SHORT_MARKUP = "</th><u>&lt;"
SQUARE_SVG = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect width="9" height="9"/></svg>'
)
FIND_OVERFLOWING_LABELS = """() => [...document.querySelectorAll("svg text")].filter(label => {
    const inner = label.getBoundingClientRect(), outer = label.closest("svg").getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
}).map(label => label.textContent)"""


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


def open_report(browser, directory, viewport_width=1200):
    """Return the page with all sections expanded, and the URLs that it requested."""
    page, requested_urls = browser.new_page(viewport={"width": viewport_width, "height": 900}), []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto((directory / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(element => element.open = true)")
    return page, requested_urls


def test_user_text_is_escaped_and_no_resource_is_fetched(browser, tmp_path):
    tasks = [
        make_stub_task(name, classes=("a", SHORT_MARKUP), attributes=(MARKUP,), notes=(MARKUP,))
        for name in (MARKUP, "b")
    ]
    table = Table(MARKUP, [MARKUP], [[MARKUP]], MARKUP)
    section = Section(MARKUP, [MARKUP], [table], [Figure(MARKUP, SQUARE_SVG)])
    render_report(simulate_scores(tasks, {MARKUP: 2, "J48": 1}), tmp_path, [section])
    page, requested_urls = open_report(browser, tmp_path)
    assert requested_urls == [page.url]
    assert page.locator("u, script, link, iframe").count() == 0
    assert MARKUP in page.title()
    for selector in ("h2", "h3", "h5", "td", "th", "svg text", ".notes li", "figcaption"):
        assert MARKUP in page.locator(selector).all_text_contents()
    assert SHORT_MARKUP in page.locator(".confusion-matrices th").all_text_contents()
    assert page.locator("img").evaluate("image => image.naturalWidth") == 9


@pytest.mark.parametrize("viewport_width", [1200, 600])
def test_long_names_and_many_classes_do_not_overflow(browser, tmp_path, viewport_width):
    long_spec = "weka.classifiers.meta.Vote" + " -B weka.classifiers.trees.RandomForest" * 12
    logit_margins = {long_spec: 2, "W" * 300: 1, **{f"IBk -K {k}": k / 10 for k in range(1, 12)}}
    long_classes = [f"a_very_long_class_name_{index}" for index in range(12)]
    tasks = [
        make_stub_task("n" * 200, classes=long_classes, attributes=["長" * 99]),
        make_stub_task("wide", 400, list(map(str, range(100))), [f"gene {index}" for index in range(500)]),
    ]
    render_report(simulate_scores(tasks, logit_margins, fold_count=3), tmp_path)
    page, _ = open_report(browser, tmp_path, viewport_width)
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport_width
    assert page.evaluate(FIND_OVERFLOWING_LABELS) == []
    assert long_spec in page.locator("table").first.inner_text()


@pytest.mark.parametrize("viewport_width", [1200, 360])
def test_thumbnails_are_escaped_undistorted_and_inside_the_page(browser, tmp_path, viewport_width):
    shapes = [(27, 27), (460, 700), (300, 100), (150, 150)]
    images = [save_image(tmp_path / f"{shape}.png", np.zeros(shape, np.uint8)) for shape in shapes]
    paths = (f'"><u>{MARKUP}', "n" * 200, "c", "d")
    task = make_image_task(
        images, classes=(SHORT_MARKUP, "w" * 100), groups=np.array([MARKUP] * 2 + ["g"] * 2)
    )
    render_report(make_image_scores([replace(task, relative_paths=paths)], {"J48": [[1] * 4]}), tmp_path)
    page, requested_urls = open_report(browser, tmp_path, viewport_width)
    assert requested_urls == [page.url]
    assert page.locator("u").count() == 0
    assert page.locator(".mistakes code").all_text_contents() == list(paths)
    assert {MARKUP, SHORT_MARKUP} <= set(page.locator(".mistakes dd").all_text_contents())
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport_width
    thumbnails = page.locator(".mistakes img").all()
    for thumbnail, (height, width) in zip(thumbnails, shapes, strict=True):
        box, frame = thumbnail.bounding_box(), thumbnail.locator("..").bounding_box()
        assert thumbnail.evaluate("image => image.naturalWidth / image.naturalHeight") == pytest.approx(
            width / height, rel=0.01
        )
        assert box["width"] <= frame["width"] and box["height"] <= frame["height"] + 1 <= frame["width"] + 2
        expect(thumbnail).to_have_css("object-fit", "contain")
    expect(thumbnails[0]).to_have_css("image-rendering", "pixelated")
