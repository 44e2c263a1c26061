"""What a WSDL, of version 1.1 or 2.0, has of schemas."""

from lxml import etree

from ..runtime.names import qualified
from .names import XS

ROOTS = (
    qualified("http://schemas.xmlsoap.org/wsdl/", "definitions"),
    qualified("http://www.w3.org/ns/wsdl", "description"),
)


def is_wsdl(root: etree._Element) -> bool:
    return root.tag in ROOTS


def embedded_schemas(wsdl: etree._Element) -> list[etree._Element]:
    """Each inherits the prefixes that the WSDL declares around it."""
    return wsdl.findall(f"{{*}}types/{{{XS}}}schema")


def wsdl_links(wsdl: etree._Element) -> list[tuple[etree._Element, str]]:
    """The elements that refer to other WSDLs or XSDs, each with its location."""
    links = [*wsdl.iterchildren("{*}import", "{*}include")]
    links += wsdl.iterfind(f"{{*}}types/{{{XS}}}import")
    return [(e, e.get("location") or e.get("schemaLocation", "")) for e in links]
