"""The XSD of the descriptor languages agrees with their readers."""

import re
from importlib.resources import files

import pytest
import xmlschema
from click.testing import CliRunner
from lxml import etree

import rowmill
from cases import XSI, descriptor, saved, table
from manual import PROJECT, text_of
from rowmill.cli import main
from rowmill.formats.descriptor_xsd import descriptor_xsd

JUDGE = etree.XMLSchema(etree.fromstring(descriptor_xsd()))


def test_the_shipped_file_is_current():
    shipped = (files("rowmill") / "descriptor.xsd").read_bytes()
    assert shipped == descriptor_xsd(), "run `make examples`"
    assert len(xmlschema.XMLSchema10(shipped.decode()).elements) == 3


def test_every_example_is_valid():
    folders = "generated_examples", "tests", "benchmarks"
    paths = [path for name in folders for path in (PROJECT / name).rglob("*load.xml")]
    texts = [path.read_bytes() for path in paths]
    for page in (PROJECT / "README.md", *PROJECT.glob("docs/*.md")):
        blocks = re.findall(
            r"```xml[^\n]*\n(<\w+LOADFORMAT.*?)```", text_of(page), re.S
        )
        texts += blocks
    assert len(paths) > 20 and len(texts) > len(paths) + 5
    for text in texts:
        JUDGE.assertValid(etree.fromstring(text))


def test_every_draft_is_valid():
    samples = [*PROJECT.glob("tests/cases/*/input.*")]
    assert {".xml", ".json", ".csv"} <= {path.suffix for path in samples}
    for sample in samples:
        done = CliRunner().invoke(main, ["init", "--sample", str(sample)])
        JUDGE.assertValid(etree.fromstring(done.stdout_bytes))


@pytest.mark.parametrize(
    ("column", "is_valid"),
    [
        ('TYPE="Decimal( 10, 2 )"', True),
        ('TYPE=" INTEGER" LIST="True"', True),
        ('TYPE="money"', False),
        ('LIST="yes"', False),
        ('PLACES="two"', False),
        ('META="line"', False),
        ('NAMES="a"', False),
        ('FIELD="a"', False),
    ],
)
def test_it_judges_an_attribute_as_the_reader_does(column, is_valid, tmp_path):
    root = f'NODE="log" {XSI} xsi:noNamespaceSchemaLocation="descriptor.xsd"'
    text = descriptor(table("t", 'NODE="r"', f'NODE="a" {column}'), root=root)
    arguments = ["check", "-d", str(saved(tmp_path, "d.xml", text))]
    assert JUDGE.validate(etree.fromstring(text)) == is_valid
    assert (CliRunner().invoke(main, arguments).exit_code == 0) == is_valid


@pytest.mark.parametrize("opening", ["&lt;", "<"])
def test_a_delimiter_in_words_gets_a_hint(tmp_path, opening):
    row = table("t", f'DELIMITER="{opening}End Of Line>"', 'NAME="v"')
    text = f"<TEXTLOADFORMAT><TABLELIST>{row}</TABLELIST></TEXTLOADFORMAT>"
    with pytest.raises(rowmill.CompileError, match="hint: write .*{EOL}"):
        rowmill.compile(descriptor=saved(tmp_path, "d.xml", text))
