"""Damaged documents: a wrong byte anywhere, and bad values in chosen records."""

import re
import warnings
from contextlib import suppress

import pytest
from lxml import etree

from random_cases.cases import Case, first_case, seeds
from random_cases.engines import (
    MACHINE,
    Refusal,
    Way,
    agreed_outcome,
    assert_same,
    compiled,
    exact,
    outcome,
    ways,
)
from random_cases.mappings import Mapper
from random_cases.simple_types import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DOUBLE,
    INT,
    KEYS,
    LOCAL,
    LONG,
)

HARMFUL = (
    b"<<>>&&;\"\"''//==::!?-[]# \r\n\t\0\x01\x0b\x80\xbf\xc0\xc3\xe2\xed\xf4\xffax1."
)
LANDMARKS = re.compile(rb"[<>&;\"'/=:!?\]\x80-\xff]|xmlns")


def damaged(rng, document):
    marks = [found.start() for found in LANDMARKS.finditer(document)]
    at = rng.randrange(len(document))
    if rng.random() < 0.7:
        at = max(0, rng.choice(marks) + rng.choice((-1, 0, 0, 1, 1, 2)))
    byte = bytes([rng.choice(HARMFUL)])
    new, dropped = rng.choice(((byte, 1), (byte, 0), (b"", 1)))
    return document[:at] + new + document[at + dropped :]


def faults(document):
    """What libxml2 finds malformed."""
    document = re.sub(rb"^(\xef\xbb\xbf|[ \t\r\n])*", b"", document)  # tolerated
    # Expat takes any version, and Python has more names for UTF-8.
    document = re.sub(rb"""(version=["'])[\w.-]*""", rb"\g<1>1.0", document, count=1)
    document = re.sub(rb"""(encoding=["'])[\w.-]*""", rb"\1UTF-8", document, count=1)
    parser = etree.XMLParser(recover=True)
    with suppress(etree.XMLSyntaxError):
        etree.fromstring(document, parser)
    return [
        error.message
        for error in parser.error_log.filter_from_errors()
        # To expat a namespace is any text, and an instruction's name may have a colon.
        if error.type_name not in ("WAR_NS_URI", "NS_ERR_COLON")
    ]


def is_widened(parser, source, **options):
    """Whether Arrow holds some column as text, which Python's rows do not."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        outcome(parser, source, Way("to_arrow", "machine"), **options)
    return any("its exact text" in str(each.message) for each in caught)


def assert_set_aside_alike(parser, inputs, sizes):
    compared = [MACHINE, *ways(sizes)]
    if is_widened(parser, inputs, rejects=len):
        compared = [way for way in compared if way.method == "read"]
    results = []
    for way in compared:
        rejects = []
        rows = outcome(parser, inputs, way, rejects=rejects.append)
        results.append({"rows": rows, "rejects": rejects})
        assert_same(results[-1], results[0], way)


@pytest.mark.parametrize("seed", seeds(40))
def test_one_wrong_byte_is_refused_or_read_alike(seed, tmp_path):
    mapping = Mapper.descriptor if seed % 4 else Mapper.of_everything
    with Case(seed, tmp_path, mapping).shown_on_failure() as case:
        parser = compiled(case)
        whole = case.documents[case.inputs[0]]
        for _ in range(12):
            document = damaged(case.rng, whole)
            path = case.save("damaged.xml", document)
            sizes = [case.rng.choice(case.block_sizes())]
            if "beyond" in getattr(outcome(parser, path, MACHINE), "reason", ""):
                continue  # valid, but not for Python's types, so only Arrow holds it
            if is_widened(parser, path):
                continue  # as when a Z is lost; only Arrow has one type a column
            got = agreed_outcome(parser, path, sizes)
            assert isinstance(got, Refusal) or not faults(document), faults(document)
        assert_set_aside_alike(parser, [path, *case.inputs[1:]], sizes)


def can_spoil(text, simple):
    """Not a common text, since a predicate may hang on that."""
    typed = (INT, LONG, DECIMAL, DOUBLE, BOOLEAN, DATE, LOCAL, KEYS[0])
    return simple in typed and text and simple.whitespace(text) not in simple.common


def plant(case, oracle):
    """Spoil typed values that columns take; the texts that do."""
    items = [item for tree in case.trees for item in tree.walk()]
    records = [n for root in oracle.roots for n in root.children if n.name == "record"]
    spoiled = []
    for record in records:
        spots = [
            (node, each)
            for node in record.walk()
            for each in (None, *node.type.attributes)
            if (node.number, each and each.name) in oracle.taken
            and can_spoil(*node.lexical(each and each.name))
        ]
        if spots and case.rng.random() < 0.4:
            node, attribute = case.rng.choice(spots)
            spoiled.append(text := f"bad{node.number}x")
            if attribute:
                items[node.number].attributes[
                    attribute.namespace, attribute.name
                ] = text
            else:
                items[node.number].content = [text]
    return spoiled


def without(document, spoiled):
    root = etree.fromstring(document)
    for record in root.findall("*"):
        values = [record.xpath("string()"), *record.xpath(".//@*")]
        if any(text in value for text in spoiled for value in values):
            root.remove(record)
    return etree.tostring(root, encoding="utf-8")


def with_bad_values(case):
    case.spoiled = plant(case, case.oracle()) if case.has_rows() else []
    return case.spoiled


@pytest.mark.parametrize("seed", seeds(40))
def test_rejects_are_exactly_the_bad_records(seed, tmp_path):
    case = first_case(with_bad_values, seed, tmp_path, Mapper.of_records)
    with case.shown_on_failure():
        spoiled, documents = case.spoiled, case.spell("input")
        inputs = list(documents)
        rest = case.oracle(
            {path: without(text, spoiled) for path, text in documents.items()}
        )
        parser = compiled(case)
        told = set()
        for way in ways(case.block_sizes()):
            rejects = []
            got = outcome(parser, inputs, way, rejects=rejects.append)
            assert_same(got, exact(rest.tables), way)
            assert len(rejects) == len(spoiled), (
                way,
                [r[1:4] for r in rejects],
                spoiled,
            )
            for reject, text in zip(rejects, spoiled, strict=True):
                assert text in reject.reason, (way, reject.reason)
                assert re.fullmatch(r"(?s)<(\S+:)?record\b.*>", reject.record), (
                    way,
                    reject.record[:40],
                    reject.record[-40:],
                )
            told.add(tuple(rejects))
        assert len(told) == 1


@pytest.mark.parametrize("seed", seeds(20))
def test_a_bad_file_is_rejected_whole(seed, tmp_path):
    with first_case(Case.has_rows, seed, tmp_path).shown_on_failure() as case:
        wanted = exact(case.oracle().tables)
        # Its keys come again in a good file, and must not count as repeated.
        whole = case.documents[case.rng.choice(case.inputs)]
        bad = case.save(
            "cut.xml",
            whole[: case.rng.randrange(whole.rindex(b"</") if b"</" in whole else 9)]
            + b"<",
        )
        inputs = list(case.inputs)
        inputs.insert(case.rng.randint(0, len(inputs)), bad)
        parser = compiled(case)
        options = {"reject_files": case.rng.random() < 0.5}
        for way in ways(case.block_sizes()):
            rejects = []
            got = outcome(parser, inputs, way, rejects=rejects.append, **options)
            assert_same(got, wanted, way)
            assert [(each.source, each.record) for each in rejects] == [
                (bad, None)
            ], way
