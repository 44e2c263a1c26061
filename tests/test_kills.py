"""What a load that is killed outright leaves, and what the next one makes of it."""

import os
import signal
import subprocess
import sys

import pytest

from cases import command, saved
from rowmill.runtime.outputs.folders import StagedFolder

KILLED_AT_A_RENAME = """
import itertools, os, signal, sys
from rowmill.cli import main

def rename(*paths, count=itertools.count(1), rename=os.rename):
    if ".rowmill-" in str(paths) and next(count) == int(sys.argv[1]):
        signal.raise_signal(signal.SIGKILL)
    rename(*paths)

os.rename = rename
main(sys.argv[2:])
"""


def load(folder, row, target):
    source = saved(folder, "in.xml", f'<r><{row} n="1"/><{row} n="2"/></r>')
    return ["load", str(source), "-o", str(folder / target), "--if-exists", "replace"]


def kill(words, at):
    done = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, str(at), *words])
    assert done.returncode == -signal.SIGKILL


@pytest.mark.parametrize("target", ["out", "out.sqlite", "out.csv"])
def test_the_next_load_clears_what_a_killed_one_left(tmp_path, target):
    kill(load(tmp_path, "a", target), at=1)
    assert list(tmp_path.glob(".rowmill-*"))
    assert command(*load(tmp_path, "a", target)).returncode == 0
    assert sorted(os.listdir(tmp_path)) == ["in.xml", target]


def test_a_file_that_was_moved_aside_is_put_back(tmp_path):
    command(*load(tmp_path, "a", "out"))
    before = (tmp_path / "out/a.parquet").read_bytes()
    kill(load(tmp_path, "a", "out"), at=2)
    command(*load(tmp_path, "b", "out"))
    assert sorted(os.listdir(tmp_path / "out")) == ["a.parquet", "b.parquet"]
    assert (tmp_path / "out/a.parquet").read_bytes() == before


def test_a_live_run_keeps_its_files(tmp_path):
    with StagedFolder(str(tmp_path), "fail") as staged:
        open(staged.path_for("mine"), "w").close()
        assert command(*load(tmp_path, "a", ".")).returncode == 0
    assert sorted(os.listdir(tmp_path)) == ["a.parquet", "in.xml", "mine"]
