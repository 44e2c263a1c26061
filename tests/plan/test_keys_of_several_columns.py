"""KEY="a b": checked when reading, and a group's identity when writing."""

import io
import runpy

import pytest

import rowmill
from cases import compiled, descriptor, readers, saved, table
from loads import in_empty_folder, run  # noqa: F401

LINES = table("lines", 'NODE="l"', 'NAME="sku"')
COLUMNS = 'ATTR="org"', 'ATTR="no" TYPE="decimal"', 'ATTR="v"'
REPORTS = descriptor(table("t", 'NODE="r" KEY="org no"', *COLUMNS, children=LINES))


def test_the_table_keeps_its_id_for_its_children(tmp_path):
    parser = compiled(tmp_path, None, REPORTS)
    about = parser.TABLES["t"]
    assert (about.key, about.unique, about.required) == ("ID", *[("org", "no")] * 2)
    # Joined by a space or by nothing, these keys would be alike.
    source = b'<log><r org="a 1" no="1"/><r org="a" no="11"><l>x</l></r><r org="a1" no="1"/></log>'
    for read in readers(parser):
        assert read(source)["lines"] == [("x", 1, 2)]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (
            '<r org="a" no="7.0"/>',
            r"key \(org, no\) of the table t is 'a', '7.*' a second",
        ),
        ('<r org="a"/>', "the key no of the table t has no value"),
    ],
)
def test_a_repeat_or_a_missing_part_is_an_error_or_a_reject(tmp_path, bad, reason):
    parser = compiled(tmp_path, None, REPORTS)
    good = "".join(f'<r org="{org}" no="{n}"/>\n' for org in "ab" for n in range(100))
    source = f"<log>{good}{bad}</log>".encode()
    for read in readers(parser):
        with pytest.raises(rowmill.ParseError, match=reason) as caught:
            read(source, block_size=500)
        assert caught.value.line == 201
        rejects = []
        assert len(read(source, rejects=rejects.append)["t"]) == 200
        assert [reject.record for reject in rejects] == [bad]


def test_a_name_with_a_space_is_one_column(tmp_path):
    columns = 'ATTR="a"', 'ATTR="b"', 'ATTR="c" NAME="a b"'
    load = descriptor(table("t", 'NODE="r" KEY="a b"', *columns))
    assert compiled(tmp_path, None, load).TABLES["t"].key == "a b"
    for key, code in ("a z", "unknown-key"), ("a a", "contradiction"):
        with pytest.raises(rowmill.CompileError, match=code):
            compiled(tmp_path, None, load.replace('KEY="a b"', f'KEY="{key}"'))


def test_text_and_a_lean_module_check_it_too(tmp_path):
    fields = 'SEPARATOR="," HEADER="true"'
    rows = table(
        "t", 'DELIMITER="{EOL}" KEY="a b"', 'NAME="a"', 'NAME="b"', fields=fields
    )
    parser = compiled(tmp_path, None, descriptor(rows, root="").replace("XML", "TEXT"))
    with pytest.raises(rowmill.ParseError, match=":4:.*second time"):
        parser.read(b"a,b\n1,1\n1,2\n1,1\n")
    saved(tmp_path, "d.xml", REPORTS)
    run("generate", "-d", "d.xml", "--lean", "-o", "made.py")
    with pytest.raises(ValueError, match="second time"):
        runpy.run_path("made.py")["read"](
            b"<log>%b</log>" % (b'<r org="a" no="1"/>' * 2)
        )


def test_the_writer_groups_by_it(tmp_path):
    parser = compiled(tmp_path, None, REPORTS)

    def written(rows):
        parser.write(rows, out := io.BytesIO())
        return parser.read(out.getvalue())

    first = {"org": "a", "no": 1, "v": "x", "sku": "s"}
    tables = written([first, first | {"sku": "t"}, first | {"no": 2}])
    assert [line.PARENT_ID for line in tables["lines"]] == [1, 1, 2]
    assert written(tables) == tables
    with pytest.raises(rowmill.WriteError, match="with org 'a', no '1' has 'y' here"):
        written([first, first | {"v": "y"}])
    with pytest.raises(rowmill.WriteError, match="column no"):
        written([first | {"no": None}])
