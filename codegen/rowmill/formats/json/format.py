"""JSON as an input format."""

from ...descriptor.files import DescriptorFile
from ...descriptor.model import Descriptor
from ...descriptor.reader import read_descriptor
from ...descriptor.writer import descriptor_text
from ...diagnostics import Report
from ...runtime.json.reader import JSON_EXTENSIONS
from ..base import Format
from ..extending import extended
from ..picking import read_pick
from .descriptor import JSON_ROOT, JSON_SETTINGS, KeyReader, KeyWriter
from .draft import draft_json
from .expand import expand_json
from .picking import picked_json
from .samples import JsonSample, sample_json


class JsonFormat(Format[Descriptor, JsonSample]):
    name = "JSON"
    root = JSON_ROOT
    extensions = JSON_EXTENSIONS
    openings = (b"{", b"[")
    first_sample = None  # a late key can turn columns into a table
    sample = staticmethod(sample_json)
    extended = staticmethod(extended)

    def read(self, path: DescriptorFile, report: Report) -> Descriptor:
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
        if self.options.picks:
            pick = read_pick(self.options, lambda text: KeyReader(text, {}), report)
            return picked_json(pick, seen, self.style, report)
        return draft_json(seen, self.style)
