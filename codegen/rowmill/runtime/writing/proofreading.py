"""The texts of elements and attributes: spelled as the COLUMN says, checked and escaped."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ..conversion.kinds import BOOLEAN, DECIMAL, INTEGER
from ..conversion.steps import Formats, Separators, Zone
from ..conversion.values import Form
from ..outputs.cells import spell_decimal
from ..strict.facets import identities_in
from ..strict.subjects import Demand, Rulebook
from ..strict.validation import Validator
from ..xml.scopes import Scope
from .blueprint import Cells, Fill, WriteError
from .casting import is_uniform

NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
CONTROL_BYTES = bytes(range(32)).translate(None, b"\t\n\r")


def may_be_unfit(text: str) -> bool:
    if text.isascii():
        return len(text.encode().translate(None, CONTROL_BYTES)) < len(text)
    return not text.isprintable()


def merged_texts(fill: Fill, cells: Cells) -> Sequence[Any]:
    columns = [cells[name] for name in fill.columns]
    if fill.fixed is not None:
        columns.append([fill.fixed] * len(cells.numbers))
    if len(columns) == 1:
        return columns[0]
    texts = []
    for index, each in enumerate(zip(*columns, strict=True)):
        first, *others = [t for t in dict.fromkeys(each) if t is not None] or [None]
        if others:
            reason = f"one place would get both {first!r:.60} and {others[0]!r:.60}"
            raise cells.fault(index, " and ".join(fill.columns), reason)
        texts.append(first)
    return texts


def respelled(text: str, form: Form) -> str:
    """As DECIMAL or the first FORMAT that fits has it, if it then reads back the same."""
    value, texts = form.kind.parse(text), [text]
    for step in form.steps:
        if isinstance(step, Separators):
            texts = [text.replace(".", step.decimal)]
        elif isinstance(step, Formats):
            texts = [value.strftime(format) for format in step.formats]
    plain = tuple(s for s in form.steps if isinstance(s, Zone))
    wanted = form._replace(steps=plain, whitespace="preserve").value(text)
    problem = "it would not read back the same with its COLUMN's PATTERN or FORMAT"
    for each in texts:
        try:
            found = form._replace(whitespace="preserve").value(each)
        except ValueError as error:
            problem = str(error)
        else:
            if found == wanted or repr(found) == repr(wanted):
                return each
    raise ValueError(f"{text!r:.60} cannot be written: {problem}")


def other_spellings(text: str, form: Form) -> list[str]:
    """Of the same value, for a type whose pattern takes only some."""
    if form.kind is BOOLEAN and text in ("true", "false"):
        return ["01"[text == "true"]]
    if form.kind not in (INTEGER, DECIMAL) or form.steps or form.is_list:
        return []
    number = spell_decimal(Decimal(text))
    stem = number if "." in number else f"{number}."
    padded = [stem + "0" * n for n in range("." not in number, 10)]
    return [number, *padded * (form.kind is DECIMAL), *map(number.zfill, range(2, 21))]


class Proofreader:
    """Checks texts, and keeps the IDs of a document."""

    def __init__(self, book: Rulebook, scope: Scope) -> None:
        self.validator = Validator(book)
        self.scope = scope
        self.referrers: dict[str, tuple[str, int, str]] = (
            {}
        )  # of IDs that have not come

    def texts(
        self,
        texts: Sequence[str],
        fill: Fill,
        demand: Demand | None,
        escapes: Mapping[int, str],
        cells: Cells,
    ) -> Sequence[str]:
        column = "".join(fill.columns[:1])
        has_identities = demand and demand.check.has_identities
        if texts[1:2] and not has_identities and is_uniform(texts):
            return [*self.texts(texts[:1], fill, demand, escapes, cells)] * len(texts)
        whole = "".join(texts)
        if may_be_unfit(whole):
            for index, text in enumerate(texts):
                if found := re.search(NOT_IN_XML, text):
                    reason = f"XML cannot hold the character U+{ord(found[0]):04X}"
                    raise cells.fault(index, column, reason)
        if fill.form.steps or (demand and not self.are_valid(texts, demand)):
            texts = list(texts)
            for index, text in enumerate(texts):
                try:
                    texts[index] = self.valid(
                        text,
                        fill.form,
                        demand,
                        (cells.table, cells.numbers[index], column),
                    )
                except ValueError as error:
                    raise cells.fault(index, column, str(error)) from None
            whole = "".join(texts)
        needed = {chr(code): escapes[code] for code in escapes if chr(code) in whole}
        return escaped_all(texts, needed) if needed else texts

    def are_valid(self, texts: Sequence[str], demand: Demand) -> bool:
        if demand.check.has_identities or (demand.default and "" in texts):
            return False
        return demand.accepts_column(list(texts), self.scope)

    def valid(
        self, text: str, form: Form, demand: Demand | None, place: tuple[str, int, str]
    ) -> str:
        text = respelled(text, form) if form.steps else text
        if demand is None:
            return text
        if not text and demand.default:
            text = " "  # which is empty too, where spaces are collapsed
            if not form.is_text or form.value(text) != "":
                reason = f"an empty element would mean {demand.default!r:.60}"
                raise ValueError(f"{reason}, its default")
        try:
            value = demand.value(text, self.scope)
        except ValueError:
            for other in other_spellings(text, form) if demand.check.patterns else ():
                with suppress(ValueError):
                    demand.value(other, self.scope)
                    return other
            raise
        if fault := self.validator.note(names := list(identities_in(value))):
            raise ValueError(fault)
        for name in names:
            if name in self.validator.references:
                self.referrers.setdefault(name, place)
        return text

    def check_references(self) -> None:
        missing = next(iter(self.validator.references), "")
        if fault := self.validator.end_document(""):
            raise WriteError(fault, *self.referrers.get(missing, ()))


def escaped_all(texts: Sequence[str], escapes: Mapping[str, str]) -> Sequence[str]:
    joined = "\0".join(texts)
    for character, escape in escapes.items():  # & is the first
        joined = joined.replace(character, escape)
    return joined.split("\0")
