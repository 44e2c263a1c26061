"""A shape's files in the work folder: inputs, schema, descriptors, generated modules."""

import gzip
import hashlib
import importlib.util
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from lxml import etree

from ..peers.lxml_shapes import Rows
from ..timing import ROWMILL, Failure, run
from .mapping import Tables, descriptor, xml2arrow_config
from .trees import InstanceWriter, Node, path_to, tables_of, xsd_of

MB = 1_000_000
MOST_DOCUMENTS = 10_000
SMALL_DOCUMENT_BYTES = range(2_000, 20_001)


@dataclass(frozen=True, kw_only=True)
class Shape(ABC):
    name: str
    loop: Callable[[Any, etree.XMLSchema | None], Rows]  # takes a path or bytes
    is_core: bool = False
    is_valid: bool = True  # against an XSD
    spells_types: bool = False  # in its descriptor, and not only in its XSD
    suffix: str = ".xml"
    encoding: str = "UTF-8"
    arrow_tables: Tables = ()  # where xml2arrow cannot express them all

    @abstractmethod
    def tables(self) -> Tables: ...

    @abstractmethod
    def schema(self, folder: Path) -> Path | None:
        """Its XSD, put in this folder if it is not a file yet."""

    @abstractmethod
    def write(self, path: Path, size: int) -> int:
        """Writes about that many bytes of XML, and says how many."""

    def small_document(self, folder: Path) -> bytes:
        """One document of 2 to 20 kB, which is also saved in this folder."""
        path = folder / "small.xml"
        self.write_small(path)
        document = path.read_bytes()
        if len(document) not in SMALL_DOCUMENT_BYTES:
            raise Failure(f"{path} has {len(document):,} bytes, not 2 to 20 kB")
        return document

    @abstractmethod
    def write_small(self, path: Path) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Generated(Shape):
    root: Node
    bulk: str  # the table whose rows fill the input; if it is the root's, a file each
    is_prefixed: bool = False
    declined_every: int = 0

    def tables(self) -> Tables:
        return tables_of(self.root)

    def schema(self, folder: Path) -> Path:
        return saved(folder / "schema.xsd", xsd_of(self.root, self.is_prefixed))

    def write_small(self, path: Path) -> None:
        self.write(path, 4_000, first_records=1)

    def write(self, path: Path, size: int, first_records: int = 10) -> int:
        writer = InstanceWriter(self.is_prefixed)
        declaration = f'<?xml version="1.0" encoding="{self.encoding}"?>'
        if self.bulk == self.root.table:
            path.mkdir()
            count = max(1, min(MOST_DOCUMENTS, size * MOST_DOCUMENTS // (100 * MB)))
            documents = writer.instances(self.root, count, 0).to_pylist()
            return sum(
                (path / f"{n:05}.xml").write_bytes(f"{declaration}{text}\n".encode())
                for n, text in enumerate(documents)
            )
        *_, record = steps = path_to(self.bulk, self.root)
        head, tail = writer.around(steps)
        is_gzip = path.suffix == ".gz"
        with gzip.open(path, "wb", 6) if is_gzip else open(path, "wb") as file:
            written = file.write((declaration + head).encode(self.encoding))
            count = first_records
            while written < size:
                records = writer.instances(record, count, len(steps) - 1)
                if self.declined_every:
                    every = self.declined_every
                    records = writer.with_instructions(record, records, every)
                added = file.write("".join(records.to_pylist()).encode(self.encoding))
                written += added
                count = 1 + min(size - written, 8 * MB) * count // added
            return written + file.write(f"{tail}\n".encode(self.encoding))


@dataclass(frozen=True)
class Input:
    path: Path
    megabytes: float  # of XML, after decompression


class ShapeFiles:
    """A shape, set up in its own folder."""

    def __init__(self, shape: Shape, work: Path) -> None:
        self.shape = shape
        self.folder = work / shape.name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.schema = shape.schema(self.folder)
        self.descriptor = self.arrow_descriptor = self._describe(
            "load.xml", shape.tables()
        )
        self.arrow_tables = shape.arrow_tables or shape.tables()
        if shape.arrow_tables:
            self.arrow_descriptor = self._describe("arrow.load.xml", shape.arrow_tables)
        config = xml2arrow_config(self.arrow_tables, shape.encoding)
        self.arrow_config = saved(self.folder / "xml2arrow.yaml", config)

    def _describe(self, name: str, tables: Tables) -> Path:
        return saved(self.folder / name, descriptor(tables, self.shape.spells_types))

    def input(self, megabytes: float) -> Input:
        """Kept from run to run, for as long as the code that writes it stays the same."""
        path = self.folder / f"{megabytes:g}MB{self.shape.suffix}"
        receipt = self.folder / f".{path.name}.{_writers_digest()}"
        if not (path.exists() and receipt.exists()):
            for stale in self.folder.glob(f".{path.name}.*"):
                stale.unlink()
            shutil.rmtree(path, ignore_errors=True)
            saved(receipt, str(self.shape.write(path, int(megabytes * MB))))
        return Input(path, int(receipt.read_text()) / MB)

    def command(self, name: str, descriptor: Path) -> list[str | Path]:
        schema: list[str | Path] = ["-s", self.schema] if self.schema else []
        return [*ROWMILL, name, *schema, "-d", descriptor]

    def generate(self, name: str, *flags: str) -> ModuleType:
        path = self.folder / f"{name}.py"
        run([*self.command("generate", self.descriptor), *flags, "-o", path])
        return self.imported(name)

    def imported(self, name: str) -> ModuleType:
        path = self.folder / f"{name}.py"
        spec = importlib.util.spec_from_file_location(f"{self.shape.name}_{name}", path)
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    @cached_property
    def module(self) -> ModuleType:
        return self.generate("parser")

    def new_output(self, side: str) -> Path:
        """Where a side's tables go, with those of its last run removed."""
        shutil.rmtree(self.output(side), ignore_errors=True)
        return self.output(side)

    def output(self, side: str) -> Path:
        return self.folder / f"{side}.out"

    def close(self) -> None:
        for output in self.folder.glob("*.out"):
            shutil.rmtree(output)


def saved(path: Path, text: str) -> Path:
    path.write_text(text, "utf-8")
    return path


def _writers_digest() -> str:
    writers = ("corpus", "files", "shapes", "trees", "values")
    files = sorted(Path(__file__).parent.glob("*.py"))
    source = b"".join(file.read_bytes() for file in files if file.stem in writers)
    return hashlib.sha256(source).hexdigest()[:12]
