"""The examples in docs/destinations.md run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cases import command

PROJECT = Path(__file__).parents[1]


def test_the_examples_run(tmp_path):
    pytest.importorskip("duckdb")
    shutil.copytree(PROJECT / "generated_examples/orders", tmp_path, dirs_exist_ok=True)
    page = (PROJECT / "docs/destinations.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    for line in blocks["sh"].splitlines():
        assert command(*line.split()[1:], cwd=tmp_path).returncode == 0, line
    script = [sys.executable, "-c", blocks["python"]]
    orders = (tmp_path / "orders.xml").read_text().count("<order ")
    assert (
        subprocess.check_output(script, cwd=tmp_path, text=True) == f"[({orders},)]\n"
    )
