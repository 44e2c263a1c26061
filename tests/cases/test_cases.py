"""Runs each folder here as a user would, in a copy of it.

`command` has the command line. `expected/` has every file that it must write to `out/`.
If the command must fail, `expected_error.txt` has all that it prints.
"""

import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from rowmill.cli import main

CASES = sorted(path.parent for path in Path(__file__).parent.glob("*/command"))


def files_in(folder):
    """Without the files in which rowmill keeps its own record of a load."""
    files = (path for path in folder.glob("[!_.]*") if path.is_file())
    return {path.name: path.read_bytes().decode() for path in files}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(case, tmp_path / "case"))
    Path("out").mkdir()
    _, *arguments = shlex.split((case / "command").read_text("utf-8"))
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    error = case / "expected_error.txt"
    if error.exists():
        assert result.exit_code == 1
        assert result.output.split() == error.read_text("utf-8").split()
    else:
        has_rejects = (case / "expected" / "rejects.jsonl").exists()
        assert result.exit_code == (3 if has_rejects else 0), result.output
    assert files_in(Path("out")) == files_in(case / "expected")
