"""The first large load reads with the patterns, while another process compiles."""

import os
import signal
import subprocess
import sys

import pytest

from cases import descriptor, saved, table

TWO_LOADS = """
import sys, rowmill
from rowmill.scanner.background import compilation
parser = rowmill.compile(None, "d.xml")
source = b"<log>%b</log>" % (b"<x>%b</x>" % (b"a" * 1000) * 9000)
for _ in range(2):
    print(len(parser.to_arrow(source)["x"]), max(parser.engine_bytes, key=parser.engine_bytes.get))
    compilation().join()
print("numba" in sys.modules)
"""


def test_the_first_load_does_not_wait_and_the_next_has_the_kernels(tmp_path):
    saved(tmp_path, "d.xml", descriptor(table("x", 'NODE="x"', 'NAME="text"')))
    empty = {"NUMBA_CACHE_DIR": "kernels", "ROWMILL_CACHE_DIR": "cache"}
    command = [sys.executable, "-c", TWO_LOADS]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | empty)
    assert printed.split() == b"9000 patterns 9000 scanner False".split()


ONE_LOAD = """
import rowmill
from rowmill.scanner.background import compilation
parser = rowmill.compile(None, "d.xml")
parser.to_arrow(b"<log>%b</log>" % (b"<x>%b</x>" % (b"a" * 1000) * 9000))
print(max(parser.engine_bytes, key=parser.engine_bytes.get), compilation())
"""


def test_nothing_is_compiled_that_could_not_be_kept(tmp_path):
    saved(tmp_path, "d.xml", descriptor(table("x", 'NODE="x"', 'NAME="text"')))
    unusable = {"NUMBA_CACHE_DIR": "d.xml/kernels", "ROWMILL_CACHE_DIR": ""}
    command = [sys.executable, "-c", ONE_LOAD]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | unusable)
    assert printed.split() == [b"patterns", b"None"]


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_a_load_ends_in_silence_and_closes_its_pipes_while_kernels_compile(tmp_path):
    saved(tmp_path, "d.xml", descriptor(table("x", 'NODE="x"', 'NAME="text"')))
    empty = {"NUMBA_CACHE_DIR": "kernels", "ROWMILL_CACHE_DIR": "cache"}
    with subprocess.Popen(
        [sys.executable, "-X", "dev", "-c", ONE_LOAD],
        cwd=tmp_path,
        env=os.environ | empty,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as load:
        printed, errors = load.communicate()
    os.killpg(load.pid, signal.SIGKILL)  # raises if the second process has ended
    assert (printed.split()[0], errors) == (b"patterns", b"")
    assert not list(tmp_path.glob("kernels/scanning.*.o"))
