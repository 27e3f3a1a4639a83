"""The report, in a real browser."""

import csv
import json
import random
import shlex
import shutil
from dataclasses import replace
from itertools import pairwise

import pytest
from playwright.sync_api import sync_playwright

from driving import (
    TINY,
    command,
    flags,
    motif_lines,
    require,
    swept,
    trained_json,
    write_corpus,
)
from small_tokenizers import small
from toksweep.config.schema import Select
from toksweep.report.charts import against_size, trade_off
from toksweep.report.examples import held_out_examples
from toksweep.report.page import render
from toksweep.selection.choose import choose
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.verdict.terms import Terms

pytestmark = pytest.mark.xdist_group("report")
LABELS = ["<b>[red]x</b>", "\u202eevil\x1b[31m"]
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
    return swept(folder, **TINY | {"sweep.vocab_sizes": [100, 300, 400, 1000]})


@pytest.fixture(scope="module")
def browser():
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(browser_path, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser_path)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards checks that it caused no error and no request."""
    page, trouble, requests = browser.new_page(), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: requests.append(request.url))

    def opened(file):
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert (trouble, requests) == ([], [page.url])


def test_the_verdict_comes_first_and_users_text_stays_text(run, visit):
    page = visit(run.folder / "report.html")
    assert page.locator("section").first.locator("h1").inner_text() == run.choice["advice"]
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
        page.locator(".sortable th:nth-child(2) button").click()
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
    shapes = [
        mark.get_attribute("d") for mark in page.locator("#trade-off .legend path[fill]").all()
    ]
    assert len(set(shapes)) == len(shapes) == 2


@pytest.fixture(scope="module")
def grouped(tmp_path_factory):
    """Groups with awkward labels, two balances and a baseline, under a name that needs quoting."""
    folder = tmp_path_factory.mktemp("grouped")
    long_lines = [f"{a} {b} {a} {b} {a}" for a, b in pairwise(motif_lines(61, seed=1))]
    texts = dict(zip(LABELS, (motif_lines(1000), long_lines), strict=True))
    with (folder / "corpus.txt").open("w", encoding="utf-8", newline="") as file:
        rows = [(label, line) for label, lines in texts.items() for line in lines]
        csv.writer(file).writerows([("label", "text"), *rows])
    baseline = trained_json("whitespace-bpe-tokenizers-290", motif_lines())
    (folder / "old.json").write_text(baseline, encoding="utf-8")
    settings = {
        **{"corpus.format": "table", "corpus.column": "text", "corpus.group": "label"},
        **{"corpus.balance": [1, 0], "baselines": ["old.json"], "name": "it's mine"},
        **{"sweep.strategies": ["atomic"], "sweep.vocab_sizes": [900, 1100]},
    }
    return swept(folder, **TINY | settings)


def test_each_group_has_bars_and_an_example_and_its_label_stays_text(grouped, visit):
    shown = ["<b>[red]x</b>", r"\u202eevil\x1b[31m"]
    page = visit(grouped.folder / "report.html")
    assert sorted(page.locator("#groups bdi").all_inner_texts()) == shown
    assert page.locator("#groups rect").count() == 2 * 3  # Two balances and the baseline.
    assert page.locator(".example .group").all_inner_texts() == shown
    assert page.locator("#trade-off .label", has_text="baseline-old.json").count() == 1
    for said in (grouped.stdout, page.content()):
        assert "\u202e" not in said
        assert "\x1b" not in said
    assert all(f"\n{label} " in grouped.stdout for label in shown)


def test_a_long_example_is_folded_until_it_is_clicked(grouped, visit):
    short, long = visit(grouped.folder / "report.html").locator(".example").all()
    assert short.locator(".token").first.is_visible()
    assert not long.locator(".token").first.is_visible()
    long.locator("summary").click()
    assert long.locator(".token").first.is_visible()


def test_the_printed_command_exports_the_shortest_sequences(grouped):
    """With a wide tolerance and a tiny model the smallest wins, so that a shorter one exists."""
    cwd = grouped.folder.parents[1]
    smallest = flags({"tolerance": 9, "model.parameters": 1})
    said = command("best", grouped.folder, *smallest, cwd=cwd).stdout
    (printed,) = [shlex.split(line) for line in said.splitlines() if "--write" in line]
    command(*printed[1:], cwd=cwd)

    rows = [row for row in grouped.rows.values() if row["strategy"] == "atomic"]
    (winner,) = [row for row in rows if f"Winner: {row['variant']}\n" in said]
    most = 1.05 * float(winner["ngram_bits_per_unit"])
    cheap = [row for row in rows if float(row["ngram_bits_per_unit"]) <= most]
    shortest = min(cheap, key=lambda row: float(row["fertility"]))["variant"]
    assert f"For shorter sequences, take {shortest}." in said
    exported = (cwd / printed[-1] / "choice.json").read_text(encoding="utf-8")
    assert json.loads(exported)["variant"] == shortest
    assert str(cwd) not in exported + json.dumps(grouped.choice)


def point(name, bits, fertility=1.0, strategy="atomic"):
    ends = ("bits_per_unit", "bits_per_unit_low", "bits_per_unit_high")
    figures = dict.fromkeys(ends, bits) | {"fertility": fertility}
    return Row(name, strategy, vocab_size=512, figures=figures)


def ranking_of(rows):
    return choose(rows, Select("bits_per_unit", require={}))


def test_far_baselines_are_labelled_on_the_edge_and_leave_the_axes_alone():
    own = [point("good", 2, 0.6), point("short", 2.2, 0.4)]
    rows = [*own, point("gpt", 9, 3, "baseline"), point("bert", 8, 4, "baseline")]
    terms = Terms("bits_per_unit")
    alone, beside = (trade_off(r, terms, ranking_of(r), None) for r in (own, rows))
    assert (beside.x, beside.y) == (alone.x, alone.y)
    assert [label.text for label in beside.labels] == [
        "winner: good",
        "gpt → 3 ↑ 9",
        "bert → 4 ↑ 8",
    ]
    assert abs(beside.labels[1].y - beside.labels[2].y) >= 12
    assert {(p.x, p.y) for p in beside.points if p.beyond} == {(beside.x.end, beside.y.end)}


@pytest.mark.parametrize(
    "bits, logarithmic",
    [((2, 3, 4), False), ((0, 5, 10), False), ((2, 4, 8), True), ((1e-3, 1, 1e3), True)],
)
def test_a_wide_range_is_drawn_on_a_logarithmic_scale(bits, logarithmic):
    rows = [point(f"v{value}", value) for value in bits]
    drawn = against_size(rows, "bits_per_unit", ranking_of(rows))
    high, middle, low = (point.y for point in drawn.points)
    ticks = drawn.y.labelled_ticks
    assert drawn.y.logarithmic == logarithmic
    assert middle == pytest.approx((low + high) / 2, abs=0.1)
    assert ticks[0][0] >= low > high >= ticks[-1][0]


def test_the_page_of_a_comparison(tmp_path, visit):
    rows = [["text", "side"], *([" ".join(MARKUP[n % 3 :]), LABELS[n % 2]] for n in range(12))]
    with (tmp_path / "corpus.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    names = ["<img src=x>.json", "words.json"]
    for name, kind in zip(names, ("bytes", "wordpiece"), strict=True):
        small(kind).save(str(tmp_path / name))
    settings = flags({"corpus.column": "text", "corpus.group": "side", "units.kind": "delimited"})
    words = [*names, "<s>.json", "--corpus", "corpus.csv", *settings, "--report", "page.html"]
    command("compare", *words, cwd=tmp_path, status=2)

    page = visit(tmp_path / "page.html")
    assert page.locator("h1").inner_text() == names[0]
    assert page.locator(".warning").inner_text().count("<s>.json") == 1
    assert page.locator("s, img, #examples b, #audit b, #groups td b").count() == 0
    assert page.locator("script").count() == 1
    line = page.locator(".example").first
    tokens = line.locator(".tokens").first.locator(".token").all_inner_texts()
    assert "".join(tokens).replace("▁", " ") == line.locator(".line").inner_text()
    assert "unknown_tokens" in page.locator("#audit dt").all_inner_texts()
    counts = [
        sum(len(small(k).encode(row[0]).ids) for row in rows[1:]) for k in ("bytes", "wordpiece")
    ]
    bars = page.locator("#charts figure").first.locator("rect").all()
    widths = [bar.bounding_box()["width"] for bar in bars]
    assert widths[0] / widths[1] == pytest.approx(counts[0] / counts[1], rel=0.02)
    page.get_by_role("button", name="tokens", exact=True).click()
    assert page.locator("#figures .name").all_inner_texts() == names[::-1]


@pytest.mark.parametrize("preprocess", [[], ["lowercase"]])
def test_of_long_lines_the_examples_are_starts_short_enough_to_stand_open(tmp_path, preprocess):
    lines = [" ".join(motif_lines(8, seed=n)) for n in range(60)]
    write_corpus(tmp_path / "corpus.txt", lines)
    settings = TINY | {"sweep.vocab_sizes": [1000], "preprocess": preprocess}
    examples = held_out_examples(Results.open(swept(tmp_path, **settings).folder))
    assert len(examples) == 4
    for example in examples:
        assert not example.is_long
        assert any(line.lower().startswith(example.text.lower()) for line in lines)
