"""What a descriptor's tables, keys, columns and units make of a document."""

import pytest

import rowmill
from cases import XSI, compiled, descriptor, element, error_of, schema, table, tables_of

DAYS = schema(
    element(
        "log",
        element(
            "day*",
            "place?",
            element("trip*", "to", "stop*", attributes=["km:int"]),
            "code?",
            attributes=["name"],
        ),
    )
)
LOG = """<log>
<day name="mon"><place>Ayr</place>
<trip km="4"><to>mill</to><stop>a</stop><stop>b</stop></trip>
<trip><to>quay</to></trip><code>M</code></day>
<day name="tue"><code>T</code></day>
<day name="mon"><trip km="9"><to>farm</to></trip><code>W</code></day>
</log>"""


def test_a_key_after_its_child_rows_still_reaches_them(tmp_path):
    trips = table("trip", 'NODE="trip"', 'NODE="to"', 'NODE="stop"')
    days = table("day", 'NODE="day" KEY="code"', 'NODE="code"', children=trips)
    assert tables_of(compiled(tmp_path, DAYS, descriptor(days)), LOG) == {
        "day": [("M",), ("T",), ("W",)],
        "trip": [
            ("mill", ["a", "b"], 1, "M"),
            ("quay", [], 2, "M"),
            ("farm", [], 3, "W"),
        ],
    }


def test_ancestor_values_from_before_and_after(tmp_path):
    trips = table(
        "t", 'NODE="day/trip"', 'ATTR="km"', 'NODE="../place"', 'NODE="../code"'
    )
    assert tables_of(compiled(tmp_path, DAYS, descriptor(trips)), [LOG, LOG])["t"][
        2:4
    ] == [
        (9, None, "W", 3),
        (4, "Ayr", "M", 4),
    ]


def test_tables_named_from_data_count_their_own_keys(tmp_path):
    load = descriptor(
        '<TABLE NODE="day" NAME="@name"><ROW NODE="trip"><COLUMNLIST><COLUMN NODE="to"/>'
        '</COLUMNLIST><TABLELIST><TABLE><ROW NODE="stop"><COLUMNLIST/></ROW></TABLE>'
        "</TABLELIST></ROW></TABLE>"
    )
    other = '<log><day name="sun"><trip><to>sea</to></trip></day></log>'
    assert tables_of(
        compiled(tmp_path, DAYS, load, table_prefix="J_"), [LOG, other]
    ) == {
        "J_mon": [("mill", 1), ("quay", 2), ("farm", 3)],
        "J_mon_stop": [("a", 1, 1), ("b", 2, 1)],
        "J_sun": [("sea", 1)],
        "J_sun_stop": [],
    }


def test_rows_filtered_by_a_later_value_keep_dense_keys(tmp_path):
    stops = table("stop", 'NODE="stop[2]"', 'NAME="at"')
    trips = table(
        "t", """NODE="day[@name='mon'][code='M']/trip" """, 'NODE="to"', children=stops
    )
    assert tables_of(compiled(tmp_path, DAYS, descriptor(trips)), [LOG, LOG]) == {
        "t": [("mill", 1), ("quay", 2), ("mill", 3), ("quay", 4)],
        "stop": [("b", 1, 1), ("b", 2, 3)],
    }


def test_what_no_predicate_takes_is_unmapped(tmp_path):
    xsd = schema(element("log", element("x*", element("v:string*", attributes=["k"]))))
    column = """NODE="v[@k='a']" LIST="false" """
    load = descriptor(
        table("x", 'NODE="x"', column), root='NODE="log" UNMAPPED="error"'
    )
    parser = compiled(tmp_path, xsd, load)
    assert tables_of(parser, '<log><x><v k="a">1</v></x></log>') == {"x": [("1", 1)]}
    error = error_of(parser, '<log><x><v k="a">1</v>\n<v k="b">2</v></x></log>')
    assert (error.line, error.path) == (2, "/log/x/v")


