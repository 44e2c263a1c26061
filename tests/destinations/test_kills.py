"""What a load that is killed outright leaves, and what the next one makes of it."""

import errno
import itertools
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Barrier
from time import sleep

import pytest

from cases import command, descriptor, saved, table
from rowmill.destinations.locks import locked_folder
from rowmill.runtime.errors import DestinationError
from rowmill.runtime.outputs.folders import StagedFolder
from rowmill.spark.places import DiskParts

KILLED_AT_A_RENAME = """
import itertools, os, runpy, signal, sys

def killing(rename, count=itertools.count(1), at=int(sys.argv[1])):
    def wrapped(*paths):
        if ".rowmill-" in str(paths) and next(count) == at:
            signal.raise_signal(signal.SIGKILL)
        rename(*paths)
    return wrapped

os.rename, os.replace = killing(os.rename), killing(os.replace)
sys.argv = sys.argv[2:]
if sys.argv[0].endswith(".py"):
    runpy.run_path(sys.argv[0], run_name="__main__")
else:
    from rowmill.cli import main
    main(sys.argv)
"""
OLD = {"a": "old", "b": "old", "stale": "old"}
NEW = {"a": "new", "b": "new", "c": "new"}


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


def refuse_lock(*_):
    raise OSError(errno.ENOLCK, "No locks available")


@pytest.fixture(params=["flock", "no flock"])
def any_locks(request, monkeypatch):
    if request.param == "no flock":
        monkeypatch.setattr("fcntl.flock", refuse_lock)


def write_table(path, text, kind):
    if kind is DiskParts:
        os.mkdir(path)
        path = os.path.join(path, "part-0.parquet")
    Path(path).write_text(text)


def commit(folder, tables, kind=StagedFolder):
    with kind(str(folder), "replace") as staged:
        for name, text in tables.items():
            write_table(staged.path_for(name), text, kind)
        if "stale" not in tables:
            staged.remove("stale")


def visible(folder):
    paths = (path for path in folder.iterdir() if path.name[0] != ".")
    return {
        p.name: (p / "part-0.parquet" if p.is_dir() else p).read_text() for p in paths
    }


def stop_at_step(monkeypatch, step, stop):
    """Just before that many changes to the folder."""
    count = itertools.count(1)

    def stopping(change):
        def wrapped(*paths, **options):
            if next(count) == step:
                stop()
            change(*paths, **options)

        return wrapped

    for name in ("rename", "remove"):
        monkeypatch.setattr(os, name, stopping(getattr(os, name)))


def dies_in(work, monkeypatch, step):
    if not (child := os.fork()):
        try:
            stop_at_step(monkeypatch, step, lambda: os._exit(9))
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", [StagedFolder, DiskParts])
def test_a_commit_killed_at_any_step_is_finished_or_undone(
    tmp_path, monkeypatch, any_locks, kind
):
    outcomes = []
    for step in itertools.count(1):
        folder = tmp_path / str(step)
        commit(folder, OLD, kind)
        if not dies_in(partial(commit, folder, NEW, kind), monkeypatch, step):
            break
        assert len(set(visible(folder).values())) <= 1
        dies_in(kind(str(folder), "fail").__enter__, monkeypatch, 2)  # as it recovers
        with locked_folder(str(folder)):
            outcomes.append(visible(folder))
        with kind(str(folder), "fail"):
            pass
        assert sorted(os.listdir(folder)) == sorted(outcomes[-1])
    assert OLD in outcomes and NEW in outcomes
    assert all(outcome in (OLD, NEW) for outcome in outcomes)


@pytest.mark.parametrize("step", range(1, 8))
def test_a_commit_that_fails_at_any_step_changes_nothing(tmp_path, monkeypatch, step):
    def fail():
        raise OSError(errno.ENOSPC, "")

    commit(tmp_path, OLD)
    stop_at_step(monkeypatch, step, fail)
    with pytest.raises(DestinationError, match="No space"):
        commit(tmp_path, NEW)
    assert visible(tmp_path) == OLD and len(os.listdir(tmp_path)) == len(OLD)


def test_commits_at_once_take_turns(tmp_path, monkeypatch, any_locks):
    rename, folder, start = os.rename, tmp_path / "out", Barrier(4)
    monkeypatch.setattr(os, "rename", lambda *paths: (sleep(0.001), rename(*paths)))

    def replace_and_look(writer):
        start.wait()
        for _ in range(3):
            commit(folder, dict.fromkeys("abcd", writer))
            with locked_folder(str(folder)):
                tables = visible(folder)
            assert len(tables) == 4 and len(set(tables.values())) == 1

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(replace_and_look, "wxyz"))
    assert os.listdir(tmp_path) == ["out"]
    assert sorted(os.listdir(folder)) == list("abcd")


def test_a_run_that_no_lock_can_vouch_for_is_named(tmp_path, monkeypatch):
    stage = tmp_path / ".rowmill-turn-0123456789ab"
    (stage / "old").mkdir(parents=True)
    (stage / "old/stale").write_text("old")
    (stage / "lock").write_text("1 another-machine")
    monkeypatch.setattr("rowmill.runtime.outputs.stages._LONGEST_BLIND_WAIT", 0)
    with pytest.raises(DestinationError, match=f"remove {stage}/lock"):
        commit(tmp_path, {"a": "new"})
    (stage / "lock").unlink()
    with locked_folder(str(tmp_path)):
        assert visible(tmp_path) == {"stale": "old"}


def test_a_turn_leaves_no_folder_that_it_made(tmp_path):
    with locked_folder(str(tmp_path / "a/b")), locked_folder(str(tmp_path / "a/b")):
        assert (tmp_path / "a/b").is_dir()
    assert not os.listdir(tmp_path)


def test_a_generated_modules_killed_commit_is_undone(tmp_path):
    mapping = descriptor(*(table(name, f'NODE="{name}"', 'ATTR="n"') for name in "ab"))
    module, out = str(tmp_path / "parser.py"), tmp_path / "out"
    command("generate", "-d", saved(tmp_path, "d.xml", mapping), "-o", module)
    source = saved(tmp_path, "in.xml", '<log><a n="1"/><b n="1"/></log>')
    words = [module, str(source), "-o", str(out), "--if-exists", "replace"]
    subprocess.run([sys.executable, *words], check=True)
    before = visible(out)
    source.write_text('<log><a n="2"/><b n="2"/></log>')
    kill(words, at=2)
    assert visible(out) != before
    source.write_text("<log>")
    assert subprocess.run([sys.executable, *words]).returncode == 1
    assert visible(out) == before and not list(out.glob(".*"))


def test_a_live_run_keeps_its_files(tmp_path):
    with StagedFolder(str(tmp_path), "fail") as staged:
        open(staged.path_for("mine"), "w").close()
        assert command(*load(tmp_path, "a", ".")).returncode == 0
    assert {"a.parquet", "mine"} < set(os.listdir(tmp_path))
    assert not list(tmp_path.glob(".*"))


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
