"""The unit analysis is sound and exact, over random content models and all short documents."""

import random

import pytest
from lxml import etree

import rowmill
from cases import compiled, descriptor, readers, table
from content_models import (
    document_of,
    random_model,
    spelled,
    valid_words,
    validator,
    xsd_of,
)
from random_cases.cases import seeds

PLAIN = ["", "", "?", "?", "*", "+"]
COUNTED = [*PLAIN, "{2,2}", "{0,2}", "{2,40}"]
LONGEST = 4


def case(seed, names, marks):
    """A model that libxml2 takes, which it does only if it is deterministic."""
    chance = random.Random(seed)
    while True:
        model = (",", "", (random_model(chance, names(chance), marks),))
        try:
            return model, validator(xsd_of(spelled(model)))
        except etree.XMLSchemaParseError:
            continue


def distinct(chance):
    return "abcd"[: chance.randint(2, 4)]


def any_names(chance):
    return chance.choice(["ab", "abc", "abcd", "aba", "abac", "abcb"])


def under(unit, folder, xsd):
    load = descriptor(table("t", f'UNIT="{unit}"', 'META="file" NAME="f"'))
    try:
        parser = compiled(folder, xsd, load)
    except rowmill.CompileError as error:
        return None, {found.code: found for found in error.diagnostics}
    return parser, {found.code: found for found in parser.diagnostics}


def breaks(read, document):
    try:
        read(document.encode())
    except rowmill.ParseError as error:
        assert "consistency error" in error.reason
        return True
    return False


def runs_of(word):
    """The number of each name's run."""
    number, seen = 0, set()
    for name in word:
        if name in seen:
            number, seen = number + 1, set()
        seen.add(name)
        yield number


def ends_of(model, word, runs, start):
    """Where it can end, with the runs of its sequences' rounds; no run is in two of one."""
    head, mark, parts = model

    def once(at, taken):
        if not parts:
            return {(at + 1, taken)} if word[at : at + 1] == (head,) else set()
        if head == "|":
            return {end for p in parts for end in ends_of(p, word, runs, (at, taken))}
        ends = {(at, taken)}
        for part in parts:
            ends = {end for each in ends for end in ends_of(part, word, runs, each)}
        claims = (
            (end, after, {(id(model), run) for run in runs[at:end] if parts[1:]})
            for end, after in ends
        )
        return {(end, after | own) for end, after, own in claims if not own & after}

    found = once(*start)
    waiting = list(found) if mark in ("*", "+") else []
    for each in waiting:
        waiting += once(*each) - found
        found.update(waiting)
    return found | ({start} if mark in ("?", "*") else set())


def mixes_rounds(model, word):
    ends = ends_of(model, word, list(runs_of(word)), (0, frozenset()))
    return len(word) not in {end for end, _ in ends}


@pytest.mark.parametrize("seed", seeds(40))
def test_the_parser_refuses_just_the_runs_that_mix_rounds(seed, tmp_path):
    model, judge = case(seed, distinct, PLAIN)
    parser, _ = under(2, tmp_path, xsd_of(spelled(model)))
    for word in valid_words(judge, "abcd", 4):
        found = breaks(parser.read, document_of(word))
        assert found == mixes_rounds(model, word), (spelled(model), word)


@pytest.mark.parametrize("seed", seeds(40))
def test_unit_2_has_a_finding_just_if_a_valid_document_breaks_it(seed, tmp_path):
    model, judge = case(seed, any_names, COUNTED)
    parser, found = under(2, tmp_path, xsd_of(spelled(model)))
    words = valid_words(judge, "abcd", LONGEST)
    shortest = next((w for w in words if breaks(parser.read, document_of(w))), None)
    for finding in found.values():
        assert judge.validate(etree.fromstring(finding.proof)), spelled(model)
    if finding := found.get("unit-next-round"):
        assert breaks(parser.read, finding.proof)
        length = len(etree.fromstring(finding.proof))
        assert length == len(shortest) if shortest else length > LONGEST
    else:
        assert shortest is None, spelled(model)
    if finding := found.get("unit-glues"):
        word = [child.tag for child in etree.fromstring(finding.proof)]
        records = parser.read(finding.proof.encode())["t"]
        first, _, last = finding.message.partition(" puts ")[2].split()[:3]
        members = set(zip(runs_of(word), word, strict=True))
        assert any({(n, first), (n, last)} <= members for n in range(len(records)))


