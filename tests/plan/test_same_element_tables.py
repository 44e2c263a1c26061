"""A child table whose rows are its parent's own elements."""

import pytest

from cases import (
    compiled,
    descriptor,
    table,
    tables_of,
)


@pytest.mark.parametrize("row", ["x", "x[@k='b']"])
def test_a_child_table_on_its_parents_element_joins_it(tmp_path, row):
    child = table("detail", "", 'NODE="v"', 'ATTR="k" LIST="true"')
    parent = table("head", f'NODE="{row}" KEY="k"', 'ATTR="k"', children=child)
    parser = compiled(tmp_path, None, descriptor(parent))
    assert tables_of(parser, '<log><x k="b"><v>1</v></x></log>') == {
        "head": [("b",)],
        "detail": [("1", ["b"], 1, "b")],
    }
