"""`rowmill validate`, and the other commands that validate."""

import json
import runpy

import pytest
from click.testing import CliRunner

from cases import element, saved, schema
from rowmill.cli import main
from strict_cases import constrained, constraint

LOG = element("log", element("r*", "v:int", attributes=["n"]))
KEYED = schema(constrained(LOG, constraint("unique", "once", "r", "@n")))
ASSERTED = KEYED.replace(
    "</xs:complexType>", '<xs:assert test="v lt 9"/></xs:complexType>', 1
)
BAD = '<log>\n<r n="a"><v>x</v></r>\n<r n="a"><v>9</v></r>\n</log>'
FOUND = [
    (2, "/log/r/v", "'x' is not an integer"),
    (3, "/log/r", "the xs:unique 'once' already has the value 'a'"),
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"s.xsd": KEYED, "a.xsd": ASSERTED, "good.xml": "<log/>", "bad.xml": BAD}
    for name, text in texts.items():
        saved(tmp_path, name, text)


def run(line, status, stdin=None):
    done = CliRunner().invoke(main, line.split(), stdin, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def test_text():
    assert run("validate -s s.xsd good.xml", 0).stdout == ""
    done = run("validate -s s.xsd good.xml bad.xml", 1)
    assert done.stdout.splitlines() == ["bad.xml:{}: {}: {}".format(*f) for f in FOUND]
    assert done.stderr == "invalid: 2 violations\n"
    run("validate good.xml", 2)


def test_json():
    assert json.loads(run("validate -s s.xsd good.xml --format json", 0).stdout) == []
    found = json.loads(run("validate -s s.xsd - --format json", 1, BAD).stdout)
    names = "source", "line", "path", "reason"
    assert found == [dict(zip(names, ("<stdin>", *f), strict=True)) for f in FOUND]


def test_github():
    lines = run("validate -s s.xsd bad.xml --format github", 1).stdout.splitlines()
    form = "::error file=bad.xml,line={},title=invalid-xml::{}: {}"
    assert lines == [form.format(*each) for each in FOUND]


def test_each_version_validates_its_own_documents(tmp_path):
    saved(tmp_path, "new.xsd", ASSERTED.replace('name="log"', 'name="new"'))
    saved(tmp_path, "new.xml", BAD.replace("log", "new"))
    done = run("validate -s s.xsd -s new.xsd bad.xml new.xml --format json", 1)
    sources = [each["source"] for each in json.loads(done.stdout)]
    assert sources == ["bad.xml"] * 2 + ["new.xml"] * 3


def test_a_document_in_an_envelope():
    line = "validate -s s.xsd --envelope Envelope/Body -"
    envelope = "<Envelope><Header><x/></Header><Body>{}</Body></Envelope>"
    run(line, 0, envelope.format("<log/>"))
    assert run(line, 1, envelope.format(BAD)).stdout.count("/Envelope/Body/log/r") == 2
    assert "holds no document" in run(line, 1, envelope.format("<Fault/>")).stdout


def test_a_changed_schema_is_read_again(tmp_path):
    for _ in range(2):
        run("validate -s s.xsd good.xml", 0)
    saved(tmp_path, "s.xsd", KEYED.replace('minOccurs="0"', 'minOccurs="1"'))
    run("validate -s s.xsd good.xml", 1)


def test_check_validates_a_strict_parsers_samples():
    run("check -s s.xsd --sample bad.xml", 0)
    run("check -s s.xsd --strict --sample good.xml", 0)
    done = run("check -s s.xsd --strict --sample - --format json", 1, BAD)
    found = [each for each in json.loads(done.stdout) if each["code"] == "invalid-xml"]
    assert [each["place"]["line"] for each in found] == [2, 3]


@pytest.mark.parametrize(
    "option, value", [("--encoding cp1252", b"\xe9"), ("--repair", b"a & b")]
)
def test_check_validates_samples_as_it_reads_them(tmp_path, option, value):
    saved(tmp_path, "odd.xml", b'<log><r n="%s"><v>1</v></r></log>' % value)
    run(f"check -s s.xsd --strict --sample odd.xml {option}", 0)


def test_a_module_checks_keys_and_says_that_it_cannot_check_assertions():
    done = run("generate -s a.xsd --strict --writer -o parser.py", 0)
    assert "cannot check the schema's assertions" in done.stderr
    module = runpy.run_path("parser.py")
    assert [(e.line, e.path, e.reason) for e in module["errors"]("bad.xml")] == FOUND
    with pytest.raises(module["WriteError"], match="already has"):
        module["write"]([{"n": "a", "v": 1}, {"n": "a", "v": 2}], "out.xml")


def test_it_reads_as_a_load_does(tmp_path):
    text = '<log><r n="é & b"><v>x</v></r></log>'
    saved(tmp_path, "ragged.xml", text.encode("cp1252"))
    line = "validate -s s.xsd ragged.xml"
    assert "--encoding" in run(line, 1).stdout
    assert "--repair" in run(f"{line} --encoding cp1252", 1).stdout
    done = run(f"{line} --encoding cp1252 --repair", 1)
    assert done.stdout == "ragged.xml:1: /log/r/v: 'x' is not an integer\n"
    assert "repaired 1 bare &" in done.stderr


@pytest.mark.parametrize("option", ["--row r", "--column v", "--names snake"])
def test_it_has_no_options_that_shape_tables(option):
    assert "No such option" in run(f"validate -s s.xsd good.xml {option}", 2).stderr
