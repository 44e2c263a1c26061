"""The benchmark suite still runs, and still notices rows that differ. No time is judged."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("xml2arrow")

PROJECT = Path(__file__).parent.parent


def benchmarks(work, *arguments):
    command = [sys.executable, "-m", "benchmarks", "--size", "0.05", "--repeat", "1"]
    return subprocess.run(
        [*command, "--work", work, *arguments],
        cwd=PROJECT,
        capture_output=True,
        text=True,
    )


def test_every_generated_shape_agrees_with_xml2arrow(tmp_path):
    figures = tmp_path / "figures.json"
    done = benchmarks(tmp_path, "--contests", "arrow", "--json", figures)
    assert done.returncode == 0, done.stdout + done.stderr
    timings = json.loads(figures.read_text())["timings"]
    core = {timing["shape"] for timing in timings if timing["is_core"]}
    assert core == {"flat", "nested", "attributes", "text", "wide"}


def test_a_disagreement_fails_the_run(tmp_path):
    assert (
        benchmarks(tmp_path, "--contests", "arrow", "--shapes", "flat").returncode == 0
    )
    kept = tmp_path / "flat" / "0.05MB.xml"
    # XML reads CR LF as LF, and xml2arrow does not.
    kept.write_bytes(kept.read_bytes().replace(b"<name>", b"<name>\r\n", 1))
    done = benchmarks(tmp_path, "--contests", "arrow", "--shapes", "flat")
    assert done.returncode == 1
    assert "products.name, row 1: rowmill has" in done.stdout


@pytest.mark.parametrize(
    "shape, contests",
    [
        ("flat", "rows,documents,strict,strict-arrow,repair,overheads"),
        ("flat", "load,validate,drafting,digests,frames,text"),
        ("nested", "json,records,writing"),
    ],
)
def test_the_quick_contests_run_and_agree_with_their_peers(shape, contests, tmp_path):
    done = benchmarks(tmp_path, "--contests", contests, "--shapes", shape)
    assert done.returncode == 0, done.stdout + done.stderr
