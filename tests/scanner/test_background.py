"""The first large load reads with the patterns, while another process compiles."""

import os
import subprocess
import sys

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
