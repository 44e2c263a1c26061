"""XML names, written `{namespace}local`, or `local` where there is no namespace."""

XML = "http://www.w3.org/XML/1998/namespace"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
XSI_TYPE = f"{{{XSI}}}type"
XSI_NIL = f"{{{XSI}}}nil"
XSI_HINTS = (f"{{{XSI}}}schemaLocation", f"{{{XSI}}}noNamespaceSchemaLocation")
# All that any element may have, whatever its schema says.
XSI_ATTRIBUTES = (XSI_TYPE, XSI_NIL, *XSI_HINTS)


def qualified(namespace: str, local: str) -> str:
    return f"{{{namespace}}}{local}" if namespace else local


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def namespace_of(name: str) -> str:
    return name.rpartition("}")[0][1:]
