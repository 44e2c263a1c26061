"""JSON: samples, then the descriptor, then the Plan."""

from collections.abc import Iterable
from pathlib import Path

from ...descriptor.model import Descriptor
from ...descriptor.reader import read_descriptor
from ...descriptor.writer import descriptor_text
from ...diagnostics import Report
from ...plan import Plan
from ...runtime.inputs.streams import Input
from ...runtime.json.reader import JSON_EXTENSIONS
from ...runtime.options import Options
from ..base import SchemalessFormat
from .descriptor import JSON_ROOT, JSON_SETTINGS, KeyWriter
from .draft import draft_json
from .expand import spell_out_json
from .plan import make_json_plan
from .samples import JsonSample, sample_json


class JsonFormat(SchemalessFormat[Descriptor, JsonSample]):
    root = JSON_ROOT
    extensions = JSON_EXTENSIONS
    openings = (b"{", b"[")
    first_sample = None  # a late key can turn columns into a table

    def read(self, path: Path, report: Report) -> Descriptor:
        return read_descriptor(path, report, JSON_SETTINGS)

    def is_open(self, written: Descriptor) -> bool:
        return written.has_empty_columnlist

    def sample(
        self, inputs: Iterable[Input], options: Options, limit: int | None
    ) -> JsonSample:
        return sample_json(inputs, options, limit)

    def text(self, descriptor: Descriptor) -> str:
        return descriptor_text(descriptor, self.root, KeyWriter)

    def compile(
        self, seen: JsonSample | None, report: Report
    ) -> tuple[Descriptor, Plan]:
        options = self.options
        if options.record_unit or options.root:
            report.warn("xml-only", "for JSON, --record-unit and --root do nothing")
        if self.written is not None:
            descriptor = spell_out_json(
                self.written, seen, bool(options.samples), report
            )
        else:
            assert seen, "without a descriptor, the data chose this format"
            descriptor = draft_json(seen)
        root_repeats = seen is None or seen.records.count > 1
        plan = make_json_plan(descriptor, report, options.table_prefix, root_repeats)
        return descriptor, plan
