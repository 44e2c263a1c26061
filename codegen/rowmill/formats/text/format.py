"""Text as an input format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...descriptor.naming import DistinctNames, NameStyle, style_of
from ...descriptor.paths import BadSetting
from ...diagnostics import Diagnostic, Report, listed
from ...drafting.samples import read_samples
from ...runtime.errors import ParseError
from ...runtime.inputs.characters import decoded_blocks
from ...runtime.inputs.names import has_extension
from ...runtime.inputs.streams import Input
from ...runtime.options import Options
from ...runtime.text.program import TEXT_EXTENSIONS
from ..base import Format
from .descriptor import TextDescriptor, TextTable
from .descriptor_reader import read_text_descriptor
from .descriptor_writer import spelled_rule, text_descriptor_text
from .drafting.known import OFX_NAME
from .drafting.ofx import ofx_tables, with_values_only
from .drafting.splits import likely_splits
from .drafting.survey import WHOLE_RECORD, FieldSurvey, head_of
from .extending import extended_text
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
    extended = staticmethod(extended_text)

    @classmethod
    def owns(cls, name: str, opening: bytes) -> bool:
        dense = opening.translate(None, b" \t\r\n")
        is_other = dense.startswith((b"<?xml", b'{"', b"[{"))
        is_vague = has_extension(name, VAGUE_EXTENSIONS) and b"<OFX>" not in opening
        return super().owns(name, opening) and not (is_other and is_vague)

    @property
    def encoding(self) -> str:
        if self.options.encoding is None:
            return self.written.encoding if self.written else ""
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
        size, source, is_ofx = 0, "", False

        def read(input: Input) -> Iterator[int]:
            nonlocal size, source, is_ofx
            source = input.name
            if not (tables or surveys or is_ofx):
                head = head_of(input, self.encoding)
                for split in likely_splits(head)[:1] if head.lines else ():
                    if not (is_ofx := split.remark == OFX_NAME):
                        table = for_any_input(split.table)
                        surveys[table] = FieldSurvey(table, False, is_guessed=True)
            blocks = decoded_blocks(input, self.encoding, keeps_returns)
            if is_ofx:  # any part of it may bring a table, so it is sampled whole
                whole = list(blocks)
                add_ofx_surveys(surveys, "".join(block.text for block in whole))
                blocks = iter(whole)
            for survey in surveys.values():
                survey.start(input, self.encoding, options)
            for block in blocks:
                for survey in surveys.values():
                    survey.push(block)
                size += block.size
                if surveys and not (is_ofx and block.size):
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
        is_partial = bool(seen and not seen.complete)
        style = style_of(written.names) if self.written else self.style
        expanded = {
            table: in_style(survey.expanded(is_partial), style, not self.written)
            for table, survey in surveys.items()
        }
        tables = tuple(expanded.get(table, table) for table in written.tables)
        if not self.written:
            tables = with_values_only(tables)
            warn_of_guesses(tables, report)
        for name in (n for each in surveys.values() for n in each.numbered_dates()):
            message = f"the field {name} is loaded as numbers, but they look like a spreadsheet's dates"
            hint = "if so, give those cells a date format and save the file again"
            report.add(Diagnostic("note", "numbered-dates", message, hint=hint))
        for text in filter(None, (each.repeated_header for each in surveys.values())):
            message = f"the header {text!r:.80} comes again among the rows, and is loaded as one"
            hint = "if files were joined, load them as they were; or leave it out with WHERE"
            report.warn("repeated-header", message, hint=hint)
        takes_all = all(table.takes_all for table in written.tables)
        unmapped = "error" if takes_all else written.unmapped
        may_be_ofx = any(table.boundary.tag for table in tables)
        encoding = self.encoding or ("" if may_be_ofx else "utf-8")
        return TextDescriptor(tables, encoding, unmapped, style.word)


def in_style(table: TextTable, style: NameStyle, is_drafted: bool) -> TextTable:
    """A table whose columns were named after their fields, with those names respelled."""
    if not style.word:
        return table
    names = DistinctNames()
    columns = tuple(
        replace(column, name=names.first_free(style.column([column.name or ""])))
        for column in map(table.with_default_source, table.columns)
    )
    name = style.table([table.name]) if is_drafted and table.name else table.name
    return replace(table, name=name, columns=columns)


def for_any_input(table: TextTable) -> TextTable:
    """A guessed table without its SKIP, since each input has titles of its own."""
    return replace(table, boundary=replace(table.boundary, skip=0), takes_all=True)


def add_ofx_surveys(surveys: dict[TextTable, FieldSurvey], text: str) -> None:
    """Give each table of one more OFX file a survey, if it has none yet."""
    by_name = {table.name: survey for table, survey in surveys.items()}
    for table in ofx_tables(text):
        if survey := by_name.get(table.name):
            excepted = survey.table.fields.excepted + table.fields.excepted
            survey.change_fields(excepted=tuple(dict.fromkeys(excepted)))
        else:
            surveys[table] = FieldSurvey(table, False)


def warn_of_guesses(tables: Sequence[TextTable], report: Report) -> None:
    """Says how the text is read, and what the draft leaves out."""
    hint = "rowmill preview shows other ways; rowmill init writes this one, to edit"
    table, fields = tables[0], tables[0].fields
    rules = f"{spelled_rule(table.boundary)} {spelled_rule(fields)}".strip()
    message = f"the text is read as {rules}"
    if table.columns == (WHOLE_RECORD,):
        message = (
            "no separator or named field was found in the text, so each record"
            f" ({rules}) is loaded whole, into one raw column"
        )
        hint = "if it has fields, give a SEPARATOR, or a SPAN or PATTERN for each, in the descriptor that rowmill init writes"
    elif tables[1:]:
        tags = listed([str(each.boundary.tag) for each in tables])
        message = f"the text is read as OFX, with a table for each of the tags {tags}"
    elif table.boundary.tag:
        message += ", and what stands outside those tags is left out"
    surroundings = {
        "the title lines above each header": fields.titles,
        "the second row of the header": fields.subheader,
        "any totals and remarks below the rows": fields.footer,
    }
    if left_out := [what for what, is_set in surroundings.items() if is_set]:
        message += f", which leaves out {' and '.join(left_out)}"
    report.warn("guessed-split", message, hint=hint)
