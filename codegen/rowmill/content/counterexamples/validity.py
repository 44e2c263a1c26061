"""Whether a text is a value of a simple type. libxml2 judges, a facet at a time."""

from functools import lru_cache
from xml.sax.saxutils import quoteattr

from lxml import etree

from ...schema.model import SimpleType
from ...schema.names import XS

IN_XSD_1_0 = {
    "": "string",
    "anySimpleType": "string",
    "anyAtomicType": "string",
    "dateTimeStamp": "dateTime",
    "dayTimeDuration": "duration",
    "yearMonthDuration": "duration",
}


def bounds_of(simple: SimpleType) -> dict[str, str]:
    facets = simple.facets
    bounds = {
        "minInclusive": facets.min_inclusive,
        "minExclusive": facets.min_exclusive,
        "maxInclusive": facets.max_inclusive,
        "maxExclusive": facets.max_exclusive,
    }
    return {facet: bound for facet, bound in bounds.items() if bound is not None}


def is_valid(text: str, simple: SimpleType) -> bool:
    facets = simple.facets
    if facets.enumeration and text not in facets.enumeration:
        return False
    if not all(any(matches(each, text) for each in step) for step in facets.patterns):
        return False
    if simple.members:
        return any(is_valid(text, member) for member in simple.members)
    limits = {"minLength": facets.min_length, "maxLength": facets.max_length}
    if simple.item:
        base, items = "NMTOKENS", text.split()
        if not all(is_valid(item, simple.item) for item in items):
            return False
        text = "x " * len(items)
    else:
        base = IN_XSD_1_0.get(simple.built_in, simple.built_in)
        limits["totalDigits"] = simple.total_digits
        limits["fractionDigits"] = simple.fraction_digits
    tests = {"pattern": r"[\s\S]*", **bounds_of(simple), **limits}
    return all(
        passes(text, base, facet, str(value))
        for facet, value in tests.items()
        if value is not None
    )


def matches(pattern: str, text: str) -> bool:
    return passes(text, "string", "pattern", pattern)


def passes(text: str, base: str, facet: str, value: str) -> bool:
    holder = etree.Element("value")
    holder.text = text
    schema = restriction(base, facet, value)
    try:
        return schema is not None and schema.validate(holder)
    except etree.XMLSchemaValidateError:  # it gave up on a pattern
        return False


@lru_cache(maxsize=1024)
def restriction(base: str, facet: str, value: str) -> etree.XMLSchema | None:
    source = (
        f'<schema xmlns="{XS}"><element name="value"><simpleType>'
        f'<restriction base="{base}"><{facet} value={quoteattr(value)}/></restriction>'
        "</simpleType></element></schema>"
    )
    try:
        return etree.XMLSchema(etree.fromstring(source))
    except etree.XMLSchemaParseError:
        return None
