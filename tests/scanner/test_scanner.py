"""What the scanner takes, and how its kernels are kept."""

import io
import os
import subprocess
import sys
import threading

import pytest

from cases import compiled, descriptor, table, tables_of
from rowmill import ParseError

TRIMMING = "<!DOCTYPE log [<!ATTLIST v a NMTOKENS #IMPLIED>]>"
CALL = """
import sys
from rowmill.scanner.worker import check_and_count_lines
print(check_and_count_lines(b"<a>\\n\\n</a>" + bytes(128), 0, 9), "numba" in sys.modules)
"""


def taken(parser, document):
    parser.to_arrow(document.encode(), engine="scanner")
    return parser.engine_bytes.get("scanner", 0)


@pytest.mark.parametrize("value", ["", "x", "x y", " x", "x ", "x  y", "x\n y", " "])
def test_a_value_that_a_dtd_leaves_as_it_is_is_taken(tmp_path, value):
    load = descriptor(table("t", 'NODE="v"', 'ATTR="a"'))
    parser = compiled(tmp_path, None, load)
    document = f'{TRIMMING}<log><v a="{value}"/></log>'
    trimmed = " ".join(value.split())
    assert tables_of(parser, document) == {"t": [(trimmed, 1)]}
    assert bool(taken(parser, document)) == (value == trimmed)


@pytest.mark.parametrize(
    ("written", "value", "is_taken"),
    [
        ("", "", True),
        ("é &lt;" * 20, "é <" * 20, True),
        ("&quot;", '"', False),
        ("\\n", "\\n", False),
        ("&#10;", "\n", False),
    ],
)
def test_gathered_attributes_are_taken(tmp_path, written, value, is_taken):
    load = descriptor(table("t", 'NODE="v"', 'ATTR="a"', 'NAME="all" ATTR="*"'))
    parser = compiled(tmp_path, None, load)
    document = f'<log><v xmlns:p="urn:p" p:b="{written}" a="1" c="2"/></log>'
    ((a, gathered, _),) = tables_of(parser, document)["t"]
    assert (a, gathered["{urn:p}b"], gathered["c"]) == ("1", value, "2")
    assert bool(taken(parser, document)) == is_taken


def test_a_kernel_is_compiled_once_or_when_its_file_is_damaged(tmp_path):
    def call(folder):
        settings = {"NUMBA_CACHE_DIR": folder, "ROWMILL_CACHE_DIR": tmp_path / "user"}
        arguments = [sys.executable, "-c", CALL]
        return subprocess.check_output(arguments, env=os.environ | settings).split()

    assert call(tmp_path / "own") == [b"2", b"True"]
    assert call(tmp_path / "own") == [b"2", b"False"]
    (file,) = (tmp_path / "own").iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert call(tmp_path / "own") == [b"2", b"True"]
    unwritable = file / "folder"
    assert [call(unwritable)[1], call(unwritable)[1]] == [b"True", b"False"]


@pytest.mark.parametrize("encoding", ["iso-8859-1", "iso-8859-15", "windows-1252"])
def test_one_byte_encodings_are_read_as_their_codecs_read_them(tmp_path, encoding):
    parser = compiled(tmp_path, None, descriptor(table("t", 'NODE="v"', 'NAME="v"')))
    letters = bytes(range(128, 256)).decode(encoding, "ignore")
    texts = [f"{'a' * (n % 70)}{letters[n % 120 :]}" for n in range(20_000)]
    body = "".join(f"<v>{text}</v>\n" for text in texts)
    source = f'<?xml version="1.0" encoding="{encoding}"?><log>{body}</log>'
    tables = parser.to_arrow(source.encode(encoding), engine="scanner")
    assert tables["t"]["v"].to_pylist() == texts
    if encoding == "windows-1252":
        damaged = source.encode(encoding).replace(b"\n</log>", b"\n\x81</log>")
        with pytest.raises(ParseError, match="bytes 81") as caught:
            parser.to_arrow(damaged, engine="scanner")
        assert caught.value.line == len(texts) + 1


def test_whatever_a_stream_raises_on_another_thread_ends_the_run(tmp_path):
    class Stopping(io.BytesIO):
        def read(self, size=-1):
            if threading.current_thread() is not threading.main_thread():
                raise SystemExit
            return super().read(size)

    parser = compiled(tmp_path, None, descriptor(table("r", 'NODE="r"', 'NODE="a"')))
    source = Stopping(b"<log>%b</log>" % (b"<r><a>1</a></r>" * 500_000))
    with pytest.raises(SystemExit):
        parser.to_arrow(source, 2, engine="scanner", block_size=4096)
