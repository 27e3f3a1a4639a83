"""Every link in the manual, and every page that the code names, leads somewhere."""

import re

import pytest

from driving import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCES = (
    *("Snakefile", "configs/*.yaml", "benchmarks/*.py", "tests/**/*.py"),
    *("workflow/**/*.py", "workflow/**/*.smk", "workflow/**/*.html"),
)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)


def anchors(page):
    """Those that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


def test_pages_that_the_code_names_exist():
    files = [file for pattern in SOURCES for file in ROOT.glob(pattern)]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    named = set(re.findall(r"docs/\w+\.md(?:#[\w-]+)?", text))
    assert named
    assert [link for link in named if not resolves(link, ROOT / "README.md")] == []
