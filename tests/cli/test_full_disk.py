"""A full disk is an error: never a reject, and never output that is cut short."""

import os
import subprocess
import sys

import pytest

from cases import descriptor, saved, table

ITEMS = descriptor(table("items", 'NODE="item"', 'NODE="name"'))
ROWS = {"csv": b"name\na\nb\n", "jsonl": b'{"name": "a"}\n{"name": "b"}\n'}

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and limits")


def with_full_disk(folder, *arguments, unbuffered="", **streams):
    """No file can grow past 4 kB."""
    import resource

    return subprocess.run(
        [sys.executable, "-B", "-m", "rowmill", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        stderr=subprocess.PIPE,
        text=True,
        **streams,
    )


@needs_posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_standard_output_is_never_cut_short_in_silence(tmp_path, unbuffered):
    saved(tmp_path, "items.xml", ITEMS)
    with open(tmp_path / "items.py", "wb") as out:
        done = with_full_disk(
            tmp_path, "generate", "-d", "items.xml", stdout=out, unbuffered=unbuffered
        )
    assert done.returncode == 1
    assert done.stderr == "error: cannot write standard output: File too large\n"


@needs_posix
@pytest.mark.parametrize("count", [400, 20_000])
def test_no_room_to_copy_a_pipe_is_no_reject(tmp_path, count):
    options = ["-", "-o", "out.csv", "--if-exists", "replace", "--rejects", "bad"]
    saved(tmp_path, "out.csv", "earlier")
    done = with_full_disk(
        tmp_path, "load", *options, input=ROWS["jsonl"].decode() * count
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: cannot write a temporary file")
    assert (tmp_path / "out.csv").read_text() == "earlier"
