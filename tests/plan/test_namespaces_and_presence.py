"""META="namespace" and the predicate `[@a]`."""

import io
from xml.etree import ElementTree

import pytest

import rowmill
from cases import descriptor, table, tables_of

FACTS = """<unit>USD</unit><a:n c="1">1</a:n><b:n c="">2</b:n><n c="3">3</n>
<a:n xmlns:a="urn:other" c="4">4</a:n><a:n>5</a:n>"""


def test_every_engine_agrees_with_a_tree():
    data = f'<log xmlns:a="urn:a" xmlns:b="urn:b">{FACTS * 300}</log>'.encode()
    facts = table("t", 'NODE="*[@c]"', 'META="namespace"', 'NAME="v"')
    rows = tables_of(rowmill.compile(descriptor=descriptor(facts)), data)["t"]
    assert [tuple(row[:2]) for row in rows] == [
        (each.tag.rpartition("}")[0][1:], each.text)
        for each in ElementTree.fromstring(data).findall("*[@c]")
    ]


def test_presence_in_a_column_with_other_predicates():
    data = (
        b'<log><o><v>1</v><v k="">2</v><v k="x">3</v></o><o><w><v k="y"/></w></o></log>'
    )
    columns = 'NAME="a" NODE="v[@k][2]"', 'NAME="b" NODE="w[v/@k]" META="present"'
    parser = rowmill.compile(descriptor=descriptor(table("t", 'NODE="o"', *columns)))
    assert [tuple(row[:2]) for row in tables_of(parser, data)["t"]] == [
        ("3", False),
        (None, True),
    ]


@pytest.mark.parametrize(
    "row, column, message",
    [
        ("n[@c]", "", "does not say what to write"),
        ("n", 'META="namespace"', "only read"),
    ],
)
def test_neither_is_written(row, column, message):
    load = descriptor(table("t", f'NODE="{row}"', f'NAME="v" {column}'))
    with pytest.raises(rowmill.CompileError, match=message):
        rowmill.compile(descriptor=load).write([{"v": "1"}], io.BytesIO())
