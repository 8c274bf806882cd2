"""Every relative link in the docs leads to a file, and to a heading if it names one."""

import re

import pytest

from support import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "data" / "README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
]


def prose(page):
    """The page without its code blocks, whose comments would look like headings."""
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """GitHub's rule: lower case, no punctuation, and hyphens for spaces."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def broken_links(page):
    relative = re.findall(r"\]\(([^:)]+)\)", prose(page))
    return [link for link in relative if not resolves(page, link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "## Does `this` help?\n"
        "```sh\n# comment\n```\n"
        "[a](#does-this-help) [b](page.md#comment) [c](gone.md) [d](https://example.org)\n"
    )

    assert broken_links(page) == ["page.md#comment", "gone.md"]