def test_a_shared_table_says_which_way_a_row_came(tmp_path):
    party = '<xs:complexType name="P"><xs:attribute name="n"/></xs:complexType>'
    sides = '<xs:element name="from" type="P"/><xs:element name="to" type="P"/>'
    xsd = schema(element("log", element("x*", sides)), party)
    children = table("party", 'NODE="from"', 'ATTR="n"')
    children += '<TABLE REF="party"><ROW NODE="to"/></TABLE>'
    parser = compiled(
        tmp_path,
        xsd,
        descriptor(table("x", 'NODE="x"', 'META="position"', children=children)),
    )
    assert parser.TABLES["party"].columns == ("n", "ID", "PARENT_ID", "PARENT_PATH")
    assert tables_of(parser, '<log><x><to n="b"/><from n="a"/></x></log>')["party"] == [
        ("b", 1, 1, "to"),
        ("a", 2, 1, "from"),
    ]


def test_xml_columns_are_canonical_and_keep_their_namespaces(tmp_path):
    load = descriptor(
        table("x", 'NODE="x"', 'NODE="note" TYPE="xml"', 'NODE="note" NAME="text"')
    )
    source = (
        f"<log xmlns:h='urn:h' xmlns:t='urn:t' {XSI}><x><note z='1' a='\"'>a<!-- c -->"
        "<h:b xsi:type='t:T'/><![CDATA[<]]></note></x></log>"
    )
    markup = (
        f'<note a="&quot;" z="1">a<h:b xmlns:h="urn:h" xmlns:t="urn:t" {XSI}'
        ' xsi:type="t:T"></h:b>&lt;</note>'
    )
    assert tables_of(compiled(tmp_path, None, load), source) == {
        "x": [(markup, "a<", 1)]
    }


def test_the_file_column_names_each_input(tmp_path):
    parser = compiled(
        tmp_path, DAYS, descriptor(table("d", 'NODE="day"', 'META="file"'))
    )
    paths = [tmp_path / "a.xml", tmp_path / "empty.xml", tmp_path / "b.xml"]
    for path, text in zip(paths, [LOG, "<log/>", "<log><day/></log>"], strict=True):
        path.write_text(text)
    names = [row[0] for row in tables_of(parser, paths)["d"]]
    assert names == [str(paths[0])] * 3 + [str(paths[2])]


@pytest.mark.parametrize(
    ("source", "line", "path", "reason"),
    [
        (
            '<log><day name="a"/>\n<day name="a"/></log>',
            2,
            "/log/day/@name",
            "'a' a second",
        ),
        ('<log><day name="a"/>\n\n<day/></log>', 3, "/log/day", "has no value"),
        (
            '<log><day name="a"><code/>\n<code>2</code></day></log>',
            2,
            "/log/day/code",
            "'2'",
        ),
        (
            '<log><day name="a">\r\n<trip km="1.5"/></day></log>',
            2,
            "/log/day/trip/@km",
            "'1.5'",
        ),
        (
            '<log><day name="a"><code>1<b/></code></day></log>',
            1,
            "/log/day/code/b",
            "no column",
        ),
        ('<log>\n<day xmlns="urn:x"/></log>', 2, "/log/day", "urn:x"),
        ("<diary/>", 1, "/diary", "not log"),
        (
            '<log><day name="a">\n<trip km="x"/></day>\n<day',
            2,
            "/log/day/trip/@km",
            "'x'",
        ),
    ],
)
def test_errors_say_where_and_what(tmp_path, source, line, path, reason):
    columns = 'ATTR="name"', 'NODE="code"', 'NODE="trip" ATTR="km"'
    load = descriptor(table("d", 'NODE="day" KEY="name"', *columns))
    error = error_of(compiled(tmp_path, DAYS, load), source)
    assert (error.line, error.path) == (line, path)
    assert reason in error.reason


