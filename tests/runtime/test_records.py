"""`records()`: what the property tests do not reach."""

import io
import pickle

import pytest

import rowmill
from cases import compiled, descriptor, table
from nested_cases import PARTS, XSD, log, order, orders, ref


def quantities(records):
    return [(each.number, [line.quantity for line in each.lines]) for each in records]


@pytest.mark.parametrize("engine", ["machine", "patterns"])
def test_orders_with_one_key_keep_their_own_lines(tmp_path, engine):
    parser = compiled(tmp_path, XSD, orders(row='NODE="order" KEY="number"'))
    found = parser.records(log(order(1, 5), order(1), order(1, 6, 7)), engine=engine)
    assert quantities(found) == [(1, [5]), (1, []), (1, [6, 7])]


@pytest.mark.parametrize(
    "load, part", [(orders(), order(1, 2)), (PARTS, "<part><kit/></part>")]
)
def test_records_come_while_the_source_is_read(tmp_path, load, part):
    source = io.BytesIO(log(*[part] * 100_000))
    records = compiled(tmp_path, None, load).records(source, block_size=4096)
    assert next(records) and source.tell() < len(source.getvalue()) / 2


@pytest.mark.parametrize("size", [None, 40])
def test_a_rejected_order_takes_its_lines_with_it(tmp_path, size):
    parser, rejects = compiled(tmp_path, XSD, orders()), []
    broken = log(order(8, 8), order(9, 9))[:-3]
    sources = [
        log(order(1, 1), order(2, 2, "x"), order(3, 3)),
        broken,
        log(order(4, 4)),
    ]
    found = parser.records(sources, rejects=rejects.append, block_size=size)
    assert quantities(found) == [(1, [1]), (3, [3]), (4, [4])] and len(rejects) == 2


@pytest.mark.parametrize("size", [None, 16])
def test_lines_wait_for_a_value_that_stands_after_them(tmp_path, size):
    lines = table("lines", 'NODE="line"', 'NODE="sku"', 'NODE="../note" NAME="said"')
    late = order(1, 5, 6).replace("</order>", "<note>n</note></order>")
    first, second = compiled(tmp_path, None, orders(lines)).records(
        log(late, order(2, 7)), block_size=size
    )
    assert (first.lines, second.lines) == ([("s5", "n"), ("s6", "n")], [("s7", None)])


@pytest.mark.parametrize("size", [None, 16])
def test_recursion_nests_from_either_table(tmp_path, size):
    parser = compiled(tmp_path, None, PARTS)
    tree = '<part p="a"><kit k="1"><part p="b"><kit k="2"/></part></kit><kit k="3"/></part>'
    source = log(tree, '<part p="c"/>', tree)
    kits = [("1", [("b", [("2", [])])]), ("3", [])]
    assert list(parser.records(source, block_size=size)) == [
        ("a", kits),
        ("c", []),
        ("a", kits),
    ]
    assert list(parser.records(source, "kits", block_size=size)) == kits * 2


def test_recursion_may_be_deeper_than_calls(tmp_path):
    parser = compiled(tmp_path, None, PARTS)
    source = log("<part><kit>" * 600 + "</kit></part>" * 600)
    parser.write(parser.records(source), out := io.BytesIO())
    assert parser.read(out.getvalue()) == parser.read(source)


def test_json_and_text(tmp_path):
    parser = rowmill.compile(
        samples=(data := b'[{"a": 1, "b": [{"c": 2}, {"c": 3}]}, {"a": 4}]')
    )
    assert list(parser.records(data)) == [(1, [(2,), (3,)]), (4, [])]
    items = table("items", 'TAG="I"', 'TAG="V"')
    text = descriptor(table("boxes", 'TAG="B"', 'TAG="N"', children=items), root="")
    parser = compiled(tmp_path, None, text.replace("XMLLOAD", "TEXTLOAD"))
    source = b"<B><N>1<I><V>x</I><I><V>y</I></B><B><N>2</B>"
    assert list(parser.records(source)) == [("1", [("x",), ("y",)]), ("2", [])]


def test_a_list_gives_way_to_a_column_of_its_name(tmp_path):
    load = orders(table("Note", 'NODE="line"', 'NODE="sku" NAME="class"'))
    (record,) = compiled(tmp_path, XSD, load).records(log(order(1, 5)))
    assert record._fields == ("number", "note", "Note_rows")
    assert pickle.loads(pickle.dumps(record)).Note_rows[0].class_ == "s5"


@pytest.mark.parametrize(
    "name, message",
    [
        (None, "several outermost"),
        ("c", "none of the tables"),
        ("b", "named from the data"),
    ],
)
def test_what_has_no_records_is_refused_before_reading(tmp_path, name, message):
    named = table("@v", 'NODE="x"', 'ATTR="w"')
    load = descriptor(
        table("a", 'NODE="a"', 'ATTR="v"'),
        table("b", 'NODE="b"', 'ATTR="v"', children=named),
    )
    with pytest.raises(ValueError, match=message):
        compiled(tmp_path, None, load).records("no such file", name)


def test_rows_that_come_after_their_parent_are_never_dropped(tmp_path):
    boxes = table("boxes", 'NODE="box"', 'ATTR="v"')
    lids = table("lids", 'NODE="box/lid"', 'ATTR="v"', children=ref("boxes", "box"))
    parser = compiled(tmp_path, None, descriptor(boxes, lids))
    source = log("<box>", *["<lid><box/></lid>"] * 50, "</box>")
    options = {"block_size": 16, "engine": "machine"}
    with pytest.raises(rowmill.ParseError, match="cannot be nested"):
        list(parser.records(source, "lids", **options))
    with pytest.raises(rowmill.ParseError, match="cannot be nested"):
        parser.to_arrow(source, nested=True, **options)
