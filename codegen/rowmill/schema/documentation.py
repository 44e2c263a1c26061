"""The xs:documentation of a declaration, as plain text."""

import re

from lxml import etree

from ..runtime.names import qualified
from .names import XS

_DOCUMENTATION = f"{qualified(XS, 'annotation')}/{qualified(XS, 'documentation')}"
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def documentation_of(declaration: etree._Element) -> str:
    """A paragraph a line. Of a Core Components entry, as in UBL, only the definition."""
    parts = declaration.findall(_DOCUMENTATION)
    definitions = [found for part in parts for found in part.iter("{*}Definition")]
    texts = (str(part.xpath("string()")) for part in definitions or parts)
    paragraphs = (each.split() for text in texts for each in _BLANK_LINE.split(text))
    return "\n".join(" ".join(words) for words in paragraphs if words)
