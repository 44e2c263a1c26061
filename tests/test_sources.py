"""Inputs as users have them: folders, globs, archives, streams and encodings."""

import bz2
import codecs
import gzip
import io
import lzma
import random
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from rowmill.runtime.errors import ParseError
from rowmill.runtime.inputs.decoding import xml_as_utf8
from rowmill.runtime.inputs.files import XML_EXTENSIONS
from rowmill.runtime.inputs.sources import inputs, stored_size

LONG = b"<a>" + random.Random(0).randbytes(60_000).hex().encode() + b"</a>"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def read(source):
    return [(each.name, each.read()) for each in inputs(source, XML_EXTENSIONS)]


def names(source):
    return [name for name, _ in read(source)]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


class Trickle:
    """Like a socket: it cannot seek, and gives less than is asked for."""

    def __init__(self, data):
        self.file = io.BytesIO(data)

    def read(self, size):
        return self.file.read(min(size, 97))


PACKINGS = {
    "gzip": gzip.compress,
    "gzip in parts": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda data: zipped({"a.xml": data}),
    "tar": lambda data: tarred({"a.xml": data}),
    "tar.gz": lambda data: gzip.compress(tarred({"a.xml": data})),
    "gz in zip": lambda data: zipped({"a.xml.gz": gzip.compress(data)}),
    "zip in tar": lambda data: tarred({"a.zip": zipped({"a.xml": data})}),
}


def test_each_kind_of_source_is_read_in_the_order_given(monkeypatch):
    save({"b.dat": b"1", "a.xml": b"2"})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"5")))
    mine = io.BytesIO(b"..4")
    mine.seek(2)
    assert read(["b.dat", Path("a.xml"), b"3", mine, "-"]) == [
        ("b.dat", b"1"),
        ("a.xml", b"2"),
        ("<bytes>", b"3"),
        ("<stream>", b"4"),
        ("<stdin>", b"5"),
    ]
    assert not mine.closed


def test_a_file_is_open_only_while_it_is_current():
    save({"a.xml": b"1", "b.xml": b"22"})
    found = inputs(".", XML_EXTENSIONS)
    first, second = next(found), next(found)
    assert (first.stream.closed, second.stream.closed) == (True, False)
    assert (first.size, second.size) == (1, 2)
    found.close()
    assert second.stream.closed


def test_readinto_fills_the_view_until_the_end():
    view, counts = memoryview(bytearray(50_000)), []
    for each in inputs(Trickle(LONG), XML_EXTENSIONS):
        counts += [each.readinto(view) for _ in range(4)]
    assert counts == [50_000, 50_000, len(LONG) - 100_000, 0]


WANTED = ["A.XML", "b/c.gpx", "b/d.xml.gz", "b.xml"]
UNWANTED = ["notes.txt", "notes.gz", ".x.xml", ".git/x.xml", "__MACOSX/b/x.xml"]


def test_a_folder_gives_its_files_of_the_format_in_name_order():
    save({f"in/{name}": b"" for name in UNWANTED + WANTED[::-1]})
    Path("in/b/up").symlink_to("..")
    assert names("in") == [f"in/{name}" for name in WANTED]


@pytest.mark.parametrize("pack, order", [(zipped, -1), (tarred, 1)])
def test_members_are_chosen_like_files(pack, order):
    save({"in": pack(dict.fromkeys(UNWANTED + WANTED[::order], b"x"))})
    assert names("in") == [f"in/{name}" for name in WANTED]


def test_globs():
    save({"in/2.xml": b"", "in/1.xml": b"", "in/deep/3.xml": b"", "in[1].xml": b""})
    assert names("in/*.xml") == ["in/1.xml", "in/2.xml"]
    assert names("in/**") == ["in/1.xml", "in/2.xml", "in/deep/3.xml"]
    assert names("in[1].xml") == ["in[1].xml"]


@pytest.mark.parametrize(
    "source, reason",
    [
        ("missing.xml", "no such file"),
        ("*.nothing", "no file matches"),
        ("folder", "holds no file that ends in .xml"),
        ("other.zip", "holds no file that ends in .xml"),
        ("empty.tar", "holds no file that ends in .xml"),
        ("<a>text</a>", "as io.StringIO"),
        (b"\x28\xb5\x2f\xfd....", "unpack it first"),
        (b"PAR1\x15\x04\xbe", "Parquet or a database"),
        (b"SQLite format 3\0\xdf", "Parquet or a database"),
    ],
)
def test_nothing_to_read_is_an_error(source, reason):
    save({"folder/a.txt": b"", "other.zip": zipped({"a.txt": b""})})
    save({"empty.tar": tarred({})})
    with pytest.raises(ParseError, match=reason):
        read(source)


