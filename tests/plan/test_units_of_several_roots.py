"""The runs of a record unit are rows of their own root's tables alone."""

import pytest

import rowmill
from cases import compiled, descriptor, table, tables_of


@pytest.mark.parametrize("unit, around", [(2, "{}"), (3, "<w>{}</w>")])
def test_a_draft_has_no_rows_for_another_roots_runs(unit, around):
    sources = [
        f"<a>{around.format('<p>1</p><q>2</q><p>3</p>')}</a>".encode(),
        f"<b>{around.format('<z>4</z><z>5</z>')}</b>".encode(),
    ]
    parser = rowmill.compile(samples=sources, record_unit=unit)
    assert tables_of(parser, sources) == {
        "a": [(1, 2, 1), (3, None, 2)],
        "b": [(4, 1), (5, 2)],
    }


@pytest.mark.parametrize("unit, around", [(2, "{}"), (3, "<w>{}</w>")])
def test_the_elements_of_a_run_are_single_in_a_draft_over_versions(unit, around):
    runs = around.format("<p><k>1</k></p><q>2</q><p><k>3</k></p><q>4</q>")
    sources = [f'<a xmlns="urn:{version}">{runs}</a>'.encode() for version in (1, 2)]
    parser = rowmill.compile(samples=sources, record_unit=unit)
    assert tables_of(parser, sources) == {
        "a": [(1, 2, 1), (3, 4, 2), (1, 2, 3), (3, 4, 4)]
    }


def two_tables(folder, *roots):
    tables = (
        table(f"t{n}", 'UNIT="2"', 'NODE="p"').replace(
            "<TABLE ", f'<TABLE NODE="{root}" '
        )
        for n, root in enumerate(roots)
    )
    return compiled(folder, None, descriptor("".join(tables), root=""))


def test_tables_may_share_all_of_their_roots(tmp_path):
    sources = [b"<a><p>1</p></a>", b"<b><p>2</p></b>"]
    rows = [("1", 1), ("2", 2)]
    assert tables_of(two_tables(tmp_path, "a|b", "b|a"), sources) == {
        "t0": rows,
        "t1": rows,
    }


@pytest.mark.parametrize("wider", ["a|b", "*"])
def test_tables_that_share_only_some_roots_are_refused(tmp_path, wider):
    with pytest.raises(rowmill.CompileError, match="differ in their other roots"):
        two_tables(tmp_path, "a", wider)
