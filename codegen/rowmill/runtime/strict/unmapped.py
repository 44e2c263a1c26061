"""A strict parser under UNMAPPED="warn"."""

from ..xml_unmapped import CountedElement, CountingXmlProgram
from .extraction import ValidatedElement
from .program import StrictProgram


class CountedValidatedElement(CountedElement, ValidatedElement):
    pass


class CountingStrictProgram(CountingXmlProgram, StrictProgram):
    def element_class(self) -> type[ValidatedElement]:
        return CountedValidatedElement
