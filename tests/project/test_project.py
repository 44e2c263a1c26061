"""`[tool.rowmill]`, and the hooks that act on it."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import click
import pytest

from cases import command
from manual import blocks_of, text_of
from rowmill.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "generated_examples"
MANUAL = text_of("docs/builds.md")
PARSERS, BUILD = (b.text for b in blocks_of("docs/builds.md") if b.language == "toml")
ORDERS = "-s schemas/orders.xsd -d schemas/orders.load.xml"
ONE = '[[tool.rowmill.parsers]]\nschema = "schemas/orders.xsd"\n'


@pytest.fixture
def shop(tmp_path):
    """The manual's project."""
    for name in ("orders", "photos_json", "stock_list"):
        shutil.copytree(EXAMPLES / name, tmp_path / "schemas", dirs_exist_ok=True)
    (tmp_path / "src" / "shop").mkdir(parents=True)
    (tmp_path / "src" / "shop" / "__init__.py").touch()
    (tmp_path / "pyproject.toml").write_text(PARSERS)
    return tmp_path


@pytest.fixture
def rowmill(shop, monkeypatch, capfd):
    """Runs a command line in that project, and gives its status, output and messages."""

    def run(line):
        with pytest.raises(SystemExit) as end:
            main(shlex.split(line))
        return end.value.code, *capfd.readouterr()

    monkeypatch.chdir(shop)
    return run


