"""What the compiler asks of an input format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, cast

from ..descriptor.files import DescriptorFile, DescriptorText, descriptor_file
from ..descriptor.naming import style_of
from ..diagnostics import Report
from ..runtime.inputs.names import has_extension
from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..schema.model import Schema
from .options import FormatOptions


class Sampled(Protocol):
    @property
    def complete(self) -> bool:
        """Whether all of the input was seen."""


D = TypeVar("D")  # the format's descriptor
S = TypeVar("S", bound=Sampled)


class Format(ABC, Generic[D, S]):
    """One input format, with the user's descriptor read once into `written`.

    `written` is None if a descriptor is to be drafted. A new format subclasses this, is
    listed in `compiler/formats.py`, and gets its planning step in `compiler/pipeline.py`.
    """

    name: ClassVar[str]  # in messages
    root: ClassVar[str]  # the root element of its descriptors, such as XMLLOADFORMAT
    extensions: ClassVar[tuple[str, ...]]
    openings: ClassVar[tuple[bytes, ...]]  # an input's first bytes that are not blank
    # Bytes that `load` drafts from at first; if the rest has more to it, more are sampled.
    first_sample: ClassVar[int | None] = 1 << 20
    schema_files: tuple[Path, ...] = ()

    def __init__(self, options: FormatOptions, report: Report) -> None:
        self.options = options
        path = options.descriptor
        self.written: D | None = None
        if path is not None:
            self.written = self.read(descriptor_file(path), report)
        self.style = style_of(options.names)
        if options.names and (written := cast(Any, self.written)):
            self.written = replace(written, names=options.names)

    @classmethod
    def owns(cls, name: str, opening: bytes) -> bool:
        """Whether an input's name settles that it has this format."""
        return has_extension(name, cls.extensions)

    @abstractmethod
    def read(self, path: DescriptorFile, report: Report) -> D:
        """Read a descriptor of this format."""

    @abstractmethod
    def is_open(self, written: D) -> bool:
        """Whether the descriptor leaves its columns to the data."""

    @abstractmethod
    def sample(self, inputs: Iterable[Input], options: Options, limit: int | None) -> S:
        """Survey about `limit` bytes of input. With rejects, bad records are skipped."""

    def schema_for(self, seen: S | None) -> Schema | None:
        """The schema that paths are resolved against, if the format has such."""
        return None

    @abstractmethod
    def complete(self, schema: Schema | None, seen: S | None, report: Report) -> D:
        """Return the user's descriptor with nothing left implicit, or else a draft.

        If the options name no samples, `seen` is a sample of the inputs of one load.
        """

    @abstractmethod
    def text(self, descriptor: D) -> str:
        """Return the descriptor as the text of its file."""

    @abstractmethod
    def extended(self, stored: D, drafted: D) -> D | None:
        """Add to `stored` what only `drafted` takes. None if it is for other documents."""

    def read_text(self, text: str) -> D:
        """Read a descriptor that a destination has stored as text."""
        return self.read(DescriptorText(text), Report())

    def with_names(self, names: str | None) -> Self:
        """Return a copy that drafts names in this style."""
        other = copy(self)
        other.style = style_of(names)
        return other

    def with_descriptor(self, descriptor: D) -> Self:
        """Return a copy whose options name this descriptor, and no samples."""
        other = copy(self)
        other.written = descriptor
        other.options = replace(
            self.options, samples=None, root=None, record_unit=None, envelope=None
        )
        return other


AnyFormat = Format[Any, Any]
