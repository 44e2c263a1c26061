"""A load says when its inputs' names suggest doubled rows, or an undone revision."""

from pathlib import Path

import pytest

import rowmill
from cases import descriptor, saved, table
from loads import in_empty_folder  # noqa: F401


def notices(files, if_exists, key="", **options):
    for name, value in files.items():
        saved(Path(), name, f"<log><x><v>{value}</v></x></log>")
    mapping = descriptor(table("x", f'NODE="x" {key}', 'NODE="v"'))
    options |= {"descriptor": mapping, "if_exists": if_exists}
    return rowmill.load(list(files), "x.sqlite", **options).notices


def merge_notices(*names, **options):
    return notices({name: name for name in names}, "merge", 'KEY="v"', **options)


def test_an_append_names_a_file_that_it_had_with_other_content():
    assert notices({"a.xml": 1, "b.xml": 2}, "append") == []
    assert notices({"a.xml": 1, "c.xml": 3}, "append") == []
    [notice] = notices({"a.xml": 4, "b.xml": 5, "d.xml": 6}, "append")
    assert notice.startswith("a.xml was loaded before") and "1 more" in notice
    assert notices({"a.xml": 7}, "append", reload=True) == []


@pytest.mark.parametrize("if_exists", ["append", "merge"])
def test_rows_with_a_key_cannot_be_doubled(if_exists):
    for value in 1, 2:
        assert notices({"a.xml": value}, if_exists, 'KEY="v"') == []


def test_a_merge_names_a_file_that_comes_late():
    assert merge_notices("2031-01-31.xml", "2031-02-02.xml", "other-1.xml") == []
    [notice] = merge_notices("2031-02-01.xml", "2031-02-03.xml")
    assert notice.startswith("2031-02-01.xml is merged after 2031-02-02.xml")
    assert merge_notices("2031-02-02.xml", "2031-02-03.xml", reload=True) == []


def test_a_merge_says_when_name_order_is_not_that_of_the_numbers():
    [notice] = merge_notices("day-10.xml", "day-9.xml")
    assert notice.startswith("day-9.xml is merged after day-10.xml")
