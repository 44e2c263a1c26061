"""A refusal names its cause, and the way on."""

import io
import zipfile

import pytest

from cases import compiled, descriptor, error_of, saved, table
from loads import in_empty_folder, run  # noqa: F401
from rowmill import ParseError


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    load = descriptor(table("x", 'NODE="x"', 'NODE="v"'), root='NODE="r"')
    return compiled(tmp_path_factory.mktemp("values"), None, load)


def workbook():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in ("[Content_Types].xml", "xl/workbook.xml"):
            archive.writestr(name, "<a/>")
    return data.getvalue()


@pytest.mark.parametrize("name", ["a.xml", "a.csv", "a.json", "a.bin"])
@pytest.mark.parametrize(
    "cause, content",
    {
        "signed PKCS#7": b"\x30\x80\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02\xa0<r/>",
        "PDF": b"%PDF-1.7\n%\xe2\xe3",
        "7z": b"7z\xbc\xaf\x27\x1c\0\4",
        "xlsx": workbook(),
        "binary file": b"\x81\x02\xfe\x93\0\x07\xff",
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_binary_file_is_named(tmp_path, name, cause, content):
    saved(tmp_path, name, content)
    said = run("load", name, "-o", "out", status=1)
    assert cause in said and "1252" not in said


@pytest.mark.parametrize(
    "text, line, cause",
    [
        ("<r>\n<a>\n<x/>\n</r>", 4, "<a>, of line 2, is never closed"),
        ("\n<r>\n<x/>\n", 4, "<r>, of line 2, is never closed"),
        ("<!-- -->\n\n<!DOCTYPE r [\n<!ELEMENT>]><r/>", 4, "cannot read the DOCTYPE"),
        ("<r>\n<x\uff11/></r>", 2, "fifth edition"),
        ('<r><x \uff76="1"/></r>', 1, "U+FF76"),
        ("<r>\n<x><v>a ]]> b</v></x></r>", 2, "must be written ]]&gt;"),
        ("<r>\n<!-- a -- b --></r>", 2, "a comment cannot hold --"),
        ("HTTP/1.1 200 OK\n\n<r/>", 1, "the text before the first tag"),
        ("<r>\n<x a=1/></r>", 2, "value needs quotes"),
        ("<r>\n<x checked></x></r>", 2, "needs a value"),
        ("<r>\n<x>\uffff</x></r>", 2, "cannot hold U+FFFE or U+FFFF"),
        ("<r>\n<x>&#55357; </x></r>", 2, "half a surrogate pair"),
    ],
)
def test_malformed_xml_has_its_cause_and_line(parser, text, line, cause):
    error = error_of(parser, text)
    assert error.line == line and cause in error.reason_and_hint


@pytest.mark.parametrize("chunks", [[b"<r><x>", b"</x></r>"], ["<r><x>", "</x></r>"]])
def test_a_generator_of_chunks_is_named(parser, chunks):
    for read in (parser.read, parser.to_arrow):
        with pytest.raises(ParseError, match="if these are chunks of one"):
            read(chunk for chunk in chunks)


def test_an_async_source_is_named(parser):
    class Reader:
        async def read(self, size):
            return b""

    async def chunks():
        yield b"<r/>"

    for read in (parser.read, parser.to_arrow):
        for source in (Reader(), chunks()):
            with pytest.raises(TypeError, match="is read with await"):
                read(source)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("start", ["", "\n"])
def test_a_wide_encoding_with_no_mark_is_not_taken_for_damage(parser, encoding, start):
    data = f"{start}<r>{'<x><v>日本</v></x>' * 50}</r>".encode(encoding)
    for options in ({"engine": "patterns", "block_size": 100}, {"repair": True}):
        assert [row.v for row in parser.read(data, **options)["x"]] == ["日本"] * 50
