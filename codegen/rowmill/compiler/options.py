"""Everything that a parser is compiled from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..diagnostics import Report
from ..formats.options import File, FormatOptions
from ..runtime.inputs.characters import codec_name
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
    # Each as FILE.py:FUNCTION, or the functions themselves by name.
    predicates: Sequence[str] | Mapping[str, Callable[[str], object]] = ()
    repair: bool = False

    @property
    def has_unchecked_paths(self) -> bool:
        """Whether there is a descriptor, but nothing to check its paths against."""
        return self.descriptor is not None and not (self.schema or self.samples)

    @cached_property
    def read_options(self) -> Options:
        """The run-time options for reading samples, and the parser's defaults."""
        given = self.predicates
        predicates = given if isinstance(given, Mapping) else predicates_from(given)
        try:
            encoding = self.encoding and codec_name(self.encoding)
        except ValueError as error:
            Report().give_up("bad-value", str(error))
        return Options(
            dtd=self.dtd,
            limits=self.limits,
            predicates=predicates,
            encoding=encoding,
            repair=self.repair,
        )
