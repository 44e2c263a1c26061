"""Where the scanner's kernels cannot be had, a load goes on with the patterns."""

import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from cases import descriptor, saved, table
from rowmill.scanner import native

LOAD = """
from rowmill.cli import main
main("load -d d.xml a.xml -o out.parquet --engine scanner".split())
"""
NO_EXECUTABLE_MEMORY = """
import ctypes, sys
PR_SET_MDWE = 65
if sys.platform != "linux" or ctypes.CDLL(None).prctl(PR_SET_MDWE, 1, 0, 0, 0):
    sys.exit(77)
"""
HINDRANCES = {
    "disabled": "import os; os.environ['NUMBA_DISABLE_JIT'] = '1'",
    "changed numba": "import numba.np.arrayobj as module; del module.populate_array",
    "broken llvmlite": "import sys; sys.modules['llvmlite.binding'] = None",
    "no executable memory": NO_EXECUTABLE_MEMORY,
}


@pytest.mark.parametrize("hindrance", HINDRANCES)
def test_a_load_goes_on_and_says_so(tmp_path, hindrance):
    saved(tmp_path, "d.xml", descriptor(table("x", 'NODE="x"', 'TYPE="integer"')))
    saved(tmp_path, "a.xml", f"<log>{''.join(f'<x>{n}</x>' for n in range(999))}</log>")
    empty = {"NUMBA_CACHE_DIR": "kernels", "ROWMILL_CACHE_DIR": ""}
    done = subprocess.run(
        [sys.executable, "-c", HINDRANCES[hindrance] + LOAD],
        cwd=tmp_path,
        env=os.environ | empty,
        capture_output=True,
        text=True,
    )
    if done.returncode == 77:
        pytest.skip("this system cannot forbid executable memory")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("the scanner cannot run here") == 1
    assert pq.read_table(tmp_path / "out.parquet")[0].to_pylist() == list(range(999))


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty", "another kernel"])
def test_damaged_machine_code_is_not_used(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("ROWMILL_CACHE_DIR", "")
    kernel, other = map(native.Kernel, ["transcoding.transcode", "gathering.measure"])
    code = kernel.compiled_code()
    assert kernel.kept_code() == code
    (file,), (others_file,) = kernel.files(), other.files()
    content = file.read_bytes()
    if damage == "another kernel":
        others_file.write_bytes(content)
        assert other.kept_code() is None
    else:
        flipped = content[:-1] + bytes([content[-1] ^ 1])
        file.write_bytes({"cut": content[:-9], "flipped": flipped}.get(damage, b""))
        assert kernel.kept_code() is None
