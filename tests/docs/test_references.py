"""The pages that describe code name only what exists, and the API's page omits nothing."""

import inspect
import re
from functools import cache

import pytest

import rowmill
from manual import PROJECT, text_of
from rowmill.api import Parser
from rowmill.runtime.options import ReadOptions

PACKAGE = PROJECT / "codegen" / "rowmill"
GUIDES = ["CONTRIBUTING.md", "docs/architecture.md"]
# Quoted words that are not names of the source.
OTHER_WORDS = {"out/", "expected/", "__init__.py"}


def quoted(page, pattern):
    return set(re.findall(f"`({pattern})`", text_of(page))) - OTHER_WORDS


@cache
def words_of_the_code():
    files = [*PACKAGE.rglob("*.py"), *PROJECT.glob("tests/support/**/*.py")]
    return {
        word for file in files for word in re.findall(r"\w+", file.read_text("utf-8"))
    }


@pytest.mark.parametrize("page", GUIDES)
def test_the_files_that_a_guide_names_exist(page):
    paths = quoted(page, r"[\w/]+(?:/|\.py)")
    assert paths
    assert not [
        p for p in paths if not ((PACKAGE / p).exists() or (PROJECT / p).exists())
    ]


@pytest.mark.parametrize("page", GUIDES)
def test_the_names_that_a_guide_quotes_are_in_the_code(page):
    names = quoted(page, r"[A-Za-z]\w+")
    assert names
    assert not names - words_of_the_code()


def test_the_map_has_every_package():
    folders = [*PACKAGE.glob("*/__init__.py"), *PACKAGE.glob("runtime/*/__init__.py")]
    packages = {f"{path.parent.relative_to(PACKAGE).as_posix()}/" for path in folders}
    assert not packages - quoted("CONTRIBUTING.md", r"[\w/]+")


def test_the_api_page_has_every_public_name_and_keyword():
    names = {
        *rowmill.__all__,
        *inspect.signature(rowmill.compile).parameters,
        *ReadOptions.__annotations__,
        *(name for name in vars(Parser) if not name.startswith("_")),
    }
    code = " ".join(quoted("docs/api.md", r"[^`\n]+"))
    assert not names - set(re.findall(r"\w+", code))
