"""What is gathered from samples."""

import pytest

from rowmill import ParseError
from rowmill.drafting.samples import sample
from rowmill.runtime.inputs.names import XML_EXTENSIONS
from rowmill.runtime.inputs.sources import inputs
from rowmill.runtime.options import Options

XSI = 'xmlns:i="http://www.w3.org/2001/XMLSchema-instance"'


def sampled(*documents, limit=None, **options):
    source = [document.encode() for document in documents]
    return sample(inputs(source, XML_EXTENSIONS), Options(**options), limit)


def test_counts_and_order():
    root = sampled("<r><a/><b/><a/></r>", "<r><b/><c/><c/></r>").roots["r"]
    assert root.count == 2
    assert {
        name: (seen.count, seen.parents, seen.repeats, seen.interleaves, seen.follows)
        for name, seen in root.children.items()
    } == {
        "a": (2, 1, True, True, {"b"}),
        "b": (2, 2, False, False, {"a"}),
        "c": (2, 1, True, False, {"b"}),
    }


def test_text():
    root = sampled(
        f'<r {XSI}>\u00a0<n>1</n>\n<n/><n i:nil="true"/><n>2<!-- -->3</n>'
        '<s> </s><m><b/>tail</m><e k="1"/></r>'
    ).roots["r"]
    n, s, m, e = root.children.values()
    assert not root.has_text
    assert (n.texts, n.nils, n.text.simple().kind) == (2, 1, "integer")
    assert n.text.simple().or_empty
    assert (s.texts, s.has_text, s.bare) == (1, False, True)
    assert (m.has_text, m.texts) == (True, 0)
    assert (e.bare, e.attributes["k"].count) == (False, 1)


def test_a_prefix_means_what_it_does_in_its_place():
    root = sampled(
        f'<r {XSI} xmlns:p="urn:1" i:schemaLocation="a b"><x p:k="1"><p:v/></x>'
        '<x xmlns:p="urn:2" p:k="1" i:type="p:T"><p:v/></x><x p:k="1"><p:v/></x></r>'
    ).roots["r"]
    x = root.children["x"]
    assert not root.attributes
    assert x.xsi_types == {"{urn:2}T"}
    assert {n: a.count for n, a in x.attributes.items()} == {
        "{urn:1}k": 2,
        "{urn:2}k": 1,
    }
    assert {n: v.count for n, v in x.children.items()} == {"{urn:1}v": 2, "{urn:2}v": 1}


def test_depth():
    seen, depth = sampled("<a>" * 3000 + "</a>" * 3000).roots["a"], 1
    while seen.children:
        seen, depth = seen.children["a"], depth + 1
    assert depth == 3000


def test_a_limit():
    document = "<r>" + "<x>1</x>" * 2000 + "<last/></r>"
    start = sampled(document, limit=1000, block_size=500)
    assert (start.complete, list(start.roots["r"].children)) == (False, ["x"])
    assert sampled(document, limit=len(document) + 1).complete
    assert list(sampled("<a/>", "<b/>", limit=1).roots) == ["a"]


def test_a_bad_input():
    with pytest.raises(ParseError, match="/r/x/v: the prefix of p:v"):
        sampled("<r><x><p:v/></x></r>")
    found = sampled("<r><x>cut", "<r><y/></r>", rejects=print)
    assert list(found.roots["r"].children) == ["x", "y"]
