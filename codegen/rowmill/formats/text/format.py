"""Text: the records and fields of samples, then the descriptor, then the Plan."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...descriptor.paths import BadSetting
from ...diagnostics import Report
from ...plan import Plan
from ...runtime.errors import ParseError
from ...runtime.inputs.characters import decoded_blocks
from ...runtime.inputs.names import has_extension
from ...runtime.inputs.streams import Input
from ...runtime.options import Options
from ...runtime.text.program import TEXT_EXTENSIONS
from ..base import SchemalessFormat
from .descriptor import TextDescriptor, TextTable
from .descriptor_reader import read_text_descriptor
from .descriptor_writer import spelled_rule, text_descriptor_text
from .drafting.splits import likely_splits
from .drafting.survey import FieldSurvey, head_of
from .plan import make_text_plan
from .settings import ROOT, encoding_named
from .splitting import tells_line_ends_apart

VAGUE_EXTENSIONS = (".txt", ".dat", ".log")


@dataclass
class TextSample:
    surveys: dict[TextTable, FieldSurvey] = field(default_factory=dict)
    complete: bool = True


class TextFormat(SchemalessFormat[TextDescriptor, TextSample]):
    root = ROOT
    extensions = TEXT_EXTENSIONS
    openings = (b"",)

    @classmethod
    def owns(cls, name: str, opening: bytes) -> bool:
        dense = opening.translate(None, b" \t\r\n")
        is_other = dense.startswith((b"<?xml", b'{"', b"[{"))
        is_vague = has_extension(name, VAGUE_EXTENSIONS) and b"<OFX>" not in opening
        return super().owns(name, opening) and not (is_other and is_vague)

    @property
    def encoding(self) -> str:
        if self.options.encoding is None:
            return self.written.encoding if self.written else "utf-8"
        try:
            return encoding_named(self.options.encoding)
        except BadSetting as error:
            message = f"{self.options.encoding}: {error}"
            Report().give_up("bad-value", message, hint=error.hint)

    def read(self, path: Path, report: Report) -> TextDescriptor:
        return read_text_descriptor(path, report)

    def is_open(self, written: TextDescriptor) -> bool:
        return any(table.takes_all for table in written.tables)

    def text(self, descriptor: TextDescriptor) -> str:
        return text_descriptor_text(descriptor)

    def sample(
        self, inputs: Iterable[Input], options: Options, limit: int | None
    ) -> TextSample:
        tables = self.written.tables if self.written else ()
        keeps_returns = tells_line_ends_apart(tables)
        seen = TextSample(
            {t: FieldSurvey(t, keeps_returns) for t in tables if t.takes_all}
        )
        size, source = 0, ""
        for input in inputs:
            source = input.name
            try:
                if not (tables or seen.surveys):
                    head = head_of(input, self.encoding)
                    for split in likely_splits(head)[:1] if head.lines else ():
                        cut = replace(split.table.boundary, skip=0)  # each has its own
                        table = replace(split.table, boundary=cut, takes_all=True)
                        seen.surveys[table] = FieldSurvey(table, keeps_returns, True)
                for survey in seen.surveys.values():
                    survey.start(input, self.encoding, options)
                for block in decoded_blocks(input, self.encoding, keeps_returns):
                    for survey in seen.surveys.values():
                        survey.push(block)
                    size += block.size
                    if limit is not None and size > limit and seen.surveys:
                        return replace(seen, complete=False)
            except ParseError:
                if not options.rejects:
                    raise
        if not (tables or seen.surveys):
            raise ParseError(
                source, 0, "", "there is no text to draft a descriptor from"
            )
        return seen

    def compile(
        self, seen: TextSample | None, report: Report
    ) -> tuple[TextDescriptor, Plan]:
        options, surveys = self.options, seen.surveys if seen else {}
        if options.record_unit or options.root:
            report.warn("xml-only", "for text, --record-unit and --root do nothing")
        written = self.written or TextDescriptor(tuple(surveys))
        for table in written.tables:
            if table.takes_all and table not in surveys:
                message = "an empty COLUMNLIST needs samples to find its fields in"
                report.error(
                    "needs-samples", message, table.place, "give --sample FILE"
                )
            elif not self.written:
                warn_of_guesses(surveys[table].table, report)
        tables = (
            surveys[t].spelled_out() if t in surveys else t for t in written.tables
        )
        descriptor = TextDescriptor(
            tuple(tables),
            self.encoding,
            "error" if all(t.takes_all for t in written.tables) else written.unmapped,
        )
        return descriptor, make_text_plan(descriptor, report, options.table_prefix)


def warn_of_guesses(table: TextTable, report: Report) -> None:
    """Says how the text is read, and what the draft leaves out."""
    rules = f"{spelled_rule(table.boundary)} {spelled_rule(table.fields)}".strip()
    message = f"the text is read as {rules}"
    if table.boundary.tag:
        message += ", and what stands outside those tags is left out"
    if table.fields.titles:
        message += ", so the title lines above each header are left out"
    hint = "rowmill preview shows other ways; rowmill init writes this one, to edit"
    report.warn("guessed-split", message, hint=hint)
