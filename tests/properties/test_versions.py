"""Two random versions of a schema in one parser, with and without an envelope."""

import re
from copy import deepcopy
from pathlib import Path

import pytest

import rowmill
from random_cases.cases import first_case, seeds
from random_cases.documents import Author
from random_cases.engines import Refusal, agreed_outcome, assert_same, exact
from random_cases.oracle import Oracle, Refused
from random_cases.schemas import Group
from random_cases.spelling import Speller

NEXT = "urn:next"
PROLOG = re.compile(rb"\A(\xef\xbb\xbf)?(<\?xml .*?\?>)?")
ENVELOPE = (
    b'<e:Envelope xmlns:e="urn:e"><Header>%b</Header><e:Body>%b</e:Body></e:Envelope>'
)


def all_types(schema):
    types = [element.type for element in schema.globals] + schema.types
    for kind in types:  # grows as it goes
        types += (e.type for e in kind.children if e.type not in types)
    return list(dict.fromkeys(types))


def groups_in(particle):
    if particle and isinstance(particle.term, Group):
        yield particle.term
        for inner in particle.term.particles:
            yield from groups_in(inner)


def next_version(schema, rng):
    """It has another namespace, and has dropped some elements and attributes."""
    other = deepcopy(schema, {id(rng): rng, **same_simple_types(schema)})
    other.namespace = NEXT
    for kind in all_types(other):
        for element in kind.children:
            element.namespace = other.local_namespace
        for attribute in kind.own_attributes:
            attribute.namespace = NEXT if other.qualified_attributes else ""
    for head in other.globals:
        for element in (head, *head.members):
            element.namespace = NEXT
    for kind in all_types(other):
        kind.own_attributes = [a for a in kind.own_attributes if is_kept(a, rng)]
        for group in groups_in(kind.own_content):
            first, *rest = group.particles
            if group is not other.rounds:
                group.particles = [first, *(p for p in rest if is_kept(p.term, rng))]
    return other


def is_kept(part, rng):
    name = getattr(part, "name", "record")
    return name in ("record", "key", "label") or rng.random() < 0.75


def same_simple_types(schema):
    """For deepcopy to leave alone, since they are told apart by identity."""
    kinds = all_types(schema)
    simples = [k.text for k in kinds] + [a.type for k in kinds for a in k.attributes]
    return {id(simple): simple for simple in simples}


class Versions:
    """A case, its next version, and one valid document of each that gives rows."""

    def __init__(self, seed, folder):
        self.case = first_case(self.prepare, seed, folder)

    def prepare(self, case):
        rng, following = case.rng, next_version(case.schema, case.rng)
        self.xsds = [case.xsd, case.save("next.xsd", following.xsd().encode())]
        self.documents, self.wanted = [], []
        try:
            for number, schema in enumerate((case.schema, following)):
                tree = Author(rng, schema).document()
                text = Speller(rng, schema.namespace).document(tree)
                self.documents.append(path := case.save(f"version{number}.xml", text))
                self.wanted.append(Oracle(schema, case.descriptor, {path: text}))
            self.parser = rowmill.compile(rng.sample(self.xsds, 2), case.load_xml)
        except Refused:
            return False
        except rowmill.CompileError as error:
            assert "path-through-own-row" in str(error), error
            return False
        return all(oracle.tables for oracle in self.wanted)


@pytest.mark.parametrize("seed", seeds(20))
def test_each_document_gives_the_rows_of_its_own_version(seed, tmp_path):
    versions = Versions(seed, tmp_path)
    with versions.case.shown_on_failure() as case:
        for path, oracle in zip(versions.documents, versions.wanted, strict=True):
            got = agreed_outcome(versions.parser, path, case.block_sizes()[1:])
            assert_same(got, exact(oracle.tables), path)


@pytest.mark.parametrize("seed", seeds(8))
def test_strict_mode_in_an_envelope_gives_the_same_rows(seed, tmp_path):
    versions = Versions(seed, tmp_path)
    with versions.case.shown_on_failure() as case:
        text = str(case.descriptor).replace(" ", ' ENVELOPE="Envelope/Body" ', 1)
        load = case.save("load.xml", text.encode())
        strict = rowmill.compile(versions.xsds, load, strict=True)
        sizes = case.block_sizes()[1:2]
        for path, oracle in zip(versions.documents, versions.wanted, strict=True):
            document = PROLOG.sub(b"", Path(path).read_bytes(), count=1)
            Path(path).write_bytes(ENVELOPE % (document, document))
            assert_same(agreed_outcome(strict, path, sizes), exact(oracle.tables), path)
            Path(path).write_bytes(ENVELOPE % (document, b""))
            got = agreed_outcome(strict, path, sizes)
            assert isinstance(got, Refusal) and "holds no document" in got.reason


@pytest.mark.parametrize("seed", seeds(8))
def test_a_draft_takes_all_of_both_versions(seed, tmp_path):
    """A draft has UNMAPPED="error", so it would refuse whatever it left out."""
    versions = Versions(seed, tmp_path)
    with versions.case.shown_on_failure() as case:
        root = case.schema.root.name
        for options in ({"schema": versions.xsds}, {"samples": versions.documents}):
            tables = rowmill.compile(**options, root=root).read(versions.documents)
            assert any(tables.values())
