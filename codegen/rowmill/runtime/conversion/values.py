"""From text to value, by XSD's lexical rules."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import Any, Literal, NamedTuple, Protocol

XML_SPACE = " \t\r\n"
NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
SPACE_RUN = re.compile(r"[ \t\r\n]+")
SPACES_ONLY = str.maketrans("\t\r\n", "   ")
PART_OF_COLUMN = 128


class OutOfRange(ValueError):
    """A valid value that the Python type cannot hold."""


class UnlikeSamples(ValueError):
    """A value unlike the samples that its type was inferred from."""


class ValueFault(NamedTuple):
    row: int
    error: ValueError


class TextStep(Protocol):
    """Rewrites or checks a text."""

    def __call__(self, text: str, /) -> str: ...

    def each(self, texts: Sequence[str], /) -> Sequence[str]:
        """The same for many, and faster. If one is bad, any ValueError will do."""


class ValueType(NamedTuple):
    """One line of the table of lexical forms."""

    name: str
    parse: Callable[[str], Any]
    # A test for a column, joined by NULs, and what then reads it as `parse` does, or fails.
    shortcuts: tuple[tuple[Callable[[str], bool], Callable[[str], Any]], ...] = ()


STRING = ValueType("string", str)


class Conversion(NamedTuple):
    """How a column's text becomes its value."""

    kind: ValueType = STRING
    whitespace: Literal["preserve", "replace", "collapse"] = "preserve"
    steps: tuple[TextStep, ...] = ()
    default: str | None = None
    is_list: bool = False  # of items between spaces
    is_position: bool = False  # the raw column holds numbers already
    spelling: str = ""  # of an inferred type, the regex of its values
    bits: int = 64
    digits: tuple[int, int] | None = None  # the precision and scale to store

    @property
    def is_text(self) -> bool:
        return self.kind is STRING and not self.is_list

    def spaced(self, text: str) -> str:
        if self.whitespace == "collapse":
            return SPACE_RUN.sub(" ", text).strip(" ")
        return text.translate(SPACES_ONLY) if self.whitespace == "replace" else text

    def lexical(self, text: str | None) -> str | None:
        """The text that `kind` reads, or None for a null."""
        if text is None:
            return self.default
        if self.spelling and text and not re.fullmatch(self.spelling, text):
            raise UnlikeSamples(
                f"{text!r:.80} would not read back the same as the {self.kind.name} that"
                ' the samples suggested; give its COLUMN TYPE="string", or remove its'
                " EXACT if only the value counts"
            )
        text = self.spaced(text)
        for step in self.steps:
            if self.kind is STRING or text.strip(XML_SPACE):
                text = step(text)
        if self.kind is STRING or self.is_list:
            return text
        return text.strip(XML_SPACE) or self.default

    def value(self, text: str | None) -> Any:
        text = self.lexical(text)
        if text is None:
            return None
        if self.is_list:
            return [self.kind.parse(item) for item in SPACE_RUN.split(text) if item]
        return self.kind.parse(text)


def all_match(pattern: str, joined: str) -> bool:
    return bool(re.fullmatch(f"(?>(?:{pattern})\0)*", joined + "\0"))


def where_present(
    each: Callable[[Sequence[str]], Sequence[Any]], raw: Sequence[Any]
) -> Sequence[Any]:
    present = [text for text in raw if text is not None]
    if present and len(present) == len(raw):
        return each(raw)
    results = iter(each(present) if present else ())
    return [None if text is None else next(results) for text in raw]


def lexical_quickly(raw: Sequence[Any], form: Conversion) -> Sequence[Any] | None:
    """`lexical` for a whole column, a step at a time, if all of it is good."""
    if form.spelling and not all_match(form.spelling, "\0".join(filter(None, raw))):
        return None
    texts = convert_quickly(raw, Conversion(STRING, form.whitespace))
    texts = texts or [text and form.spaced(text) for text in raw]
    for step in form.steps:
        if form.kind is not STRING:
            texts = [text if text and text.strip(XML_SPACE) else None for text in texts]
        try:
            texts = where_present(step.each, texts)
        except ValueError:
            return None
    if form.kind is STRING:
        return [form.default if text is None else text for text in texts]
    return [(text and text.strip(XML_SPACE)) or form.default for text in texts]


