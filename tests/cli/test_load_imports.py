"""What a load leaves unimported, since start-up is much of its time."""

import subprocess
import sys

import pytest

from cases import saved

LOAD = """
import sys
from rowmill.cli import main
main(sys.argv[1:], standalone_mode=False)
"""
SHOW_MODULES = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"


def modules_after_load(*arguments):
    command = [sys.executable, "-c", SHOW_MODULES + LOAD, "load", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("output", ["out", "out.duckdb"])
def test_a_load_does_not_import_pandas(tmp_path, output):
    pytest.importorskip("pandas")
    source = saved(tmp_path, "in.xml", '<r><x a="1.5">one</x><x a="">two</x></r>')
    modules = modules_after_load(source, "-o", tmp_path / output)
    assert "pyarrow" in modules and "pandas" not in modules
