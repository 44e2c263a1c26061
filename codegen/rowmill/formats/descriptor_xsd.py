"""Writes the XSD of the descriptor languages, from the settings that their readers use.

`make examples` runs it to refresh `descriptor.xsd`, which the package ships for editors.
"""

import sys

from lxml import etree
from lxml.builder import ElementMaker  # type: ignore[import-not-found]

from ..descriptor.reader import CHILDREN
from ..descriptor.settings import XML_SETTINGS, DescriptorSettings, Setting
from ..schema.names import XS
from .json.descriptor import JSON_SETTINGS
from .text.settings import TEXT_SETTINGS

xs = ElementMaker(namespace=XS, nsmap={"xs": XS})
PURPOSE = (
    "rowmill's load descriptors, for XML, JSON and text. This file is generated from the"
    " definitions that rowmill reads them by. `rowmill check` also checks their paths,"
    " and which attributes go together."
)


def descriptor_xsd() -> bytes:
    schema = xs.schema(xs.annotation(xs.documentation(PURPOSE)))
    for settings in (XML_SETTINGS, JSON_SETTINGS, TEXT_SETTINGS):
        schema.append(element(next(iter(settings)), settings))
        schema.extend(complex_type(tag, settings) for tag in settings)
    schema.append(token_type(xs.length(value="0"), name="blank"))
    return etree.tostring(schema, pretty_print=True)


def type_name(tag: str, settings: DescriptorSettings) -> str:
    """Each language has its own type for an element, such as JSON.COLUMN."""
    return f"{next(iter(settings)).removesuffix('LOADFORMAT')}.{tag}"


def element(tag: str, settings: DescriptorSettings, **bounds: str) -> etree._Element:
    found: etree._Element = xs.element(
        name=tag, type=type_name(tag, settings), **bounds
    )
    return found


def complex_type(tag: str, settings: DescriptorSettings) -> etree._Element:
    many = {"minOccurs": "0", "maxOccurs": "unbounded"}
    if tag == "ROW":  # its one COLUMNLIST can stand anywhere among its TABLELISTs
        columns, tables = CHILDREN[tag]
        rest = element(columns, settings), element(tables, settings, **many)
        children = [
            element(tables, settings, **many),
            xs.sequence(*rest, minOccurs="0"),
        ]
    else:
        bounds = {"minOccurs": "0"} if tag == "TABLE" else many
        children = [element(child, settings, **bounds) for child in CHILDREN[tag]]
    found: etree._Element = xs.complexType(name=type_name(tag, settings))
    if children:
        found.append(xs.sequence(*children))
    else:  # an empty type would refuse the white space between a start and an end tag
        blank = xs.extension(base="blank")
        found.append(xs.simpleContent(blank))
    holder = found if children else found[0][0]
    holder.extend(attribute(*each) for each in settings[tag].items())
    return found


def attribute(name: str, setting: Setting) -> etree._Element:
    """The enumeration is what editors offer. The pattern allows it in any letter case."""
    found: etree._Element = xs.attribute(name=name)
    patterns = [*map(in_any_case, setting.choices), setting.pattern]
    if not any(patterns):
        found.set("type", "xs:string")
        return found
    allowed = token_type(xs.pattern(value="|".join(filter(None, patterns))))
    if setting.choices:
        offered = token_type(*(xs.enumeration(value=word) for word in setting.choices))
        allowed = xs.simpleType(xs.union(offered, allowed))
    found.append(allowed)
    return found


def token_type(*facets: etree._Element, **attributes: str) -> etree._Element:
    restriction = xs.restriction(*facets, base="xs:token")
    found: etree._Element = xs.simpleType(restriction, **attributes)
    return found


def in_any_case(word: str) -> str:
    return "".join(f"[{c.upper()}{c.lower()}]" if c.isalpha() else c for c in word)


if __name__ == "__main__":
    sys.stdout.buffer.write(descriptor_xsd())
