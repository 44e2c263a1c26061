"""Names in a schema."""

from ..runtime.names import local_name, namespace_of

XS = "http://www.w3.org/2001/XMLSchema"


def label_of(name: str) -> str:
    """What people call a definition."""
    return ("xs:" if namespace_of(name) == XS else "") + local_name(name)
