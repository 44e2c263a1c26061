"""Everything that a parser is compiled from."""

from dataclasses import dataclass
from functools import cached_property

from ..formats.options import File, FormatOptions
from ..runtime.options import Limits, Options
from ..runtime.text.predicates import predicates_from


@dataclass(frozen=True)
class CompileOptions(FormatOptions):
    """The arguments of `rowmill.compile`, or the same options from a command line.

    They name files and hold none of their content. For example,
    `CompileOptions("orders.xsd", "orders.load.xml", strict=True)`.
    """

    dtd: File | None = None
    limits: Limits = Limits()
    strict: bool = False
    predicates: tuple[str, ...] = ()  # each as FILE.py:FUNCTION

    @property
    def has_unchecked_paths(self) -> bool:
        """Whether there is a descriptor, but nothing to check its paths against."""
        return self.descriptor is not None and not (self.schema or self.samples)

    @cached_property
    def read_options(self) -> Options:
        """The run-time options for reading samples, and the parser's defaults."""
        predicates = predicates_from(self.predicates)
        return Options(dtd=self.dtd, limits=self.limits, predicates=predicates)