@pytest.mark.parametrize("seed", seeds(40))
def test_unit_3_has_a_finding_just_if_a_valid_document_breaks_it(seed, tmp_path):
    chance = random.Random(seed)
    top = chance.choice(["(x)", "(x?)", "(x | y)", "(x | y?)", "(x | (y, z))", "(x+)"])
    model, judge = case(seed, any_names, COUNTED)
    xsd = xsd_of(top, x=spelled(model))
    parser, found = under(3, tmp_path, xsd)
    assert ("unit-3-second-child" in found) == (top in ("(x | (y, z))", "(x+)"))
    documents = (
        "<log>" + document_of(word).replace("log", "x") + "</log>"
        for word in valid_words(judge, "abcd", LONGEST)
    )
    if "unit-next-round" not in found:
        assert not any(breaks(parser.read, document) for document in documents)
    for code, finding in found.items():
        assert validator(xsd).validate(etree.fromstring(finding.proof))
        assert breaks(parser.read, finding.proof) == (code != "unit-glues")


def test_every_engine_sees_a_sequence_that_is_left_and_begun_again(tmp_path):
    parser, found = under(2, tmp_path, xsd_of("((a?, b?) | c)*"))
    for read in readers(parser):
        assert breaks(read, document_of("cab" * 50 + "aacb" + "cab" * 50))
        assert len(read(document_of("cab" * 50 + "cab").encode())["t"]) == 51


@pytest.mark.parametrize(
    "model, word, records",
    [
        ("(any, a)*", "xaya", None),
        ("(any, a)*", "xaxa", 2),
        ("(any*, a)*", "xyaxa", 2),
        ("(any*, a)*", "axa", None),
        ("(any, a?)*", "xya", None),
        ("(a, any)*", "axay", 2),
        ("(a, any*)*", "axyay", 2),
        ("(any | a)*", "xaya", 2),
        ("((a?, b?) | any)*", "axb", None),
    ],
)
def test_a_wildcard_has_its_place_in_the_rounds(model, word, records, tmp_path):
    parser, found = under(2, tmp_path, xsd_of(model))
    tags = (f'<{n} xmlns="urn:w"/>' if n in "xy" else f"<{n}/>" for n in word)
    document = f"<log>{''.join(tags)}</log>"
    assert validator(xsd_of(model)).validate(etree.fromstring(document))
    for read in readers(parser):
        if records:
            assert len(read(document.encode())["t"]) == records
        else:
            assert breaks(read, document)
    if not records:
        proof = found["unit-next-round"].proof
        assert validator(xsd_of(model)).validate(etree.fromstring(proof))
        assert breaks(parser.read, proof)


@pytest.mark.parametrize(
    "unit, model, document, row",
    [
        ("2", "(a*)", '<log on="1"/>', ("1", 1)),
        ("3", "(x?)", '<log on="1"/>', (None, "1", 1)),
        ("3", "(x)", '<log on="1"><x on="2"/></log>', ("2", "1", 1)),
        ("a", "(a*)", '<log on="1"/>', ("1", 1)),
    ],
)
def test_a_draft_keeps_values_that_no_record_carries(
    unit, model, document, row, tmp_path
):
    end = "</xs:complexType>"
    xsd = xsd_of(model, x="(a*)").replace(end, f'<xs:attribute name="on"/>{end}')
    for read in readers(compiled(tmp_path, xsd, None, record_unit=unit)):
        assert list(read(document.encode()).values()) == [[], [row]]


def test_a_unit_that_always_has_a_record_is_drafted_as_one_table(tmp_path):
    end = "</xs:complexType>"
    xsd = xsd_of("(a+)").replace(end, f'<xs:attribute name="on"/>{end}')
    assert list(compiled(tmp_path, xsd, None, record_unit="2").TABLES) == ["log"]
