"""Every page's commands and examples run, and what it points to exists."""

import re

import pytest

from manual import PROJECT, blocks_of, follow, text_of
from rowmill.cli import main

PAGES = ["README.md", *sorted(f"docs/{p.name}" for p in PROJECT.glob("docs/*.md"))]
SLOW = ["docs/performance.md", "docs/spark.md"]  # test_spark.py follows the second


@pytest.mark.parametrize("page", [page for page in PAGES if page not in SLOW])
def test_a_page_can_be_followed(page, tmp_path):
    follow(page, tmp_path)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*PAGES, "CONTRIBUTING.md", "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text_of(page)):
        target = (PROJECT / page).parent / file if file else PROJECT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page_and_names_real_make_targets():
    assert [page for page in PAGES[1:] if f"({page})" not in text_of("README.md")] == []
    commands = "".join(block.text for block in blocks_of("README.md"))
    for target in re.findall(r"^make (\w+)", commands, re.M):
        assert f"\n{target}:" in text_of("Makefile")


def test_every_option_is_in_the_manual():
    words = set(re.findall(r"(?<![\w-])--?[\w-]+", "".join(map(text_of, PAGES))))
    spellings = (each.opts for c in main.commands.values() for each in c.params)
    options = (names for names in spellings if names[0].startswith("-"))
    assert [names for names in options if words.isdisjoint(names)] == []
