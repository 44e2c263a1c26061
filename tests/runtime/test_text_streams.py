"""A source that is open in text mode is already decoded, whatever it declares."""

import io

import pytest

import rowmill

VALUE = "é€😀" * 50_000
XML = f'<?xml version="1.0" encoding="ISO-8859-1"?><r><x><v>{VALUE}</v></x></r>'
TABLE = """<TABLELIST><TABLE NAME="x"><ROW {}><COLUMNLIST><COLUMN {}/></COLUMNLIST>
</ROW></TABLE></TABLELIST>"""
BY_NODE = TABLE.format('NODE="x"', 'NODE="v"')
BY_PATH = TABLE.format('NODE="r/x"', 'NODE="v"')
WHOLE_LINES = TABLE.format("", 'NAME="v"')
DOCUMENTS = {
    "XML": (f"<XMLLOADFORMAT>{BY_PATH}</XMLLOADFORMAT>", XML),
    "JSON": (
        f"<JSONLOADFORMAT>{BY_NODE}</JSONLOADFORMAT>",
        f'{{"x": [{{"v": "{VALUE}"}}]}}\n',
    ),
    "text": (
        f'<TEXTLOADFORMAT ENCODING="cp1252">{WHOLE_LINES}</TEXTLOADFORMAT>',
        f"{VALUE}\n",
    ),
}


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("format", DOCUMENTS)
def test_a_text_stream_is_a_source(tmp_path, format, mark):
    descriptor, document = DOCUMENTS[format]
    (tmp_path / "d.xml").write_text(descriptor)
    parser = rowmill.compile(descriptor=tmp_path / "d.xml")
    text = mark + document
    assert [row.v for row in parser.read(io.StringIO(text))["x"]] == [VALUE]
    assert parser.to_arrow(io.StringIO(text))["x"]["v"].to_pylist() == [VALUE]


def test_each_document_of_a_text_stream_ignores_its_encoding(tmp_path):
    descriptor, document = DOCUMENTS["XML"]
    (tmp_path / "d.xml").write_text(descriptor)
    parser = rowmill.compile(descriptor=tmp_path / "d.xml")
    assert [row.v for row in parser.read(io.StringIO(2 * document))["x"]] == [VALUE] * 2


def test_a_text_stream_is_a_sample():
    parser = rowmill.compile(samples=io.StringIO("é,n\nx,1\ny,2\n"))
    (rows,) = parser.read(io.StringIO("é,n\nü,3\n")).values()
    assert rows[0][:2] == ("ü", 3)
