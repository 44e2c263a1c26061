"""Whether a text is a value of a simple type. libxml2 judges, a facet at a time."""

from functools import lru_cache

from lxml import etree

from ...runtime.conversion.values import normalized
from ...runtime.xml.canonical import start_tag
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

# Whether a text is one of these depends on the rest of its document.
IN_CONTEXT = ("QName", "NOTATION", "ENTITY")


def bounds_of(simple: SimpleType) -> dict[str, str]:
    facets = simple.facets
    bounds = {
        "minInclusive": facets.min_inclusive,
        "minExclusive": facets.min_exclusive,
        "maxInclusive": facets.max_inclusive,
        "maxExclusive": facets.max_exclusive,
    }
    return {facet: bound for facet, bound in bounds.items() if bound is not None}


def is_valid(text: str, simple: SimpleType, in_doubt: bool = False) -> bool:
    """`in_doubt` is the answer where libxml2 cannot tell."""
    facets = simple.facets
    if in_doubt and simple.built_in in IN_CONTEXT:
        return True
    if facets.enumeration and not is_listed(text, simple):
        return False
    for patterns in facets.patterns:
        if not any(passes(text, "string", "pattern", p, in_doubt) for p in patterns):
            return False
    if simple.members:
        return any(is_valid(text, member, in_doubt) for member in simple.members)
    limits = {"minLength": facets.min_length, "maxLength": facets.max_length}
    if simple.item:
        base, items = "NMTOKENS", text.split()
        if not all(is_valid(item, simple.item, in_doubt) for item in items):
            return False
        text = "x " * len(items)
    else:
        base = IN_XSD_1_0.get(simple.built_in, simple.built_in)
        limits["totalDigits"] = simple.total_digits
        limits["fractionDigits"] = simple.fraction_digits
    tests = {"pattern": r"[\s\S]*", **bounds_of(simple), **limits}
    return all(
        passes(text, base, facet, str(value), in_doubt)
        for facet, value in tests.items()
        if value is not None
    )


def is_listed(text: str, simple: SimpleType) -> bool:
    """Whether the enumeration has the text's value. That of 01 is 1, if it is a number."""
    listed = simple.facets.enumeration
    if text in listed or text in (normalized(e, simple.whitespace) for e in listed):
        return True
    base = IN_XSD_1_0.get(simple.built_in, simple.built_in)
    is_text = simple.kind == "string"
    return not is_text and any(passes(text, base, "enumeration", e) for e in listed)


def passes(
    text: str, base: str, facet: str, value: str, in_doubt: bool = False
) -> bool:
    holder = etree.Element("value")
    holder.text = text
    schema = restriction(base, facet, value)
    try:
        return in_doubt if schema is None else schema.validate(holder)
    except etree.XMLSchemaValidateError:  # it gave up on a pattern
        return in_doubt


@lru_cache(maxsize=1024)
def restriction(base: str, facet: str, value: str) -> etree.XMLSchema | None:
    source = (
        f'<schema xmlns="{XS}"><element name="value"><simpleType>'
        f'<restriction base="{base}">{start_tag(facet, [("value", value)])}'
        f"</{facet}></restriction>"
        "</simpleType></element></schema>"
    )
    try:
        return etree.XMLSchema(etree.fromstring(source))
    except etree.XMLSchemaParseError:
        return None