def replace_in(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_generate_writes_what_the_options_would_from_any_folder(shop, rowmill):
    assert command("generate", cwd=shop / "src" / "shop").returncode == 0
    prefixed = "generate --check --table-prefix shop_ --runtime src/shop/_rowmill"
    assert rowmill(f"{prefixed} {ORDERS} --strict -o src/shop/orders.py")[0] == 0
    photos = "-d schemas/photos_json.load.xml -o src/shop/photos.py"
    assert rowmill(f"{prefixed} {photos}")[0] == 0


def test_generate_check_names_each_file_that_is_not_current(shop, rowmill):
    assert rowmill("generate")[0] == 0
    assert rowmill("generate --check") == (0, "", "")
    replace_in(shop / "schemas" / "orders.load.xml", '"tags"', '"labels"')
    (shop / "src" / "shop" / "photos.py").unlink()
    status, _, messages = rowmill("generate --check")
    assert status == 1
    assert "orders.py is stale" in messages and "photos.py is missing" in messages
    assert not (shop / "src" / "shop" / "photos.py").exists()


def test_one_bad_parser_keeps_all_from_being_written(shop, rowmill):
    replace_in(shop / "schemas" / "photos_json.load.xml", "<ROW", "<ROW COLOUR='red'")
    status, _, messages = rowmill("generate")
    assert status == 1 and "schemas/photos_json.load.xml:" in messages
    assert not (shop / "src" / "shop" / "orders.py").exists()


def test_check_covers_every_parser(shop, rowmill):
    status, _, messages = rowmill("check")
    assert status == 0
    assert "src/shop/orders.py: ok: 2 tables, 12 columns" in messages
    assert "src/shop/photos.py: ok" in messages
    replace_in(shop / "schemas" / "orders.load.xml", '"placed"', '"plased"')
    replace_in(shop / "schemas" / "photos_json.load.xml", "<ROW", "<ROW COLOUR='red'")
    status, output, _ = rowmill("check --format json")
    assert status == 1
    assert {found["place"]["file"] for found in json.loads(output)} == {
        "schemas/orders.load.xml",
        "schemas/photos_json.load.xml",
    }


def test_check_takes_its_own_options_from_the_file(shop, rowmill):
    idle = 'descriptor = "schemas/orders.load.xml"\nroot = "orders"\n'
    top = '[tool.rowmill]\nformat = "github"\ndeny-warnings = true\n'
    (shop / "pyproject.toml").write_text(top + ONE + idle)
    status, output, _ = rowmill("check")
    assert status == 1 and output.startswith("::warning")
    (shop / "pyproject.toml").write_text(top + ONE + idle + "deny-warnings = false")
    assert rowmill("check --format text")[:2] == (0, "")


def test_samples_and_predicates_are_found_from_the_file(shop, rowmill, monkeypatch):
    (shop / "pyproject.toml").write_text("""[tool.rowmill]
        parsers = [
            { sample = "schemas/ord*s.xml", record-unit = 1, output = "a.py" },
            { descriptor = "schemas/stock_list.load.xml", output = "b.py", predicate = ["schemas/rules.py:is_new_record"] },
        ]""")
    monkeypatch.chdir(shop.parent)
    assert rowmill(f"generate --project {shop.name}")[0] == 0
    monkeypatch.chdir(shop)
    line = "generate --check --sample schemas/orders.xml --record-unit 1 -o a.py"
    assert rowmill(line)[0] == 0


def test_every_option_is_a_key_and_in_the_manual(shop, rowmill):
    options = {
        option.opts[-1][2:]: option
        for name in ("generate", "check")
        for option in main.commands[name].params
    }
    for key in options.keys() - {"check", "project", "format"}:
        assert f"`{key}`" in MANUAL
        is_number = isinstance(options[key].type, click.IntRange)
        kind = "true" if options[key].is_flag else "whole" if is_number else "string"
        if isinstance(options[key].type, click.Choice):
            kind = f"({kind}|{options[key].type.choices[0]})"
        (shop / "pyproject.toml").write_text(f"[tool.rowmill]\n{key} = 1.5\n{ONE}")
        assert re.search(f"{key} in .* must be .*{kind}", rowmill("check")[2])


@pytest.mark.parametrize(
    "text, message",
    [
        (ONE + "table_prefix = 'a'", "table_prefix\n  hint: did you mean table-prefix"),
        ("[tool.rowmill]\nparser = []", "did you mean parsers"),
        ("[tool.rowmill.parsers]\nschema = 'a'", "in double brackets"),
        ("[tool]\nrowmill = 3", "lists no parsers"),
        (ONE, "parser 1 of [tool.rowmill] has no output"),
        ("[[tool.rowmill.parsers]]\noutput = 'a.py'", "has no schema, descriptor or"),
        (
            f"{ONE}output = 'a.py'\n{ONE}output = 'src/../a.py'",
            "same output as parser 1",
        ),
        (ONE + "sample = ['data/*.xml']", "matches no file: data/*.xml"),
        (ONE + "max-depth = 0", "1 or more"),
        (ONE + "format = 'json'", "set it once"),
        ("[tool.rowmill]\nformat = 'xml'\n" + ONE, "one of text, json, github"),
        ("[tool.rowmill", "this is not TOML"),
    ],
)
def test_a_bad_setting_is_explained(shop, rowmill, text, message):
    (shop / "pyproject.toml").write_text(text)
    status, _, messages = rowmill("generate")
    assert status == 1
    assert messages.startswith("pyproject.toml: error") and message in messages


@pytest.mark.parametrize(
    "line",
    ["generate --strict", "generate -o a.py", f"check {ORDERS} --project ."],
)
def test_a_parsers_options_are_not_mixed_with_the_files(rowmill, line):
    assert rowmill(line)[0] == 2


def test_the_pre_commit_hooks_run(rowmill):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text()
    lines = re.findall(r"entry: rowmill (.*)", hooks)
    assert [rowmill(line)[0] for line in lines] == [0, 0, 0]
    assert all(f"`{name}`" in MANUAL for name in re.findall(r"- id: (.*)", hooks))


def build(shop):
    (shop / "pyproject.toml").write_text(BUILD + PARSERS)
    (shop / ".gitignore").write_text("orders.py\nphotos.py\n_rowmill/\n")
    line = [
        sys.executable,
        "-m",
        "build",
        "--no-isolation",
        "--skip-dependency-check",
        "--wheel",
    ]
    return subprocess.run(line, cwd=shop, capture_output=True, text=True)


def test_a_wheel_holds_the_parser_and_does_not_need_rowmill(shop):
    done = build(shop)
    assert done.returncode == 0, done.stdout + done.stderr
    [wheel] = (shop / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert b"Requires-Dist" not in archive.read("shop-1.0.dist-info/METADATA")
        archive.extractall(shop / "installed")
    script = """if True:
        import importlib.util, shop.orders, shop.photos
        assert not importlib.util.find_spec("rowmill")
        print(*(row.sku for row in shop.orders.read("../schemas/orders.xml")["shop_lines"]))
    """
    line = [sys.executable, "-E", "-S", "-c", script]
    output = subprocess.check_output(line, cwd=shop / "installed", text=True)
    document = (shop / "schemas" / "orders.xml").read_text()
    assert output.split() == re.findall("<sku>(.*?)</sku>", document)


def test_a_bad_descriptor_stops_the_build(shop):
    replace_in(shop / "schemas" / "orders.load.xml", '"placed"', '"plased"')
    done = build(shop)
    assert done.returncode and not list(shop.glob("dist/*"))
    assert "did you mean placed" in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
