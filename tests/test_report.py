"""The report, in a real browser."""

import random
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from driving import TINY, require, sweep, write_corpus
from toksweep.report.charts import chart
from toksweep.report.page import render
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results

pytestmark = pytest.mark.xdist_group("report")
MARKUP = [
    "<s>",
    "[nH]",
    "=O",
    "<b>x</b>",
    "</script>",
    "<img/src=x/onerror=alert(1)>",
    "{{7*7}}",
    "&amp;",
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("report"), random.Random(0)
    write_corpus(
        folder / "corpus.txt", [" ".join(rng.sample(MARKUP, len(MARKUP))) for _ in range(200)]
    )
    return sweep(folder, **TINY | {"sweep.vocab_sizes": [100, 300, 400, 1000]})


@pytest.fixture
def visit():
    """Opens a page, and afterwards checks that it caused no error and no request."""
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(browser_path, "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path)
        page, trouble, requests = browser.new_page(), [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: requests.append(request.url))

        def opened(file):
            page.goto(file.as_uri())
            return page

        yield opened
        assert (trouble, requests) == ([], [page.url])
        browser.close()


def test_the_verdict_comes_first_and_users_text_stays_text(run, visit):
    page = visit(run.folder / "report.html")
    assert page.locator("section").first.locator("h1").inner_text() == run.choice["variant"]
    assert page.locator("s, img, #examples b").count() == 0
    assert page.locator("script").count() == 1
    assert sorted(page.locator(".line").first.inner_text().split()) == sorted(MARKUP)
    example = page.locator(".example").first
    for tokens in example.locator(".tokens").all():
        spelled = "".join(tokens.locator(".token").all_inner_texts())
        assert spelled.replace("▁", " ").strip() == example.locator(".line").inner_text()


def test_sorting_is_numeric_and_leaves_empty_cells_last(run, visit):
    page = visit(run.folder / "report.html")
    sizes = sorted(int(row["vocab_size"]) for row in run.rows.values() if row["vocab_size"])
    empty = [""] * (len(run.rows) - len(sizes))
    assert empty
    for order in (sizes, sizes[::-1]):
        page.get_by_role("button", name="entries").click()
        shown = page.locator(".sortable tbody td:nth-child(2)").all_inner_texts()
        assert shown == [f"{size:,}" for size in order] + empty


def test_200_variants_fit_and_strategies_differ_in_more_than_colour(run, visit, tmp_path):
    results = Results.open(run.folder)
    measured = [row for row in results.rows if row.status == "ok"]
    more = [
        replace(
            row,
            variant=f"more-{n}",
            requested_size=n,
            vocab_size=n * 100,
            figures={k: v + 1 for k, v in row.figures.items()},
        )
        for n, row in enumerate(random.Random(0).choices(measured, k=200), 20)
    ]
    (tmp_path / "big.html").write_text(
        render(replace(results, rows=results.rows + more)), encoding="utf-8"
    )
    page = visit(tmp_path / "big.html")
    assert page.locator(".sortable tbody tr").count() == len(results.rows) + 200
    assert page.locator("figure").first.locator("title").count() == len(measured) + 200
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    shapes = [mark.get_attribute("d") for mark in page.locator(".legend path[fill]").all()]
    assert len(set(shapes)) == len(shapes) == 2


@pytest.mark.parametrize(
    "bits, logarithmic",
    [((2, 3, 4), False), ((0, 5, 10), False), ((2, 4, 8), True), ((1e-3, 1, 1e3), True)],
)
def test_a_wide_range_is_drawn_on_a_logarithmic_scale(bits, logarithmic):
    ends = ("bits_per_unit", "bits_per_unit_low", "bits_per_unit_high")
    rows = [
        Row(f"v{value}", "atomic", vocab_size=512, figures=dict.fromkeys(ends, value))
        for value in bits
    ]
    drawn = chart("Bits", "bits_per_unit", rows, "bits_per_unit", None)
    high, middle, low = (point.y for point in drawn.series[0].points)
    assert drawn.logarithmic == logarithmic
    assert middle == pytest.approx((low + high) / 2, abs=0.1)
    assert drawn.y_ticks[0][0] >= low > high >= drawn.y_ticks[-1][0]
