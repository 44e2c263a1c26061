"""Text as an input format."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...descriptor.paths import BadSetting
from ...diagnostics import Report
from ...drafting.samples import read_samples
from ...runtime.errors import ParseError
from ...runtime.inputs.characters import decoded_blocks
from ...runtime.inputs.names import has_extension
from ...runtime.inputs.streams import Input
from ...runtime.options import Options
from ...runtime.text.program import TEXT_EXTENSIONS
from ..base import Format
from ..widening import widened_text
from .descriptor import TextDescriptor, TextTable
from .descriptor_reader import read_text_descriptor
from .descriptor_writer import spelled_rule, text_descriptor_text
from .drafting.splits import likely_splits
from .drafting.survey import FieldSurvey, head_of
from .settings import ROOT, encoding_named
from .splitting import tells_line_ends_apart

VAGUE_EXTENSIONS = (".txt", ".dat", ".log")


class TextSample(NamedTuple):
    surveys: dict[TextTable, FieldSurvey]
    complete: bool


class TextFormat(Format[TextDescriptor, TextSample]):
    name = "text"
    root = ROOT
    extensions = TEXT_EXTENSIONS
    openings = (b"",)
    read = staticmethod(read_text_descriptor)
    text = staticmethod(text_descriptor_text)
    widened = staticmethod(widened_text)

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

    def is_open(self, written: TextDescriptor) -> bool:
        return any(table.takes_all for table in written.tables)

    def sample(
        self, inputs: Iterable[Input], options: Options, limit: int | None
    ) -> TextSample:
        tables = self.written.tables if self.written else ()
        keeps_returns = tells_line_ends_apart(tables)
        surveys = {t: FieldSurvey(t, keeps_returns) for t in tables if t.takes_all}
        size, source = 0, ""

        def read(input: Input) -> Iterator[int]:
            nonlocal size, source
            source = input.name
            if not (tables or surveys):
                head = head_of(input, self.encoding)
                for split in likely_splits(head)[:1] if head.lines else ():
                    cut = replace(
                        split.table.boundary, skip=0
                    )  # each input has its own
                    table = replace(split.table, boundary=cut, takes_all=True)
                    surveys[table] = FieldSurvey(table, keeps_returns, is_guessed=True)
            for survey in surveys.values():
                survey.start(input, self.encoding, options)
            for block in decoded_blocks(input, self.encoding, keeps_returns):
                for survey in surveys.values():
                    survey.push(block)
                size += block.size
                if surveys:
                    yield size - 1  # an input of just the limit's size is read whole

        complete = read_samples(read, inputs, options, limit)
        if not (tables or surveys):
            reason = "there is no text to draft a descriptor from"
            raise ParseError(source, 0, "", reason)
        return TextSample(surveys, complete)

    def complete(
        self, _: object, seen: TextSample | None, report: Report
    ) -> TextDescriptor:
        surveys = seen.surveys if seen else {}
        written = self.written or TextDescriptor(tuple(surveys))
        for table in written.tables:
            if table.takes_all and table not in surveys:
                message = "an empty COLUMNLIST needs samples to find its fields in"
                report.error(
                    "needs-samples", message, table.place, "give --sample FILE"
                )
            elif not self.written:
                warn_of_guesses(surveys[table].table, report)
        is_partial = bool(seen and not seen.complete)
        tables = (
            surveys[t].expanded(is_partial) if t in surveys else t
            for t in written.tables
        )
        takes_all = all(table.takes_all for table in written.tables)
        unmapped = "error" if takes_all else written.unmapped
        return TextDescriptor(tuple(tables), self.encoding, unmapped)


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
