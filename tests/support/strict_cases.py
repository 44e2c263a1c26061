"""Records that a strict parser takes or sets aside, in every engine and by libxml2."""

from contextlib import contextmanager
from unittest.mock import patch

from lxml import etree

from cases import XSI, compiled, descriptor, table
from random_cases.engines import Way, load

XS = 'xmlns:xs="http://www.w3.org/2001/XMLSchema"'
POSITIONS = descriptor(table("r", 'NODE="r"', 'NAME="at" META="position"'))
WAYS = (
    Way("read", "machine"),
    Way("read", "patterns"),
    Way("read", "patterns", 400),
    Way("to_arrow", "scanner"),
    Way("to_arrow", "scanner", 400, threads=2),
)


def log_schema(record, *definitions):
    """`record` is the rest of the declaration of `r`, from its attributes on."""
    return (
        f'<xs:schema {XS} xmlns:q="urn:q"><xs:element name="log"><xs:complexType>'
        f'<xs:sequence><xs:element name="r" minOccurs="0" maxOccurs="unbounded" {record}'
        "</xs:element></xs:sequence></xs:complexType></xs:element>"
        f"{''.join(definitions)}</xs:schema>"
    )


def log_of(records):
    lines = "\n".join(records)
    return f'<log {XSI} {XS} xmlns:o="urn:o">\n{lines}\n</log>'.encode()


@contextmanager
def eager_lanes():
    """Lanes would give up on so many faults, and check such short columns value by value."""
    with (
        patch("rowmill.arrow.facets.FEW_TEXTS", 0),
        patch("rowmill.runtime.xml.allowance.Allowance.spend"),
    ):
        yield


def refusals(parser, records):
    """{index: reason}. No column takes the records' content, so only rules refuse them."""
    outcomes = []
    for way in WAYS:
        rejects = []
        with eager_lanes():
            rows = load(parser, log_of(records), way, rejects=rejects.append)
        taken = {row["at"] - 1 for row in rows.get("r", ())}
        refused = [n for n in range(len(records)) if n not in taken]
        outcomes.append(dict(zip(refused, (r.reason for r in rejects), strict=True)))
    assert all(outcome == outcomes[0] for outcome in outcomes)
    return outcomes[0]


def strict_parser(folder, xsd):
    return compiled(folder, xsd, POSITIONS, strict=True)


def assert_agrees_with_libxml2(folder, xsd, records):
    oracle = etree.XMLSchema(etree.fromstring(xsd))
    refused = refusals(strict_parser(folder, xsd), records)
    for index, record in enumerate(records):
        is_valid = oracle.validate(etree.fromstring(log_of([record])))
        why = refused.get(index) or oracle.error_log.last_error
        assert is_valid == (index not in refused), f"{record}\n{why}\n{xsd}"


def errors_of(parser, source):
    """Each violation's line, path and reason, once every engine has agreed on them."""
    found = [
        [
            (error.line, error.path, error.reason)
            for error in parser.errors(source, engine=engine, block_size=size)
        ]
        for _, engine, size, _ in WAYS
    ]
    assert all(errors == found[0] for errors in found)
    return found[0]


def constraint(kind, name, selector, *fields, refer=None):
    paths = "".join(f'<xs:field xpath="{field}"/>' for field in fields)
    start = f'xs:{kind} name="{name}"' + (f' refer="{refer}"' if refer else "")
    return f'<{start}><xs:selector xpath="{selector}"/>{paths}</xs:{kind}>'


def constrained(element, *constraints):
    """An element's declaration, with these identity constraints at its end."""
    return (
        element.removesuffix("</xs:element>") + "".join(constraints) + "</xs:element>"
    )
