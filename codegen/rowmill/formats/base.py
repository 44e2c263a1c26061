"""What the compiler asks of an input format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, ClassVar, Generic, Protocol, TypeVar

from ..diagnostics import Report, Unwritable
from ..plan import Plan
from ..runtime.inputs.names import has_extension
from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.writing.write_plan import WritePlan
from .widening import widened

if TYPE_CHECKING:
    from ..compiler.pipeline import CompileOptions


class Sampled(Protocol):
    @property
    def complete(self) -> bool:
        """Whether all of the input was seen."""


D = TypeVar("D")  # the format's descriptor
S = TypeVar("S", bound=Sampled)


class Format(ABC, Generic[D, S]):
    """One job's descriptor, read once, and the plans that can be made from it."""

    root: ClassVar[str]  # of its descriptors
    extensions: ClassVar[tuple[str, ...]]
    openings: ClassVar[tuple[bytes, ...]]  # an input's first bytes that are not blank
    # Bytes that `load` drafts from at first; if the rest has more to it, more are sampled.
    first_sample: ClassVar[int | None] = 1 << 20
    schema_files: tuple[Path, ...] = ()

    def __init__(self, job: CompileOptions, report: Report) -> None:
        self.job = job
        path = job.descriptor
        self.written = None if path is None else self.read(Path(path), report)

    @classmethod
    def owns(cls, name: str, opening: bytes) -> bool:
        """Whether an input's name settles that it has this format."""
        return has_extension(name, cls.extensions)

    @abstractmethod
    def read(self, path: Path, report: Report) -> D:
        """The job's descriptor."""

    @abstractmethod
    def is_open(self, written: D) -> bool:
        """Whether it leaves its columns to the data."""

    @abstractmethod
    def sample(self, inputs: Iterable[Input], options: Options, limit: int | None) -> S:
        """Stops after about `limit` bytes. With rejects, it passes over what is bad."""

    @abstractmethod
    def compile(self, seen: S | None, report: Report) -> tuple[D, Plan]:
        """The descriptor, drafted or spelled out, and its plan.

        Where the job has no samples, `seen` is of the inputs of one run.
        """

    @abstractmethod
    def text(self, descriptor: D) -> str: ...

    def widened(self, stored: D, drafted: D) -> D | None:
        """`stored`, with what only `drafted` takes. None if it is for other documents."""
        return widened(stored, drafted)

    def read_text(self, text: str) -> D:
        with TemporaryDirectory() as folder:
            path = Path(folder, "stored.load.xml")
            path.write_text(text, encoding="utf-8")
            return self.read(path, Report())

    def compile_as_written(
        self, descriptor: D, seen: S | None, report: Report
    ) -> tuple[D, Plan]:
        """As if the job had named this descriptor, and no samples."""
        other = copy(self)
        other.written = descriptor
        other.job = replace(self.job, samples=None, root=None, record_unit=None)
        return other.compile(seen if self.is_open(descriptor) else None, report)

    def blueprint(
        self, seen: S | None, report: Report, is_flat: bool | None
    ) -> WritePlan:
        """A writer: for flat rows, for `load`'s tables, or with None for what suits."""
        report.error("cannot-write", f"only XML is written, and this is a {self.root}")
        raise Unwritable(report.diagnostics)

    def try_types(self, samples: Iterable[Input], seen: S, report: Report) -> bool:
        """Find the columns of a draft that cannot keep their type. True if any."""
        return False
