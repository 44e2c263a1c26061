"""Generated modules: current, self-contained, and fit to review."""

import runpy
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import pytest

from cases import command, descriptor, saved, table

EXAMPLES = Path(__file__).parents[2] / "generated_examples"
ORDERS = EXAMPLES / "orders"


def options_of(example, with_form=False):
    """An example's files are named after its folder."""
    xsd, load, flags = (
        example / f"{example.name}.{end}" for end in ("xsd", "load.xml", "flags")
    )
    more = flags.read_text().split() if flags.exists() else []
    form = ["--lean", "--runtime", "installed"]
    more = [word for word in more if with_form or word not in form]
    return [*["-s", xsd] * xsd.exists(), "-d", load, *more]


@pytest.mark.parametrize(
    "example", sorted(EXAMPLES.iterdir()), ids=lambda path: path.name
)
def test_examples_are_current(example):
    done = command(
        "generate",
        *options_of(example, with_form=True),
        "-o",
        example / f"{example.name}.py",
        "--check",
    )
    assert done.returncode == 0, f"{done.stderr}: run `make examples`"


def test_check_fails_on_a_stale_or_missing_module(tmp_path):
    stale = saved(
        tmp_path, "stale.py", (ORDERS / "orders.py").read_text("utf-8") + "#\n"
    )
    for path, word in ((stale, "stale"), (tmp_path / "none.py", "missing")):
        done = command("generate", *options_of(ORDERS), "-o", path, "--check")
        assert done.returncode == 1 and word in done.stderr


def test_the_annotations_of_the_public_functions_resolve(tmp_path):
    module = tmp_path / "catalog.py"
    command("generate", *options_of(EXAMPLES / "catalog"), "-o", module)
    names = runpy.run_path(str(module))
    public = ["rows", "batches", "read", "write"]
    assert all(get_type_hints(names[name], names) for name in public)


def test_a_hand_written_file_is_not_overwritten(tmp_path):
    own = saved(tmp_path, "own.py", "print('mine')\n")
    assert command("generate", *options_of(ORDERS), "-o", own).returncode == 1
    assert own.read_text() == "print('mine')\n"


def test_the_examples_stay_small():
    modules = EXAMPLES.glob("*/*.py")
    assert sum(len(path.read_bytes().splitlines()) for path in modules) < 8000


def test_a_module_runs_where_no_package_can_be_imported(tmp_path):
    module = tmp_path / "orders.py"
    command("generate", *options_of(ORDERS), "-o", module)
    isolated = [sys.executable, "-I", "-S"]
    assert subprocess.run(
        [*isolated, "-c", "import rowmill"], capture_output=True
    ).returncode
    subprocess.run(
        [*isolated, module, ORDERS / "orders.xml", "-o", tmp_path],
        check=True,
    )
    assert (tmp_path / "lines.csv").read_text().splitlines() == [
        "sku,quantity,price,price_currency,ID,PARENT_ID",
        "MUG-12,2,7.5,EUR,1,1001",
        "TEA-03,1,12.95,EUR,2,1001",
        "TEA-03,40,11.2,CHF,3,1002",
    ]


def test_awkward_names_stay_text_and_the_module_passes_the_linters(tmp_path):
    names = [
        "date",
        "class",
        "count",
        "_x",
        "a-b",
        "a_b",
        "2nd",
        "str",
        "é",
        "&quot;&quot;&quot; 1/0 # \\",
    ]
    columns = [f'NODE="v{n}" NAME="{name}"' for n, name in enumerate(names)]
    columns += [
        'NODE="due" TYPE="date"',
        'NODE="coding" PATTERN="\'&quot;|(.)" LIST="true"',
    ]
    load = descriptor(
        table("raw &quot;&quot;&quot; \\", 'NODE="x"', *columns),
        table("raw", 'NODE="y"', 'NAME="v"'),
    )
    module = tmp_path / "awkward.py"
    assert (
        command(
            "generate", "-d", saved(tmp_path, "d.xml", load), "-o", module
        ).returncode
        == 0
    )
    (row,) = runpy.run_path(str(module))["read"](
        b"<log><x><v1>c</v1><v5>u</v5></x></log>"
    )['raw """ \\']
    assert row._fields[:9] == (
        "date",
        "class_",
        "count",
        "x",
        "a_b_",
        "a_b",
        "n2nd",
        "str",
        "é",
    )
    assert (row.class_, row.a_b) == ("c", "u")
    # The header switches ruff off, but none of these rules needs that.
    ruff = ["ruff", "check", "--ignore-noqa", "--select", "E4,E7,E9,F,W,B,C4,UP"]
    for tool in (["black", "--check", "-l", "60"], ruff, ["mypy", "--strict"]):
        done = subprocess.run(
            [sys.executable, "-m", *tool, module], capture_output=True, cwd=tmp_path
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_a_type_checker_knows_the_rows_of_each_table(tmp_path):
    command("generate", *options_of(ORDERS), "-o", tmp_path / "orders.py")
    lines = [
        "import pathlib, orders",
        "tables = orders.read(pathlib.Path().glob('*.xml'))",
        "counts: dict[str, int] = {name: len(tables[name]) for name in tables}",
        "sku: str | None = tables['lines'][0].sku",
        "tables['orders'][0].sku",
    ]
    saved(tmp_path, "app.py", "\n".join(lines))
    mypy = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "app.py"]
    said = subprocess.run(mypy, capture_output=True, text=True, cwd=tmp_path).stdout
    (error,) = said.splitlines()
    assert error.startswith('app.py:5: error: "OrdersRow" has no attribute "sku"')


def test_a_field_s_comment_has_each_alternative_from_the_row(tmp_path):
    load = descriptor(table("t", 'NODE="x"', 'NODE="a/b|c" NAME="v"'))
    module = command("generate", "-d", saved(tmp_path, "d.xml", load)).stdout
    assert "    # From a/b | c\n" in module


def test_a_modules_command_names_what_it_passes_over_and_keeps_good_tables(tmp_path):
    module, folder = tmp_path / "orders.py", tmp_path / "in"
    command("generate", *options_of(ORDERS), "-o", module)
    folder.mkdir()
    source = saved(folder, "a.xml", (ORDERS / "orders.xml").read_bytes())
    saved(folder, "b.p7m", "signed")
    words = [sys.executable, module, folder, "-o", folder, "--if-exists", "replace"]
    words += ["--rejects", folder / "bad.jsonl"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert f"passed over 1 file: '{folder}/b.p7m'" in done.stderr
    before = (folder / "lines.csv").read_text()
    source.write_text("<")
    assert subprocess.run(words).returncode == 1
    assert (folder / "lines.csv").read_text() == before


def test_a_modules_replace_leaves_no_child_that_only_old_data_named(tmp_path):
    named = table("@t", 'NODE="e"', 'ATTR="v"').replace("<TABLE ", '<TABLE NODE="g" ')
    mapping = descriptor(table("p", 'NODE="p"', 'ATTR="n"', children=named))
    module, out = tmp_path / "parser.py", tmp_path / "out"
    command("generate", "-d", saved(tmp_path, "d.xml", mapping), "-o", module)
    out.mkdir()
    saved(out, "mine.csv", "a,b\n")
    for name, status in (("old", 0), ("new", 1), ("old", 0)):
        text = f'<log><p n="1"><g t="{name}"><e v="1"/></g></p></log>'
        words = [module, saved(tmp_path, "in.xml", text), "-o", out]
        done = subprocess.run([sys.executable, *words, "--if-exists", "replace"])
        assert done.returncode == status
    assert (out / "old.csv").exists() and not (out / "new.csv").exists()
