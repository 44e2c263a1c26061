"""Follows a page of the manual from top to bottom, as a reader would.

| A block marked | Is |
|---|---|
| `sh` | run a line at a time, and must succeed |
| `console` | run, and must print what it shows |
| `python`, `pycon` | run in one namespace a page; the second as a doctest |
| `xml file=NAME`, in any language | saved under that name |
| `xml from=NAME`, in any language | an excerpt of that file |

In output and excerpts, `...` stands for anything and white space is free.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

PROJECT = Path(__file__).parents[2]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PYTHON = shlex.quote(sys.executable)
PROGRAMS = f'python() {{ {PYTHON} "$@"; }}; rowmill() {{ python -m rowmill "$@"; }}'
INSTALLERS = ("make ", "pip ")  # .ci/run tries those


class Block(NamedTuple):
    language: str
    role: str
    file: str
    text: str


def text_of(page):
    return (PROJECT / page).read_text("utf-8")


def blocks_of(page):
    fenced = r"^```(\w*)(?: (file|from)=(\S+))?\n(.*?)^```"
    return [Block(*parts) for parts in re.findall(fenced, text_of(page), re.S | re.M)]


def shell(line):
    if line.startswith("cd "):
        os.chdir(shlex.split(line, comments=True)[1])
        line = ":"
    done = subprocess.run(
        f"{PROGRAMS}; exec 2>&1; {line}",
        shell=True,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"COLUMNS": "120"},
    )
    if done.returncode == 127:
        pytest.skip(done.stdout)
    return done


def assert_shows(shown, actual):
    if not doctest.OutputChecker().check_output(shown, actual, LOOSELY):
        pytest.fail(f"the page shows:\n{shown}\nbut there is:\n{actual[:2000]}")


def follow_block(block, names):
    if block.role == "file":
        Path(block.file).write_text(block.text, "utf-8")
    elif block.role == "from":
        assert_shows(f"...{block.text.strip()}...", Path(block.file).read_text("utf-8"))
    elif block.language == "sh":
        for line in block.text.splitlines():
            if not line.startswith(INSTALLERS):
                done = shell(line)
                assert done.returncode == 0, f"{line}\n{done.stdout}"
    elif block.language == "console":
        for session in re.split(r"^\$ ", block.text, flags=re.M)[1:]:
            line, _, shown = session.partition("\n")
            assert_shows(shown, shell(line).stdout)
    elif block.language == "python":
        exec(block.text, names)
    elif block.language == "pycon":
        test = doctest.DocTestParser().get_doctest(block.text, names, "page", None, 0)
        runner = doctest.DocTestRunner(verbose=False, optionflags=LOOSELY)
        assert not runner.run(test, clear_globs=False).failed
        names |= test.globs


def follow(page, folder, **names):
    """From the top of a clone that holds only the examples. Gives the Python names."""
    shutil.copytree(PROJECT / "generated_examples", folder / "generated_examples")
    with chdir(folder), patch.object(sys, "path", ["", *sys.path]):
        try:
            for block in blocks_of(page):
                follow_block(block, names)
        finally:
            for name, module in list(sys.modules.items()):
                if str(vars(module).get("__file__")).startswith(str(folder)):
                    del sys.modules[name]
    return names
