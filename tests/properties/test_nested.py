"""The nested forms are the flat tables joined, and records are written as they were read."""

import io
from collections import defaultdict

import pyarrow as pa
import pytest
from lxml import etree

import rowmill
from random_cases.cases import Case, first_case, seeds
from random_cases.engines import assert_same, compiled, exact


def has_child_rows(case):
    is_named_by_data = 'NAME="@' in str(case.descriptor)
    return not is_named_by_data and case.has_rows() and len(case.oracle().tables) > 1


def is_recursive(tables, name):
    above, found = [name], set()
    while above:
        parents = set(tables[above.pop()].joins.values()) - found
        found |= parents
        above += parents
    return name in found


class Joined:
    """Joins flat rows by their keys. For Arrow, the tables in `apart` go into no other."""

    def __init__(self, tables, rows, apart=None):
        self.tables, self.rows = tables, rows
        self.is_arrow, self.apart = apart is not None, apart or ()
        self.children = defaultdict(list)
        for name, table in tables.items():
            for column, parent in table.joins.items():
                by_key = defaultdict(list)
                for row in rows[name]:
                    by_key[repr(row[column])].append(row)
                self.children[parent].append((name, by_key))

    def nested(self, name, row):
        """The values of the row's data columns, and then its lists."""
        table, children = self.tables[name], self.children[name]
        hidden = {*table.joins, table.key if table.is_key_generated else None}
        is_only_column = self.is_arrow and not (children or row.keys() - hidden)
        if is_only_column or any(child in self.apart for child, _ in children):
            hidden.discard(table.key)
        values = [v for c, v in row.items() if name in self.apart or c not in hidden]
        return values + [
            [self.nested(child, inner) for inner in by_key[repr(row[table.key])]]
            for child, by_key in children
            if child not in self.apart
        ]

    def without_parent(self, name):
        joins = self.tables[name].joins
        return [row for row in self.rows[name] if all(row[c] is None for c in joins)]


def as_lists(value):
    return (
        [as_lists(each) for each in value] if isinstance(value, list | tuple) else value
    )


def struct_values(row, fields):
    return [
        (
            [struct_values(inner, field.type.value_type) for inner in row[field.name]]
            if pa.types.is_list(field.type)
            and pa.types.is_struct(field.type.value_type)
            else row[field.name]
        )
        for field in fields
    ]


def check_records(case, parser, **options):
    tables = parser.TABLES
    flat = {
        name: [dict(zip(tables[name].columns, row, strict=True)) for row in rows]
        for name, rows in parser.read(case.inputs).items()
    }
    joined = Joined(tables, flat)
    for name, table in tables.items():
        if table.parent and is_recursive(tables, name):
            continue
        rows = flat[name] if table.parent else joined.without_parent(name)
        wanted = [joined.nested(name, row) for row in rows]
        found = as_lists(list(parser.records(case.inputs, name, **options)))
        assert_same(exact(found), exact(wanted), f"records of {name}")


def check_arrow(case, parser, **options):
    tables, notices = parser.TABLES, []
    flat = {n: rows.to_pylist() for n, rows in parser.to_arrow(case.inputs).items()}
    apart = {name for name in tables if is_recursive(tables, name)}
    joined = Joined(tables, flat, apart)
    found = parser.to_arrow(case.inputs, nested=True, notices=notices.append, **options)
    assert found.keys() == apart | {n for n, t in tables.items() if not t.parent}
    assert all(name in "".join(notices) for name in apart) and bool(notices) == bool(
        apart
    )
    for name, nested in found.items():
        nested.validate(full=True)
        rows = flat[name] if name in apart else joined.without_parent(name)
        wanted = [joined.nested(name, row) for row in rows]
        got = [struct_values(row, nested.schema) for row in nested.to_pylist()]
        assert_same(exact(got), exact(wanted), f"the nested table {name}")


@pytest.mark.filterwarnings("ignore::rowmill.api.WidenedColumn")
@pytest.mark.parametrize("is_draft", [False, True])
@pytest.mark.parametrize("seed", seeds(12))
def test_nested_forms_are_the_tables_joined(seed, is_draft, tmp_path):
    if is_draft:
        case = Case(seed, tmp_path, None, valid=True)
    else:
        case = first_case(has_child_rows, seed, tmp_path)
    with case.shown_on_failure():
        root = case.schema.root.name
        parser = rowmill.compile(case.xsd, root=root) if is_draft else compiled(case)
        for size in case.block_sizes()[:2]:
            engine = case.rng.choice(("machine", "patterns"))
            check_records(case, parser, engine=engine, block_size=size)
            check_arrow(case, parser, block_size=size)


def as_dict(record):
    """The record as a user would write it down, without its nulls."""
    return {
        name: (
            [as_dict(each) if hasattr(each, "_fields") else each for each in value]
            if isinstance(value, list)
            else value
        )
        for name, value in record._asdict().items()
        if value is not None
    }


@pytest.mark.parametrize("seed", seeds(16))
def test_written_records_read_back_the_same(seed, tmp_path):
    case = Case(seed, tmp_path, None, valid=True, ordered=True)
    with case.shown_on_failure():
        samples = case.inputs if seed % 2 else None
        parser = rowmill.compile(case.xsd, root=case.schema.root.name, samples=samples)
        outermost = [name for name, table in parser.TABLES.items() if not table.parent]
        libxml2 = etree.XMLSchema(file=case.xsd)

        def records_of(source):
            return {name: list(parser.records(source, name)) for name in outermost}

        def written(records):
            parser.write(records, out := io.BytesIO())
            return out.getvalue()

        records = records_of(case.inputs[0])
        case.save("written.xml", document := written(records))
        libxml2.assertValid(etree.fromstring(document))
        for name, again in records_of(document).items():
            assert_same(exact(as_lists(again)), exact(as_lists(records[name])), name)
        if len(outermost) == 1 < len(parser.TABLES):
            (own,) = records.values()
            assert written(iter(own)) == written(list(map(as_dict, own))) == document
