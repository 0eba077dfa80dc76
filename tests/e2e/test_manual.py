"""The manual's links lead somewhere, and it explains every phase and reason in the code."""

import re

import pytest

from harness import ROOT

PAGES = sorted(
    [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/README.md")]
)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As a forge makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def names_in_table(macro):
    """The quoted names in the rows of a table such as `#define OC_PHASES(X)`."""
    headers = "".join(path.read_text() for path in ROOT.glob("include/**/*.h"))
    rows = re.search(rf"#define {macro}\(X\)(?:.*\\\n)+.*", headers)[0]
    return set(re.findall(r'X\(\w+, "(\w+)"', rows))


@each_page
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


@each_page
def test_named_source_files_exist(page):
    """A path with a word in capitals, such as NAME, is a pattern."""
    paths = re.findall(r"`((?:src|include|cmd|tests)/[a-z0-9_./-]*)`", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_lines_fit_in_120_columns(page):
    assert [line for line in prose(page).splitlines() if len(line) > 120] == []


def test_the_manual_explains_exactly_the_phases_and_reasons_of_the_code():
    first_cells = re.findall(r"^\| (`.*?) \|", prose(ROOT / "docs/phases.md"), re.MULTILINE)
    explained = set(re.findall(r"`(\w+)`", " ".join(first_cells)))
    assert explained == names_in_table("OC_PHASES") | names_in_table("OC_REASONS")
