"""Small schemas and descriptors, and every way to read a document with them."""

import subprocess
import sys

import pytest

import rowmill

XSI = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
BOUNDS = {
    "?": 'minOccurs="0"',
    "*": 'minOccurs="0" maxOccurs="unbounded"',
    "+": 'maxOccurs="unbounded"',
}


def element(name, *children, attributes=(), more=""):
    """`price:decimal?` is an optional decimal; children make it a sequence of them."""
    bounds = BOUNDS.get(name[-1], "")
    name, _, type_ = name.rstrip("?*+").partition(":")
    start = f'<xs:element name="{name}" {bounds} {more}'
    if not children and not attributes:
        return f'{start} type="xs:{type_ or "string"}"/>'
    declared = "".join(
        '<xs:attribute name="{}" type="xs:{}"/>'.format(*f"{each}:string".split(":"))
        for each in attributes
    )
    inner = "".join(each if each[0] == "<" else element(each) for each in children)
    content = f"<xs:sequence>{inner}</xs:sequence>{declared}"
    if type_:
        extension = f'<xs:extension base="xs:{type_}">{declared}</xs:extension>'
        content = f"<xs:simpleContent>{extension}</xs:simpleContent>"
    return f"{start}><xs:complexType>{content}</xs:complexType></xs:element>"


def schema(*parts):
    return f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{"".join(parts)}</xs:schema>'


def table(name, row, *columns, children="", fields=""):
    """`row`, each of `columns` and `fields` (of COLUMNLIST) are attributes, as written."""
    listed = "".join(f"<COLUMN {column}/>" for column in columns)
    inner = f"<TABLELIST>{children}</TABLELIST>" if children else ""
    start = f"COLUMNLIST {fields}".rstrip()
    content = f"<{start}>{listed}</COLUMNLIST>{inner}"
    return f'<TABLE NAME="{name}"><ROW {row}>{content}</ROW></TABLE>'


def descriptor(*tables, root='NODE="log"'):
    listed = "".join(tables)
    return f"<XMLLOADFORMAT {root}><TABLELIST>{listed}</TABLELIST></XMLLOADFORMAT>"


def saved(folder, name, text):
    if text is None:
        return None
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def compiled(folder, xsd, load, **options):
    return rowmill.compile(
        saved(folder, "schema.xsd", xsd), saved(folder, "load.xml", load), **options
    )


def readers(parser):
    """Each gives `{table: [tuple, ...]}`."""

    def python(engine):
        def read(source, **options):
            tables = parser.read(source, engine=engine, **options)
            return {name: list(map(tuple, rows)) for name, rows in tables.items()}

        return read

    def arrow(engine, threads):
        def read(source, **options):
            tables = parser.to_arrow(source, threads, engine=engine, **options)
            return {
                name: [
                    tuple(row.values())
                    for row in rows.to_pylist(maps_as_pydicts="strict")
                ]
                for name, rows in tables.items()
            }

        return read

    lanes = [python("machine"), python("patterns"), arrow("patterns", 1)]
    return [*lanes, arrow("scanner", 1), arrow("scanner", 2)]


def encoded(source):
    if isinstance(source, list):
        return list(map(encoded, source))
    return source.encode() if isinstance(source, str) else source


def tables_of(parser, source, **options):
    """The rows, once every engine has agreed on them, at two block sizes."""
    found = [
        read(encoded(source), **{"block_size": size, **options})
        for read in readers(parser)
        for size in (None, 300)
    ]
    assert all(each == found[0] for each in found), found
    return found[0]


def error_of(parser, source, **options):
    """The error, once every engine has agreed on it."""
    errors = []
    for read in readers(parser):
        for size in (None, 300):
            with pytest.raises(rowmill.ParseError) as caught:
                read(encoded(source), **{"block_size": size, **options})
            errors.append(caught.value)
    assert len(set(map(str, errors))) == 1, errors
    return errors[0]


def command(*arguments, cwd=None, stdin=None):
    done = subprocess.run(
        [sys.executable, "-m", "rowmill", *map(str, arguments)],
        capture_output=True,
        cwd=cwd,
        input=stdin,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done