def test_all_build_errors_come_in_one_run_with_the_nearest_names(tmp_path):
    columns = 'NODE="plase"', 'ATTR="nane"', 'NODE="trip"', 'NODE="../../x"'
    load = descriptor(table("d", 'NODE="day" KEY="plac"', *columns)).replace(
        "<COLUMN ", "\n<COLUMN "
    )
    with pytest.raises(rowmill.CompileError) as caught:
        compiled(tmp_path, DAYS, load)
    found = [
        (each.place.line, each.code, each.hint[:19])
        for each in caught.value.diagnostics
    ]
    assert found == [
        (2, "unknown-path", "did you mean place?"),
        (3, "unknown-path", "did you mean name?"),
        (4, "not-a-value", "use a path to one o"),
        (5, "above-the-top", ""),
        (1, "unknown-key", "did you mean plase?"),
    ]


def test_a_value_far_out_of_its_place_is_an_error_when_streaming(tmp_path):
    load = descriptor(table("t", 'NODE="day/trip"', 'NODE="../place"'))
    parser = compiled(tmp_path, DAYS, load)
    trips = f"<trip><to>{'x' * 1000}</to></trip>" * 4000
    source = f"<log><day>{trips}<place>Ayr</place></day></log>".encode()
    assert {row.place for row in parser.read(source)["t"]} == {"Ayr"}
    with pytest.raises(rowmill.ParseError, match="far later than the schema allows"):
        list(parser.rows(source))


def test_rows_stream_while_their_parent_is_open(tmp_path):
    trips = table("t", 'NODE="trip"', 'NODE="../place"', 'NODE="to"')
    parser = compiled(
        tmp_path,
        DAYS,
        descriptor(table("d", 'NODE="day"', 'NODE="code"', children=trips)),
    )

    class Endless:
        text, served = b"<log><day>", 0

        def read(self, size):
            self.text += b"<trip><to>mill</to></trip>" * (size // 26 + 1)
            data, self.text = self.text[:size], self.text[size:]
            self.served += size
            assert self.served < 20_000_000
            return data

    assert next(parser.rows(Endless())) == ("t", (None, "mill", 1, 1))


ROUNDS = schema(
    '<xs:element name="log"><xs:complexType><xs:sequence maxOccurs="unbounded">'
    f'{element("note?")}{element("sum:int")}</xs:sequence><xs:attribute name="by"/>'
    "</xs:complexType></xs:element>"
)


def test_unit_2_starts_a_record_at_a_name_seen_again(tmp_path):
    load = descriptor(table("t", 'UNIT="2"', 'NODE="note"', 'NODE="sum"', 'ATTR="by"'))
    parser = compiled(tmp_path, ROUNDS, load)
    source = (
        '<log by="me">'
        + "<note>n</note><sum>1</sum><sum>2</sum><sum>3</sum>"
        + "</log>"
    )
    assert tables_of(parser, source)["t"] == [
        ("n", 1, "me", 1),
        (None, 2, "me", 2),
        (None, 3, "me", 3),
    ]
    error = error_of(
        parser, "<log><sum>1</sum>\n<note>of the next</note><sum>2</sum></log>"
    )
    assert (error.line, error.path) == (2, "/log/note")


def test_unit_3_needs_one_wrapper(tmp_path):
    load = descriptor(
        table("t", 'UNIT="3"', 'NODE="day/place"', 'NODE="day" ATTR="name"')
    )
    parser = compiled(tmp_path, DAYS, load)
    day = '<day name="mon"><place>a</place><code/><code/></day>'
    assert tables_of(parser, f"<log>{day}</log>")["t"] == [
        ("a", "mon", 1),
        (None, "mon", 2),
    ]
    assert "unit 3" in error_of(parser, f"<log>{day * 2}</log>").reason
    with pytest.raises(rowmill.CompileError, match="note, sum"):
        compiled(tmp_path, ROUNDS, descriptor(table("t", 'UNIT="3"', 'META="file"')))
