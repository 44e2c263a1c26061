"""docs/diagnostics.md has every code, and each of its examples does what it says."""

import ast
import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import rowmill
from cases import descriptor, schema
from content_models import is_valid
from rowmill.cli import main

PROJECT = Path(__file__).parents[2]
PAGE = (PROJECT / "docs/diagnostics.md").read_text("utf-8")
SECTIONS = {
    code: (severity.lower(), example)
    for code, severity, example in re.findall(
        r"^### (\S+)\n\n(\w+)\..*?```diff\n(.*?)```", PAGE, re.S | re.M
    )
}
SHOP = re.search(r"```xml\n(.*?)```", PAGE, re.S)[1]
SURROUNDINGS = [
    ("<COLUMN", '<ROW NODE="order"><COLUMNLIST>{}</COLUMNLIST></ROW>'),
    ("<ROW", '<TABLE NAME="t">{}</TABLE>'),
    ("<TABLE", descriptor("{}", root='NODE="shop"')),
    (
        ("<xs:sequence", "<xs:choice"),
        '<xs:element name="shop"><xs:complexType>{}</xs:complexType></xs:element>',
    ),
    ("<xs:", schema("{}")),
]


def whole(text):
    for start, around in SURROUNDINGS:
        text = around.format(text) if text.startswith(start) else text
    return text


def diagnostics_of(example, side):
    files, name, call = {}, "load.xml", "$ rowmill check -s shop.xsd -d load.xml"
    for line in example.splitlines():
        if line.startswith("@@ "):
            name = line[3:]
        elif line[0] in (" ", side) and line[1:].startswith(("$", ">>>")):
            call = line[1:]
        elif line[0] in (" ", side):
            files[name] = files.get(name, "") + line[1:] + "\n"
    for name, text in {"shop.xsd": SHOP, **files}.items():
        Path(name).write_text(whole(text))
    if call.startswith(">>>"):
        try:
            return list(map(vars, eval(call[4:]).diagnostics))
        except rowmill.CompileError as error:
            return list(map(vars, error.diagnostics))
    if not call.startswith("$ rowmill check"):
        said = CliRunner().invoke(main, call.split()[2:], catch_exceptions=False).stderr
        labels = re.finditer(r"(?P<severity>\w+)\[(?P<code>[\w-]+)\](?P<proof>)", said)
        return [label.groupdict() for label in labels]
    arguments = [*call.split()[2:], "--format", "json"]
    return json.loads(
        CliRunner().invoke(main, arguments, catch_exceptions=False).stdout
    )


@pytest.mark.parametrize("code", SECTIONS)
def test_the_bad_example_gives_the_code_and_the_good_one_does_not(
    code, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    severity, example = SECTIONS[code]
    bad = diagnostics_of(example, "-")
    assert (severity, code) in [(each["severity"], each["code"]) for each in bad], bad
    for proof in (e["proof"] for e in bad if e["proof"] and e["schema_place"]):
        assert is_valid(Path("shop.xsd").read_text(), proof), proof
    good = diagnostics_of(example, "+")
    assert not [e for e in good if e["code"] == code or e["severity"] == "error"]


def codes_in(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
        if re.search(
            r"(report\.(error|warn)|self\.warning|\.give_up|Diagnostic)$", called
        ):
            for code in node.args[called == "Diagnostic" :][:1]:
                is_chosen = isinstance(code, ast.IfExp)
                for each in (code.body, code.orelse) if is_chosen else [code]:
                    if re.fullmatch(r"'[a-z0-9-]+'", ast.unparse(each)):
                        yield each.value


def test_the_page_lists_just_the_codes_that_the_compiler_has():
    paths = (PROJECT / "codegen").rglob("*.py")
    assert {code for path in paths for code in codes_in(path)} == set(SECTIONS)