def lists_quickly(raw: Sequence[Any], form: Conversion) -> Sequence[Any] | None:
    texts = [form.default if text is None else text for text in raw]
    # Of the ASCII that XML can hold, str.split takes just XML's space for space.
    if not all(map(str.isascii, filter(None, texts))):
        return None
    lists = [None if text is None else text.split() for text in texts]
    if form.kind is STRING:
        return lists
    items = list(chain.from_iterable(filter(None, lists)))
    if (values := convert_quickly(items, Conversion(form.kind))) is None:
        return None
    rest = iter(values)
    return [own and list(islice(rest, len(own))) for own in lists]


def convert_quickly(raw: Sequence[Any], form: Conversion) -> Sequence[Any] | None:
    """A whole column in a few calls, if all of it is spelled in the usual way."""
    if form.is_list:
        return lists_quickly(raw, form)
    if form.steps:
        texts = lexical_quickly(raw, form)
        return texts and convert_quickly(texts, Conversion(form.kind))
    if form.is_text and form.whitespace == "preserve" and form.default is None:
        return raw
    present = raw
    try:
        joined = "\0".join(raw)
    except TypeError:
        if form.default is not None:
            raw = [form.default if text is None else text for text in raw]
        present = [text for text in raw if text is not None]
        joined = "\0".join(present)
    if form.is_text or not present:
        odd = (
            ("\n", "\t", "\r", "  ", "\0 ", " \0")
            if form.whitespace != "preserve"
            else ()
        )
        return None if any(map(f"\0{joined}\0".__contains__, odd)) else raw
    quick = next((read for fits, read in form.kind.shortcuts if fits(joined)), None)
    if quick is None or joined.count("\0") >= len(present):  # a text has its own NUL
        return None
    if form.spelling and not all_match(form.spelling, joined):
        return None
    with suppress(ValueError, ArithmeticError, KeyError):
        if len(present) < len(raw):
            return [None if text is None else quick(text) for text in raw]
        return list(map(quick, raw))
    return None


def convert_each(
    raw: Sequence[Any], read: Callable[[Any], Any]
) -> tuple[list[Any], list[ValueFault]]:
    values, faults = [], []
    for row, text in enumerate(raw):
        try:
            values.append(read(text))
        except ValueError as error:
            values.append(None)
            faults.append(ValueFault(row, error))
    return values, faults


def convert_in_parts(
    raw: Sequence[Any],
    form: Conversion,
    quickly: Callable[[Sequence[Any], Conversion], Sequence[Any] | None],
    read: Callable[[Any], Any],
) -> tuple[list[Any], list[ValueFault]]:
    """So that one odd value slows only its neighbours."""
    values: list[Any] = []
    faults = []
    for start in range(0, len(raw), PART_OF_COLUMN):
        part = raw[start : start + PART_OF_COLUMN]
        if (converted := quickly(part, form)) is None:
            converted, found = convert_each(part, read)
            faults += [ValueFault(start + row, error) for row, error in found]
        values += converted
    return values, faults


def trimmed(raw: Sequence[Any], form: Conversion) -> Sequence[Any]:
    """Without the space around them, and null if blank, where that changes no value."""
    if form.kind is STRING or form.is_list or form.steps:
        return raw
    spaces = "" if form.spelling else XML_SPACE
    return [(text and text.strip(spaces)) or None for text in raw]


def lexical_all(
    raw: Sequence[Any], form: Conversion
) -> tuple[Sequence[Any], list[ValueFault]]:
    if (texts := lexical_quickly(raw, form)) is not None:
        return texts, []
    return convert_in_parts(raw, form, lexical_quickly, form.lexical)


def convert_all(
    raw: Sequence[Any], form: Conversion
) -> tuple[Sequence[Any], list[ValueFault]]:
    values = raw if form.is_position else convert_quickly(raw, form)
    if values is not None:
        return values, []
    is_mutable = form.is_list or form.kind.name == "attributes"
    read = form.value if is_mutable else cache(form.value)
    return convert_in_parts(trimmed(raw, form), form, convert_quickly, read)
