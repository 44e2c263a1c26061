"""Reading and writing descriptors."""

from dataclasses import fields, is_dataclass, replace

import pytest

from rowmill.descriptor.model import UP, ColumnSpec, Equals, Name, Step, Target
from rowmill.descriptor.reader import read_descriptor
from rowmill.descriptor.writer import descriptor_text
from rowmill.diagnostics import CompileError, Report

EVERYTHING = """\
<XMLLOADFORMAT NODE="shop|store" UNMAPPED="error" xmlns:p="urn:p">
  <!-- comments are fine -->
  <TABLELIST NODE="aisles">
    <TABLE NODE="aisle" NAME="@label">
      <ROW NODE="item[@kind='a|b/c']" KEY="code" GROUP="false">
        <COLUMNLIST>
          <COLUMN ATTR="code"/>
          <COLUMN NODE="../../p:name[2]|:name" TYPE="Decimal(9, 2)" DECIMAL="," THOUSANDS=" "/>
          <COLUMN NODE="sold" TYPE="datetime" FORMAT="%d.%m.%Y|%Y" ZONE="-03:30" LIST="true"/>
          <COLUMN NODE='tag[info/@by="o&apos;neil"]' MAP="key/@xml:lang" DEFAULT=""/>
          <COLUMN NODE="*" UNDECLARED="true" PATTERN="&lt;(.)&#10;&amp;" NAME="größe"/>
          <COLUMN META="position"/>
        </COLUMNLIST>
        <TABLELIST>
          <TABLE><ROW NODE="part" UNDECLARED="true"><COLUMNLIST TYPE="ATTR"/></ROW></TABLE>
          <TABLE REF="whole"><ROW NODE="copy"/></TABLE>
        </TABLELIST>
      </ROW>
    </TABLE>
  </TABLELIST>
  <TABLELIST><TABLE NAME="whole"><ROW UNIT="1"/></TABLE></TABLELIST>
</XMLLOADFORMAT>
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "shop.load.xml"
        path.write_text(text, encoding="utf-8")
        report = Report()
        descriptor = read_descriptor(path, report)
        report.stop_on_errors()
        return descriptor

    return read


def placeless(value):
    if isinstance(value, tuple):
        return tuple(map(placeless, value))
    if not is_dataclass(value):
        return value
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    return replace(
        value, **{k: None if k == "place" else placeless(v) for k, v in parts.items()}
    )


def with_tables(tables):
    return f'<XMLLOADFORMAT NODE="r"><TABLELIST>{tables}</TABLELIST></XMLLOADFORMAT>'


def with_columns(columns):
    return with_tables(f"<TABLE><ROW><COLUMNLIST>{columns}</COLUMNLIST></ROW></TABLE>")


def test_what_is_read(read):
    descriptor = read(EVERYTHING)
    items, whole = descriptor.tables
    assert descriptor.node == ((Step(Name("shop")),), (Step(Name("store")),))
    assert (items.name, items.name_attribute) == (None, Name("label"))
    kind = Equals(Target((), Name("kind")), "a|b/c")
    assert items.row.node == ((Step(Name("item"), (kind,)),),)
    assert placeless(items.row.columns[1]) == ColumnSpec(
        ((UP, UP, Step(Name("name", "urn:p"), (2,))), (Step(Name("name", "")),)),
        type="decimal",
        digits=(9, 2),
        decimal=",",
        thousands=" ",
    )
    assert items.row.columns[2].formats == ("%d.%m.%Y", "%Y")
    assert items.row.columns[2].place.line == 9
    assert [items.row.takes_all, items.row.tables[0].row.takes_all] == [None, "ATTR"]
    assert (whole.row.unit, whole.row.takes_all, whole.row.columns) == (1, None, ())


def test_it_reads_back_equal(read):
    descriptor = read(EVERYTHING)
    assert placeless(read(descriptor_text(descriptor))) == placeless(descriptor)


@pytest.mark.parametrize(
    "column, says",
    [
        ('NOED="a"', "did you mean NODE?"),
        ('TYPE="intger"', "did you mean integer?"),
        ('TYPE="decimal(2,5)"', "s no greater"),
        ('LIST="yes"', "true, false"),
        ('META="postion"', "did you mean position?"),
        ('NODE="a/@b"', 'ATTR="name"'),
        ('NODE="a//b"', "names every step"),
        ('NODE="a/../b"', "start of a COLUMN's path"),
        ('NODE="a[0]"', "count from 1"),
        ('NODE="a[b=c]"', "a quoted value"),
        ('NODE="a b"', "unexpected 'b'"),
        ('NODE="a|"', "a name at the end"),
        ('NODE="q:a"', "xmlns:q"),
        ('NODE="xml:*"', "cannot have a prefix"),
        ('ATTR=":*"', "cannot have a prefix"),
        ("NODE=\"a[@*='1']\"", "name the attribute"),
        ('NODE="a" MAP="@*"', "name the attribute"),
        ('NODE="a" META="position" DEFAULT="0"', "takes no DEFAULT"),
        ('PATTERN="(a"', "not a regular expression"),
        ('FORMAT="%Q"', "bad directive"),
        ('FORMAT="%d%d"', "twice"),
        ('FORMAT="DD.MM.YYYY"', "%d.%m.%Y"),
        ('ZONE="+25:00"', "unknown zone"),
        ('ZONE="Z" TYPE="integer"', "ZONE is for TYPE datetime"),
        ('DECIMAL="," THOUSANDS=","', "cannot be the same"),
        ('THOUSANDS="."', "another DECIMAL"),
        ('META="element" ATTR="a"', "cannot go with ATTR"),
        ('META="file" LIST="true"', "cannot go with LIST"),
        ('META="position" TYPE="string"', "is an integer"),
        ('ATTR="*" TYPE="integer"', "is a map of texts"),
        (f'NODE="{"a/" * 1500}a"', "at most 200 steps"),
        ('TYPE="xml" ATTR="a"', "cannot go with ATTR"),
        ('MAP="@k" LIST="true"', "not both"),
        ('NAME=" "', "blank"),
    ],
)
def test_a_bad_column(read, column, says):
    with pytest.raises(CompileError) as caught:
        read(with_columns(f"<COLUMN {column}/>"))
    [problem] = caught.value.diagnostics
    assert says in str(problem)
    assert problem.place.text == f"<COLUMN {column}/>"


@pytest.mark.parametrize(
    "text, says",
    [
        ("", "not XML"),
        ("<XMLLOADFORMAT>", "not XML"),
        ("<schema/>", "not <schema>"),
        ("<XMLLOADFORMAT/>", "no TABLE"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><XMLLOADFORMAT/>', "DOCTYPE"),
        (with_tables("<TABEL/>"), "did you mean TABLE?"),
        (with_tables("<TABLE/>"), "needs a ROW"),
        (with_tables("<TABLE><ROW/><ROW/></TABLE>"), "one ROW"),
        (with_tables("<TABLE><ROW><COLUMN/></ROW></TABLE>"), "belongs in COLUMNLIST"),
        (with_tables('<TABLE><ROW NODE="a" UNIT="2"/></TABLE>'), "not both"),
        (with_tables('<TABLE><ROW NODE="../a"/></TABLE>'), "COLUMN's path"),
        (with_tables('<TABLE REF="t"><ROW KEY="k"/></TABLE>'), "other table's"),
        (with_columns("<COLUMN>price</COLUMN>"), "'price'"),
    ],
)
def test_a_bad_structure(read, text, says):
    with pytest.raises(CompileError) as caught:
        read(text)
    [problem] = caught.value.diagnostics
    assert says in str(problem)


def test_every_problem_in_one_run(read):
    with pytest.raises(CompileError) as caught:
        read(with_columns('\n<COLUMN TYPE="a" LIST="b"/>\n<COLUMN/>\n<COLUMN X=""/>'))
    assert [found.place.line for found in caught.value.diagnostics] == [2, 2, 4]


def test_a_missing_file(tmp_path):
    with pytest.raises(CompileError, match="cannot read the descriptor"):
        read_descriptor(tmp_path / "none.xml", Report())
