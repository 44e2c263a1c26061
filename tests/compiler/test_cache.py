"""A parser from the cache is the one that its files would compile to now."""

import io
import os
import subprocess
import sys

import pytest

import rowmill
from cases import descriptor, element, saved, schema, table

READ = """
import sys, rowmill
parser = rowmill.compile("main.xsd", "load.xml", table_prefix=sys.argv[1])
print({name: [row[0] for row in rows] for name, rows in parser.read(b"<log><v>07</v></log>").items()})
print("xmlschema" in sys.modules)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(prefix="", **files):
        for name, text in files.items():
            os.utime(saved(tmp_path, name.replace("_", "."), text), (1e9, 1e9))
        arguments = [sys.executable, "-c", READ, prefix]
        tables, compiled = subprocess.check_output(
            arguments, cwd=tmp_path, text=True
        ).splitlines()
        return tables, compiled == "True"

    monkeypatch.setenv("ROWMILL_CACHE_DIR", str(tmp_path / "cache"))
    first = run(
        main_xsd=schema('<xs:include schemaLocation="part.xsd"/>'),
        part_xsd=schema(element("log", "v:int*")),
        load_xml=descriptor(table("t", 'NODE="v"', 'NAME="v"')),
    )
    assert first == ("{'t': [7]}", True)
    return run


def test_it_is_used_until_any_input_changes(run):
    assert run() == ("{'t': [7]}", False)
    assert run("p_") == ("{'p_t': [7]}", True)
    assert run(part_xsd=schema(element("log", "v:token*"))) == ("{'t': ['07']}", True)
    assert run(load_xml=descriptor(table("u", 'NODE="v"', 'NAME="v"'))) == (
        "{'u': ['07']}",
        True,
    )


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda text: text.replace("INTEGER", "DOUBLE")]
)
def test_a_damaged_entry_is_compiled_again(run, tmp_path, damage):
    (entry,) = (tmp_path / "cache/parsers").iterdir()
    entry.write_text(damage(entry.read_text()))
    assert run() == ("{'t': [7]}", True)


def test_it_is_not_used_once_another_file_would_be_imported(run, tmp_path):
    def part(namespace, type_):
        simple = f'<xs:simpleType name="T"><xs:restriction base="xs:{type_}"/></xs:simpleType>'
        return schema(simple).replace(">", f' targetNamespace="{namespace}">', 1)

    log = element("log", "v:int*").replace('"xs:int"', '"o:T" xmlns:o="urn:o"')
    (tmp_path / "more").mkdir()
    main = schema('<xs:import namespace="urn:o" schemaLocation="more/o.xsd"/>', log)
    assert run(main_xsd=main, O_xsd=part("urn:o", "int"))[0] == "{'t': [7]}"
    saved(tmp_path, "more/o.xsd", part("urn:o", "token"))
    assert run()[0] == "{'t': ['07']}"

    main = schema('<xs:import namespace="urn:o"/>', log)
    assert run(main_xsd=main, A_xsd=part("urn:a", "int"))[0] == "{'t': [7]}"
    assert run()[1] is False
    assert run(A_xsd=part("urn:o", "int"))[1] is True


def test_a_load_keeps_a_descriptor_alone_unless_it_follows_the_data(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("ROWMILL_CACHE_DIR", str(tmp_path / "cache"))
    path = tmp_path / "load.xml"

    def loaded(body):
        source = f"<log><r>{body}</r></log>".encode()
        rowmill.load(source, tmp_path / "out.csv", descriptor=path, if_exists="replace")
        return (tmp_path / "out.csv").read_text().split(",")[0]

    for columns, names, entries in ([], "ab", 0), (['NODE="a"'], "aa", 1):
        path.write_text(descriptor(table("t", 'NODE="r"', *columns)))
        os.utime(path, (1e9, 1e9))
        assert loaded("<a>1</a>") + loaded("<b>2</b>") == names
        assert len(os.listdir(tmp_path / "cache/parsers")) == entries


def test_a_cached_parser_writes_by_the_files_it_was_made_of(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (rowmill.compile("main.xsd", "load.xml") for _ in range(2))
    monkeypatch.chdir(tmp_path.parent)
    out = io.BytesIO()
    first.write([{"v": 7}], out)
    assert b"<v>7</v>" in out.getvalue()
    saved(tmp_path, "load.xml", descriptor(table("u", 'NODE="v"', 'NAME="v"')))
    with pytest.raises(ValueError, match="has changed since"):
        second.write([{"v": 7}], io.BytesIO())
