"""Names in a schema."""

from ..runtime.names import local_name, namespace_of

XS = "http://www.w3.org/2001/XMLSchema"
ANY_TYPE = f"{{{XS}}}anyType"
ANY_SIMPLE_TYPE = f"{{{XS}}}anySimpleType"
ANY_ATOMIC_TYPE = f"{{{XS}}}anyAtomicType"


def label_of(name: str) -> str:
    """What people call a definition."""
    return ("xs:" if namespace_of(name) == XS else "") + local_name(name)
