"""Inputs as users have them: folders, globs, archives, streams and encodings."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import random
import subprocess
import sys
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

import rowmill
from rowmill.arrow.stream import GZIP
from rowmill.runtime.errors import ParseError
from rowmill.runtime.inputs.decoding import decoding_fault, xml_as_utf8
from rowmill.runtime.inputs.names import XML_EXTENSIONS
from rowmill.runtime.inputs.plain import plain_inputs
from rowmill.runtime.inputs.sources import (
    FilesPassedOver,
    Selection,
    inputs,
    stored_size,
)
from rowmill.runtime.json.reader import JSON_EXTENSIONS

LONG = b"<a>" + random.Random(0).randbytes(60_000).hex().encode() + b"</a>"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def read(source, extensions=XML_EXTENSIONS, gzip="gzip"):
    return [
        (each.name, each.read())
        for each in inputs(source, extensions, gzip=gzip, notices=len)
    ]


def outcomes(source):
    """The content of each input, or None where it cannot be read."""
    found = []
    for each in inputs(source, XML_EXTENSIONS):
        try:
            found.append(each.read())
        except ParseError:
            found.append(None)
    return found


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


def as_folder(files):
    save({f"in/{name}": data for name, data in files.items()})


def as_zip(files):
    save({"in": zipped(files)})


def as_tar(files):
    save({"in": tarred(files)})


@pytest.mark.parametrize("store", [as_folder, as_zip, as_tar])
@pytest.mark.parametrize(
    "extensions, wanted", [(XML_EXTENSIONS, "abcd"), (JSON_EXTENSIONS, "ef")]
)
def test_a_file_with_no_extension_is_known_by_its_bytes_and_others_are_named(
    store, extensions, wanted
):
    files = {
        ".hidden.xml": b"<a/>",
        "a": b"\n<?xml version='1.0'?><a/>",
        "b.example.org!1!2.gz": gzip.compress(b"<a/>"),
        "c.20310102": "<a/>".encode("utf-16"),
        "d.bz2": bz2.compress(b"<a/>"),
        "e": b'{"a": 1}',
        "f.xz": lzma.compress(b'[\n {"a": 1}]'),
        "g.xml.bak": b"<a/>",
        "h.xml~": b"<a/>",
        "i": b"[2031-01-02 10:30] started",
        "j": b"<13>a line of a system log",
        "k": b"",
        "l": b"PAR1\x15\x04",
    }
    store(files)
    source = Selection(["in"])
    taken = [name for name, _ in read(source, extensions)]
    assert taken == [f"in/{name}" for name in files if name[0] in wanted]
    assert source.passed_over == [f"in/{n}" for n in files if n[0] not in wanted]


def test_a_file_that_is_reached_twice_is_read_once():
    save({"in/2031/a.xml": b"1", "in/2031/b.dat": b"2", "in/copy.xml": b"1"})
    Path("in/latest").symlink_to("2031")
    Path("in/soft.xml").symlink_to("2031/a.xml")
    os.link("in/2031/a.xml", "in/hard.xml")
    source = Selection(["in", "./in/2031/a.xml", "in/*/*", "in/latest", "in"])
    assert names(source) == ["in/2031/a.xml", "in/copy.xml", "in/2031/b.dat"]
    assert source.passed_over == []
    assert stored_size(source, XML_EXTENSIONS) == 3


def test_a_link_in_a_tar_is_passed_over():
    save({"in/a.xml": b"1"})
    os.link("in/a.xml", "in/b.xml")
    Path("in/c.xml").symlink_to("a.xml")
    with tarfile.open("t.tar", "w") as archive:
        archive.add("in")
    source = Selection(["t.tar"])
    assert names(source) == ["t.tar/in/a.xml"]
    assert source.passed_over == ["t.tar/in/b.xml", "t.tar/in/c.xml"]


@pytest.mark.parametrize("items", [["in"], ["in/*"], ["in/a.xml", "in/out.xml"]])
def test_an_output_is_never_an_input(items):
    save({"in/a.xml": b"1", "in/out.xml": b"2"})
    Path("in/link.xml").symlink_to("out.xml")
    source = Selection(items)
    source.is_output = os.path.realpath("in/out.xml").__eq__
    assert names(source) == ["in/a.xml"]
    source.items = ["in/out.xml"]
    with pytest.raises(ParseError, match="what this run itself writes"):
        read(source)


def test_a_caller_can_skip_inputs_and_is_shown_each_byte_once():
    save({"a.xml": LONG, "b.zip": zipped({"c.xml": b"skipped", "d.xml": b"<d/>"})})
    source, shown = Selection(["a.xml", "b.zip"]), {}

    def admits(each):
        views = shown[each.name] = []
        each.listen(lambda view: views.append(bytes(view)))
        return "c.xml" not in each.name

    source.admits = admits
    for each in inputs(source, XML_EXTENSIONS):
        each.read(1000)
        if each.seekable():
            each.seek(0)
        each.read()
    assert b"".join(shown["a.xml"]) == LONG and shown["a.xml"][-1] == b""
    assert b"".join(shown["b.zip/d.xml"]) == b"<d/>" and b"" not in shown["b.zip/c.xml"]


@pytest.mark.parametrize("size", [10, 60_000, len(LONG) + 1])
def test_a_file_that_changes_size_while_it_is_read_is_an_error(size):
    save({"a.xml": LONG})
    for each in inputs("a.xml", XML_EXTENSIONS):
        each.read(1000)
        os.truncate("a.xml", size)
        with pytest.raises(ParseError, match="a.xml.*changed size"):
            each.read()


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


COMPRESSORS = [
    (gzip.compress, "gzip"),
    (gzip.compress, GZIP),
    (bz2.compress, "gzip"),
    (lzma.compress, "gzip"),
]


@pytest.mark.parametrize("compress, module", COMPRESSORS)
@pytest.mark.parametrize("padding", [0, 4, 200_000])
def test_every_stream_of_a_compressed_file_is_read(compress, module, padding):
    parts = [b"<a>", b"", LONG, b"</a>"]
    packed = b"".join(compress(part) + bytes(padding) for part in parts)
    assert read(packed, gzip=module) == [("<bytes>", b"".join(parts))]


@pytest.mark.parametrize("compress, module", COMPRESSORS)
def test_a_later_stream_is_never_dropped_in_silence(compress, module):
    part = b"<a>some text</a>"
    stream = compress(part)
    for at in range(len(stream)):
        changed = stream[:at] + bytes([stream[at] ^ 0x55]) + stream[at + 1 :]
        with suppress(ParseError):  # or the byte, such as a time stamp, does not matter
            assert read(stream + changed + stream, gzip=module)[0][1] == 3 * part
    cut_streams = [stream[:length] for length in range(1, len(stream))]
    for rest in [b"x", b"garbage", b"\0\0\0\0garbage" * 9, *cut_streams]:
        with pytest.raises(ParseError):
            read(stream + rest, gzip=module)


@pytest.mark.parametrize(
    "attribute, value",
    [("compress_type", 98), ("flag_bits", 1), ("header_offset", 39), ("CRC", 0)],
)
def test_an_unreadable_zip_member_costs_only_itself(attribute, value):
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name in "abc":
            archive.writestr(f"{name}.xml", name)
        setattr(archive.getinfo("b.xml"), attribute, value)
    assert outcomes("a.zip") == [b"a", None, b"c"]


@pytest.mark.parametrize("at", range(3))
def test_a_damaged_tar_header_costs_only_its_member(at):
    expected = [b"a", b"b", b"c"]
    packed = bytearray(tarred({f"{text.decode()}.xml": text for text in expected}))
    packed[1024 * at] ^= 0x55
    expected[at] = None
    assert outcomes(packed) == expected


def test_tars_one_after_another_are_all_read():
    assert outcomes(tarred({"a.xml": b"a"}) + tarred({"b.xml": b"b"})) == [b"a", b"b"]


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
    ],
    ids=["unknown", "not text", "untrue"],
)
def test_an_encoding_fault_names_its_line_and_cause(data, line, reason):
    with pytest.raises(ParseError, match=reason) as caught:
        decoded(data)
    assert caught.value.line == line


@pytest.mark.parametrize(
    "data, line, reason",
    [
        (declared("cp1252", "\n" * 70_000 + "\x81").encode("latin1"), 70_002, "81"),
        (declared("UTF-16", "").encode("utf-16")[:-1], 2, "truncated"),
    ],
    ids=["bad byte", "cut short"],
)
def test_bytes_that_cannot_be_decoded_are_refused_at_their_line(data, line, reason):
    save({"sample.xml": b"<a>x</a>"})
    with pytest.raises(ParseError) as caught:
        rowmill.compile(samples="sample.xml").read(data)
    assert caught.value.line == line
    for each in plain_inputs(data):
        document = xml_as_utf8(each)
        assert reason in decoding_fault(document, document.read()[-1:])


def test_the_text_before_a_bad_byte_keeps_the_state_of_its_encoding():
    good = declared("ISO-2022-JP", "日本" * 20_000)
    data = good.encode("ISO-2022-JP") + b"\x81"
    contents = [xml_as_utf8(each).read() for each in plain_inputs(data)]
    assert contents == [good.encode() + b"\xff"]


def test_plain_inputs_are_paths_bytes_and_streams():
    save({"a.xml": LONG})
    source = [Path("a.xml"), [b"<b/>", io.BytesIO(LONG)], io.StringIO("\ufeff<é/>")]
    assert [(each.name, xml_as_utf8(each).read()) for each in plain_inputs(source)] == [
        ("a.xml", LONG),
        ("<bytes>", b"<b/>"),
        ("<stream>", LONG),
        ("<stream>", "<é/>".encode()),
    ]


@pytest.mark.parametrize(
    "source, reason",
    [
        (".", "Is a directory"),
        ("absent.xml", "No such file"),
        (gzip.compress(LONG), "unpack it first"),
        (b"PK\3\4" + bytes(30), "unpack it first"),
    ],
    ids=["folder", "missing", "gzip", "zip"],
)
def test_plain_inputs_say_what_they_cannot_read(source, reason):
    with pytest.raises(ParseError, match=reason):
        list(plain_inputs(source))


@pytest.mark.parametrize("size", [1000, len(LONG) + 1])
def test_a_plain_file_must_keep_its_size(size):
    save({"a.xml": LONG})
    with pytest.raises(ParseError, match="changed size"):
        for each in plain_inputs("a.xml"):
            os.truncate("a.xml", size)
            each.read()


@pytest.fixture
def folder_with_a_backup():
    save({"in/a.xml": b"<a><b>x</b></a>", "in/b.xml.bak": b"<a><b>y</b></a>"})
    return "passed over 1 file: 'in/b.xml.bak'"


@pytest.mark.parametrize("method", ["read", "rows", "to_arrow"])
def test_python_warns_of_the_files_that_are_passed_over(method, folder_with_a_backup):
    parser = rowmill.compile(samples="in/a.xml")
    with pytest.warns(FilesPassedOver, match=folder_with_a_backup) as caught:
        list(getattr(parser, method)("in"))
    assert len(caught) == 1


@pytest.mark.parametrize("command", ["init --sample in", "preview in"])
def test_commands_name_the_files_that_are_passed_over(command, folder_with_a_backup):
    run = [sys.executable, "-m", "rowmill", *command.split()]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    assert result.stderr.count(folder_with_a_backup) == 1
