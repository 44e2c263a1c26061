"""Takes sample documents out of their envelopes."""

from collections.abc import Container

from ..descriptor.model import Node
from ..runtime.names import local_name, qualified
from .samples import SampledPath, SampledTree

SOAP_FAULTS = (
    qualified("http://schemas.xmlsoap.org/soap/envelope/", "Fault"),
    qualified("http://www.w3.org/2003/05/soap-envelope", "Fault"),
)


class EnvelopedTree(SampledTree):
    """Makes a root of each document in an envelope, and leaves out the rest of that.

    `declared` has the roots of the schema, if there is one.
    """

    def __init__(self, envelope: Node, declared: Container[str] | None) -> None:
        super().__init__()
        self.declared = declared
        # For the outside and each part of the envelope: the paths from it to a document.
        self.onward = {self.outside: envelope}

    def child(self, parent: SampledPath, name: str) -> SampledPath:
        if (paths := self.onward.get(parent)) is None:
            return super().child(parent, name)
        inner = tuple(path[1:] for path in paths if path and path[0].name.matches(name))
        is_outermost = parent is self.outside
        is_declared = (is_outermost or () in paths) and name in (self.declared or ())
        if is_declared or (
            not inner and (is_outermost or (() in paths and self.may_be_document(name)))
        ):
            return super().child(self.outside, name)
        left_out = SampledPath(name)
        if inner:
            self.onward[left_out] = inner
        return left_out

    def may_be_document(self, name: str) -> bool:
        """Without a schema, all may be but a SOAP fault and ISO 20022's business header."""
        is_known = name in SOAP_FAULTS or local_name(name) == "AppHdr"
        return self.declared is None and not is_known
