"""What a load that is killed outright leaves, and what the next one makes of it."""

import os
import signal
import subprocess
import sys
from contextlib import closing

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


@pytest.mark.parametrize(
    "driver, target, setting",
    [
        ("sqlite3", "out.sqlite", "PRAGMA journal_mode = WAL"),
        ("duckdb", "out.duckdb", "SELECT 1"),
    ],
)
def test_a_deleted_databases_journal_does_not_spoil_a_new_one(
    tmp_path, driver, target, setting
):
    module, path = pytest.importorskip(driver), tmp_path / target
    crash = (
        f"import os, {driver}; c = {driver}.connect({str(path)!r}); c.execute({setting!r});"
        " c.execute('CREATE TABLE earlier (x int)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", crash], check=True)
    path.unlink()
    assert os.listdir(tmp_path)
    assert command(*load(tmp_path, "a", target)).returncode == 0
    with closing(module.connect(str(path))) as connection:
        assert connection.execute("SELECT n FROM a").fetchall() == [(1,), (2,)]
