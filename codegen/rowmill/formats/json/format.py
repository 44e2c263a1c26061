"""JSON as an input format."""

from pathlib import Path

from ...descriptor.model import Descriptor
from ...descriptor.reader import read_descriptor
from ...descriptor.writer import descriptor_text
from ...diagnostics import Report
from ...runtime.json.reader import JSON_EXTENSIONS
from ..base import Format
from ..widening import widened
from .descriptor import JSON_ROOT, JSON_SETTINGS, KeyWriter
from .draft import draft_json
from .expand import expand_json
from .samples import JsonSample, sample_json


class JsonFormat(Format[Descriptor, JsonSample]):
    name = "JSON"
    root = JSON_ROOT
    extensions = JSON_EXTENSIONS
    openings = (b"{", b"[")
    first_sample = None  # a late key can turn columns into a table
    sample = staticmethod(sample_json)
    widened = staticmethod(widened)

    def read(self, path: Path, report: Report) -> Descriptor:
        return read_descriptor(path, report, JSON_SETTINGS)

    def is_open(self, written: Descriptor) -> bool:
        return written.has_empty_columnlist

    def text(self, descriptor: Descriptor) -> str:
        return descriptor_text(descriptor, self.root, KeyWriter)

    def complete(
        self, _: object, seen: JsonSample | None, report: Report
    ) -> Descriptor:
        if self.written is not None:
            return expand_json(self.written, seen, bool(self.options.samples), report)
        assert seen, "without a descriptor, the data chose this format"
        return draft_json(seen)