@pytest.mark.parametrize("packing", PACKINGS)
def test_packing_is_known_by_its_bytes(packing):
    packed = PACKINGS[packing](LONG)
    save({"data": packed})
    for source in ("data", packed, Trickle(packed)):
        assert [data for _, data in read(source)] == [LONG]


def test_text_that_resembles_a_magic_number_is_text():
    for data in (b"BZh9 is a code", b"x" * 256 + b"mustard" + b" " * 400):
        assert read(data) == [("<bytes>", data)]


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_file_cut_short_is_an_error(packing):
    packed = PACKINGS[packing](LONG)
    for length in (300, len(packed) // 2):
        with pytest.raises(ParseError, match="cut short|truncated|end of data"):
            read(packed[:length])


def test_a_tar_never_ends_early_in_silence():
    whole = tarred({"a.xml": b"1", "b.xml": b"2"})
    for damaged in (whole[:1024], whole[:1100], whole[:1024] + b"?" + whole[1025:]):
        with pytest.raises(ParseError, match="damaged"):
            read(damaged)


def test_a_damaged_file_does_not_hide_the_next():
    found = inputs([gzip.compress(b"<a/>")[:-5], b"<b/>"], XML_EXTENSIONS)
    with pytest.raises(ParseError, match="cut short"):
        next(found).read()
    assert next(found).read() == b"<b/>"


def test_packing_without_end_is_refused():
    data = b"<a/>"
    for _ in range(20):
        data = gzip.compress(data)
    with pytest.raises(ParseError, match="layers deep"):
        read(data)


def test_progress_adds_up_to_the_stored_size():
    files = {"in/a.xml": LONG, "in/b.xml.gz": gzip.compress(LONG)}
    save(files)
    source, counts = ["in", b"<a/>"], []
    for each in inputs(source, XML_EXTENSIONS, counts.append):
        each.read()
    total = sum(map(len, files.values())) + 4
    assert sum(counts) == stored_size(source, XML_EXTENSIONS) == total
    assert stored_size(["in", io.BytesIO()], XML_EXTENSIONS) is None


def decoded(data):
    for each in inputs(data, XML_EXTENSIONS):
        document = xml_as_utf8(each)
        content = document.read()
        assert document.size in (None, len(content))
        return content.decode(), document.encoding


def declared(encoding, text):
    return f"<?xml version='1.0' encoding='{encoding}'?>\n<a>{text}</a>"


@pytest.mark.parametrize("repeats", [1, 50_000])
@pytest.mark.parametrize(
    "encoding, text",
    [
        ("UTF-8", "é€"),
        ("US-ASCII", "e"),
        ("ISO-8859-1", "é"),
        ("windows-1252", "€"),
        ("Shift_JIS", "日本x"),
        ("ISO-2022-JP", "日本x"),
        ("GB18030", "中😀x"),
        ("UTF-16LE", "é😀"),
        ("UTF-16BE", "é😀"),
        ("UTF-32BE", "é😀"),
        ("IBM500", "é!"),
    ],
)
def test_a_declared_encoding(encoding, text, repeats):
    document = declared(encoding, text * repeats)
    assert decoded(document.encode(encoding)) == (
        document,
        codecs.lookup(encoding).name,
    )


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
)
def test_a_byte_order_mark_decides_and_is_dropped(encoding):
    document = declared("ISO-8859-1", "é")
    assert decoded(f"\ufeff{document}".encode(encoding)) == (document, encoding)


def test_the_declaration_may_follow_blank_lines():
    document = "\r\n" * 1000 + declared("latin1", "é")
    assert decoded(document.encode("latin1"))[0] == document


@pytest.mark.parametrize(
    "data, line, reason",
    [
        (b"\n" + declared("klingon", "").encode(), 2, "unknown encoding 'klingon'"),
        (declared("zlib", "").encode(), 1, "unknown encoding 'zlib'"),
        (declared("UTF-16", "").encode(), 1, "'UTF-16' but is not saved in it"),
        (declared("cp1252", "\n" * 70_000 + "\x81").encode("latin1"), 70_002, "81"),
        (declared("UTF-16", "").encode("utf-16")[:-1], 2, "truncated"),
    ],
    ids=["unknown", "not text", "untrue", "bad byte", "cut short"],
)
def test_an_encoding_fault_names_its_line_and_cause(data, line, reason):
    with pytest.raises(ParseError, match=reason) as caught:
        decoded(data)
    assert caught.value.line == line
