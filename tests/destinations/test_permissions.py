"""A file that is written anew is open to the same people, and never to more."""

import os
import stat
import struct
from pathlib import Path

import pytest
from click.testing import CliRunner

from cases import descriptor, saved, table
from rowmill.cli import main
from rowmill.runtime.outputs.folders import StagedFolder
from rowmill.spark.places import DiskParts

LOAD = "load -d d.xml in.xml"
REPLACE = "--if-exists replace"


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def rewrite(path):
    with StagedFolder(str(path.parent), "replace") as staged:
        Path(staged.path_for(path.name)).write_text("new")


@pytest.mark.parametrize(
    "words, file",
    [
        (f"{LOAD} -o out {REPLACE}", "out/t.parquet"),
        (f"{LOAD} -o out --if-exists append", "out/t.parquet"),
        (f"{LOAD} -o o.parquet --if-exists append", "o.parquet"),
        *(
            (f"{LOAD} -o o.{format} {REPLACE}", f"o.{format}")
            for format in ("csv", "jsonl", "xlsx", "sqlite", "duckdb")
        ),
        (f"{LOAD} -o out --rejects bad.jsonl {REPLACE}", "bad.jsonl"),
        (f"write -d d.xml rows.csv -o o.xml {REPLACE}", "o.xml"),
        (f"init --sample in.xml -o o.xml {REPLACE}", "o.xml"),
        ("generate -d d.xml -o parser.py", "parser.py"),
    ],
)
def test_every_command_keeps_the_mode(tmp_path, monkeypatch, words, file):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "d.xml", descriptor(table("t", 'NODE="x"', 'ATTR="v"')))
    saved(tmp_path, "rows.csv", "v\na\n")
    saved(tmp_path, "in.xml", '<log><x v="a"/><x v="b"/></log>')
    assert CliRunner().invoke(main, words).exit_code == 0
    if file == "parser.py":
        Path(file).write_text("")
    os.chmod(file, 0o640)
    saved(tmp_path, "in.xml", '<log><x v="c"/><x v="d"/></log>')
    assert CliRunner().invoke(main, words).exit_code == 0
    assert mode_of(file) == 0o640


@pytest.mark.parametrize("mode, closed", [(0o600, 0o077), (0o640, 0o007)])
def test_a_file_is_no_more_open_while_it_is_written(tmp_path, mode, closed):
    saved(tmp_path, "t", "old").chmod(mode)
    with StagedFolder(str(tmp_path), "replace") as staged:
        path = Path(staged.path_for("t"))
        folders = (each for each in path.parents if tmp_path in each.parents)
        assert any(not mode_of(folder) & closed for folder in folders)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root gives files away")
def test_the_owner_and_the_group_stay(tmp_path):
    os.chown(path := saved(tmp_path, "t", "old"), 1234, 5678)
    rewrite(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_an_access_list_stays(tmp_path):
    path, name, nobody = saved(tmp_path, "t", "old"), "system.posix_acl_access", -1
    # The owner, user 1234, the group, the mask and all others.
    entries = (
        (1, 6, nobody),
        (2, 4, 1234),
        (4, 0, nobody),
        (16, 4, nobody),
        (32, 0, nobody),
    )
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries)
    try:
        os.setxattr(path, name, acl)
    except (AttributeError, OSError):
        pytest.skip("this file system has no access lists")
    rewrite(path)
    assert os.getxattr(path, name) == acl


def test_sparks_parts_stay_private(tmp_path):
    (folder := tmp_path / "t.parquet").mkdir(0o750)
    saved(folder, "part-0.parquet", "old").chmod(0o600)
    with DiskParts(str(tmp_path), "replace") as staged:
        staged.prepare()
        assert not mode_of(Path(staged.scratch).parent) & 0o077
        (new := Path(staged.path_for(folder.name))).mkdir()
        saved(new, "part-1.parquet", "new")
    assert (mode_of(folder), mode_of(folder / "part-1.parquet")) == (0o750, 0o600)
