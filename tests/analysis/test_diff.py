"""`rowmill diff` classes each change of a schema by what it does to a descriptor."""

import json

import pytest
from click.testing import CliRunner

from cases import descriptor, element, saved, schema, table
from content_models import xsd_of
from rowmill.cli import main

BREAKS, TABLES = "breaks the parser", "changes the tables"
UNTAKEN, HARMLESS = "adds data that no column takes", "harmless"
FIELDS = "k:int", "a:int", "b", "spare"


def log(*fields, attributes=()):
    return schema(element("log", element("r*", *fields, attributes=attributes)))


def load(*columns, root='NODE="log"'):
    return descriptor(table("t", 'NODE="r" KEY="k"', *columns), root=root)


LISTED = 'NODE="k"', 'NODE="a"', 'NODE="b" LIST="false"'
SOME, ALL = load(*LISTED), load()
CLOSED = load(*LISTED, 'NODE="spare"', root='NODE="log" UNMAPPED="error"')
PINNED = load('NODE="k"', 'NODE="a" TYPE="integer"')
MARKUP = descriptor(table("t", 'NODE="r"', 'NAME="r" TYPE="xml"'))


def diff(folder, old, new, mapping):
    paths = [
        str(saved(folder, name, text))
        for name, text in {"old.xsd": old, "new.xsd": new, "d.xml": mapping}.items()
    ]
    arguments = ["diff", *paths[:2], "-d", paths[2], "--format", "json"]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def with_field(old, *new):
    at = FIELDS.index(old)
    return log(*FIELDS[:at], *new, *FIELDS[at + 1 :])


@pytest.mark.parametrize(
    ("new", "mapping", "effects", "word"),
    [
        (log(*FIELDS), SOME, [], ""),
        (with_field("a:int"), SOME, [BREAKS], "/log/r/a is gone"),
        (with_field("a:int"), ALL, [TABLES], "t.a is dropped"),
        (with_field("spare"), SOME, [HARMLESS], "/log/r/spare"),
        (with_field("a:int", "z:int"), SOME, [BREAKS, UNTAKEN], "/log/r/z"),
        (log(*FIELDS, "z?"), SOME, [UNTAKEN], "/log/r/z"),
        (log(*FIELDS, "z?"), CLOSED, [BREAKS], "refuses"),
        (log(*FIELDS, "z?"), ALL, [TABLES], "t.z is added"),
        (log(*FIELDS, element("z*", "y")), ALL, [TABLES], "/log/r/z"),
        (log(*FIELDS, "z?"), MARKUP, [HARMLESS], "/log/r/z"),
        (log(*FIELDS, attributes=["z"]), SOME, [UNTAKEN], "/log/r/@z"),
        (log(*FIELDS, attributes=["z"]), CLOSED, [BREAKS], "/log/r/@z"),
        (with_field("a:int", "a:date"), SOME, [TABLES], "t.a becomes date"),
        (with_field("a:int", "a:decimal"), PINNED, [BREAKS, HARMLESS], "t.a cannot"),
        (with_field("a:int", "a:int*"), SOME, [TABLES, HARMLESS], "list<int32>"),
        (with_field("a:int", "a:int?"), SOME, [HARMLESS], "optional"),
        (with_field("a:int", "a:long"), SOME, [TABLES], "64"),
        (with_field("k:int", "k:int?"), SOME, [BREAKS, HARMLESS], "KEY"),
        (with_field("b", "b+"), SOME, [BREAKS], "t.b"),
        (with_field("b", "b:token"), SOME, [TABLES], "whitespace"),
        (with_field("b", element("b", more='default="x"')), SOME, [TABLES], "default"),
        (with_field("spare", "spare:int+"), SOME, [HARMLESS] * 2, "repeat"),
        (log(*reversed(FIELDS)), SOME, [HARMLESS], "order"),
        (log(*reversed(FIELDS)), ALL, [TABLES, HARMLESS], "columns of t"),
        (log("k:int", "a:date", "z"), SOME, [BREAKS, TABLES, UNTAKEN, HARMLESS], "t.b"),
        (
            log(*FIELDS).replace("<xs:schema", '<xs:schema targetNamespace="urn:2"'),
            SOME,
            [BREAKS],
            "urn:2",
        ),
    ],
    ids=range(26),
)
def test_classes(new, mapping, effects, word, tmp_path):
    done = diff(tmp_path, log(*FIELDS), new, mapping)
    assert [
        change["effect"] for change in json.loads(done.stdout)
    ] == effects, done.stdout
    assert word in done.stdout
    assert done.exit_code == bool({BREAKS, TABLES} & set(effects))


def test_a_change_that_breaks_the_record_unit_has_its_proof(tmp_path):
    mapping = descriptor(table("t", 'UNIT="2"', 'NODE="a"', 'NODE="b"'))
    done = diff(tmp_path, xsd_of("(a, b)*"), xsd_of("(a?, b)*"), mapping)
    first = json.loads(done.stdout)[0]
    assert (first["effect"], done.exit_code) == (BREAKS, 1)
    assert first["proof"] == "<log><b>1</b><a>2</a><b>3</b></log>"


def test_the_descriptor_must_fit_the_old_schema(tmp_path):
    done = diff(tmp_path, with_field("b"), log(*FIELDS), SOME)
    assert done.exit_code == 1 and "unknown-path" in done.stderr and not done.stdout
