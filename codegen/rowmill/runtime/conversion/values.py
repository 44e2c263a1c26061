"""A column's conversion, and the function that applies it to a column of texts."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, islice
from operator import length_hint
from typing import Any, Literal, NamedTuple, Protocol

XML_SPACE = " \t\r\n"
NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
SPACE_RUN = f"[{XML_SPACE}]+"
SPACES_ONLY = str.maketrans("\t\r\n", "   ")
PART_OF_COLUMN = 128


class OutOfRange(ValueError):
    """A valid value that the Python type cannot hold."""


class UnlikeSamples(ValueError):
    """A value unlike the samples that its type was inferred from."""


class ValueFault(NamedTuple):
    row: int
    error: ValueError


class ValueType(NamedTuple):
    """A type's parser, and its shortcuts for a whole column.

    `parse` alone defines the type. A shortcut is a test of the texts joined by NULs, and
    a quick function. If the test passes, that function agrees with `parse` or raises.
    INTEGER's shortcut is `int`, for a column that has only digits and signs.
    """

    name: str
    parse: Callable[[str], Any]
    shortcuts: tuple[tuple[Callable[[str], bool], Callable[[str], Any]], ...] = ()

    def read_usual(self, texts: Sequence[Any]) -> Sequence[Any] | None:
        """The values by a shortcut, if one applies. An empty text gives a null."""
        present = texts if all(texts) else list(filter(None, texts))
        joined = "\0".join(present)
        for applies, read in self.shortcuts:
            if applies(joined) and joined.count("\0") < len(present):
                try:
                    if present is texts:
                        return list(map(read, texts))
                    return [read(text) if text else None for text in texts]
                except (ValueError, ArithmeticError, KeyError):
                    break
        return None


STRING = ValueType("string", str)


def normalized(text: str, whitespace: str) -> str:
    if whitespace == "collapse":
        return re.sub(SPACE_RUN, " ", text).strip(" ")
    return text.translate(SPACES_ONLY) if whitespace == "replace" else text


class PlainConversion(NamedTuple):
    """The conversion of a column that has no steps, no EXACT and no xs:list.

    In `orders`, a line's quantity has `PlainConversion(INTEGER, bits=32)`.
    """

    kind: ValueType = STRING
    whitespace: Literal["preserve", "replace", "collapse"] = "preserve"
    default: str | None = None
    bits: int = 64
    digits: tuple[int, int] | None = None

    def value(self, text: str | None) -> Any:
        text = text and normalized(text, self.whitespace)
        if self.kind is STRING:
            return self.default if text is None else text
        text = (text and text.strip(XML_SPACE)) or self.default
        return None if text is None else self.kind.parse(text)

    def quickly(self, texts: Sequence[Any]) -> Sequence[Any] | None:
        if self.default is None and not any(texts):
            return texts if self.kind is STRING else [None] * len(texts)
        if self.kind is not STRING:
            filled = [text or self.default for text in texts] if self.default else texts
            return self.kind.read_usual(filled) or self.kind.read_usual(
                [(text and text.strip(XML_SPACE)) or self.default for text in texts]
            )
        if self.whitespace != "preserve":
            # With a space at each edge, a text that needs trimming has two in a row.
            joined = f" {' '.join(filter(None, texts))} "
            if "  " in joined or "\n" in joined or "\t" in joined or "\r" in joined:
                return None
        if self.default is None:
            return texts
        return [self.default if text is None else text for text in texts]


class AnyConversion(Protocol):
    """A PlainConversion or a Conversion."""

    @property
    def default(self) -> str | None: ...

    def value(self, text: str | None) -> Any: ...

    def quickly(self, texts: Sequence[Any]) -> Sequence[Any] | None:
        """The value of each text, or None unless all are spelled in the usual way."""
        ...


def convert_all(
    texts: Sequence[Any], conversion: AnyConversion
) -> tuple[Sequence[Any], list[ValueFault]]:
    """The value of each text, which is None where there is a fault, and those faults."""
    if len(texts) > PART_OF_COLUMN and has_long_texts(texts, conversion.default):
        # Rows may share one long text, which must not be copied for each of them.
        return convert_in_parts(texts, lambda _: None, cache(conversion.value))
    if (values := conversion.quickly(texts)) is not None:
        return values, []
    return convert_in_parts(texts, conversion.quickly, conversion.value)


def has_long_texts(texts: Sequence[Any], default: str | None) -> bool:
    """Whether the texts are long and have over 16 MB in all, going by a sample."""
    size = 61 * sum(length_hint(text or default) for text in texts[::61])
    return size > max(16 << 20, 256 * len(texts))


def convert_in_parts(
    texts: Sequence[Any], quickly: Callable[[Any], Any], read: Callable[[Any], Any]
) -> tuple[list[Any], list[ValueFault]]:
    """Converts a part at a time, so that one odd text slows only its neighbours."""
    values, faults = list[Any](), []
    for start in range(0, len(texts), PART_OF_COLUMN):
        part = texts[start : start + PART_OF_COLUMN]
        if (converted := quickly(part)) is not None:
            values += converted
            continue
        for text in part:
            try:
                values.append(read(text))
            except ValueError as error:
                faults.append(ValueFault(len(values), error))
                values.append(None)
    return values, faults


def all_match(pattern: str, joined: str) -> bool:
    """Whether each of some texts, which are joined by NULs, matches."""
    return bool(re.fullmatch(f"(?>(?:{pattern})\0)*", joined + "\0"))


class TextStep(Protocol):
    """Rewrites or checks a text before it is parsed, as FORMAT and PATTERN do."""

    def __call__(self, text: str, /) -> str | None: ...

    def each(self, texts: Sequence[str], /) -> Sequence[str | None]:
        """The same for many, and faster. If one is bad, any ValueError will do."""
        ...


class Conversion(NamedTuple):
    """All that decides how a column's text becomes its value.

    A text is checked against `spelling`, has its whitespace normalized, goes through the
    steps in order, and is parsed as `kind`. An absent text takes the default, and so does
    a blank one unless the column holds strings. `value` defines the result; `quickly`
    gives the same for a whole column, or declines.

    In `orders`, a line's quantity has `Conversion(INTEGER, bits=32)`.
    """

    kind: ValueType = STRING
    whitespace: Literal["preserve", "replace", "collapse"] = "preserve"
    steps: tuple[TextStep, ...] = ()
    default: str | None = None  # in XSD's spelling
    is_list: bool = False  # an xs:list: the value is a list of `kind`
    spelling: str = ""  # for EXACT, the regex that every text must match
    bits: int = 64  # of a stored integer
    digits: tuple[int, int] | None = None  # the precision and scale of a stored decimal

    @property
    def is_text(self) -> bool:
        return self.kind is STRING and not self.is_list

    def simplest(self) -> "Conversion | PlainConversion":
        """The equivalent that needs the least code in a generated module."""
        if self.steps or self.is_list or self.spelling:
            return self
        return PlainConversion(
            self.kind, self.whitespace, self.default, self.bits, self.digits
        )

    def lexical(self, text: str | None) -> str | None:
        """The text that `kind` parses, or None for a null."""
        if text is None:
            return self.default
        if self.spelling and text and not re.fullmatch(self.spelling, text):
            raise UnlikeSamples(
                f"{text!r:.80} would not read back the same as the {self.kind.name} that"
                ' the samples suggested; give its COLUMN TYPE="string", or remove its'
                " EXACT if only the value counts"
            )
        text = normalized(text, self.whitespace)
        for step in self.steps:
            if self.kind is STRING or text.strip(XML_SPACE):
                text = step(text)
            if text is None:
                return self.default
        if self.kind is STRING or self.is_list:
            return text
        return text.strip(XML_SPACE) or self.default

    def value(self, text: str | None) -> Any:
        text = self.lexical(text)
        if text is None:
            return None
        if self.is_list:
            return [self.kind.parse(item) for item in re.split(SPACE_RUN, text) if item]
        return self.kind.parse(text)

    def quickly(self, texts: Sequence[Any]) -> Sequence[Any] | None:
        if self.is_list:
            return None if self.steps else self.lists_quickly(texts)
        if self.steps:
            lexical = self.lexical_quickly(texts)
            return lexical and PlainConversion(self.kind).quickly(lexical)
        if not self.are_exact(texts):
            return None
        return PlainConversion(self.kind, self.whitespace, self.default).quickly(texts)

    def are_exact(self, texts: Sequence[Any]) -> bool:
        if not self.spelling or not any(texts):
            return True
        joined = "\0".join(present := list(filter(None, texts)))
        return joined.count("\0") < len(present) and all_match(self.spelling, joined)

    def lexical_quickly(self, texts: Sequence[Any]) -> Sequence[Any] | None:
        """`lexical` for a whole column, a step at a time. None if any text is bad."""
        if not self.are_exact(texts):
            return None
        if PlainConversion(STRING, self.whitespace).quickly(texts) is None:
            texts = [text and normalized(text, self.whitespace) for text in texts]
        for step in self.steps:
            if self.kind is not STRING:
                texts = [t if t and t.strip(XML_SPACE) else None for t in texts]
            try:
                texts = where_present(step.each, texts)
            except ValueError:
                return None
        if self.kind is STRING:
            return [self.default if text is None else text for text in texts]
        return [(text and text.strip(XML_SPACE)) or self.default for text in texts]

    def lists_quickly(self, texts: Sequence[Any]) -> Sequence[Any] | None:
        texts = [self.default if text is None else text for text in texts]
        # Of the ASCII that XML can hold, str.split takes just XML's space for space.
        if not all(map(str.isascii, filter(None, texts))):
            return None
        lists = [None if text is None else text.split() for text in texts]
        if self.kind is STRING:
            return lists
        items = list(chain.from_iterable(filter(None, lists)))
        if (values := PlainConversion(self.kind).quickly(items)) is None:
            return None
        rest = iter(values)
        return [own and list(islice(rest, len(own))) for own in lists]


def where_present(
    each: Callable[[Sequence[str]], Sequence[Any]], texts: Sequence[Any]
) -> Sequence[Any]:
    """Applies a function of a column to the texts that are not None."""
    present = [text for text in texts if text is not None]
    if present and len(present) == len(texts):
        return each(texts)
    results = iter(each(present) if present else ())
    return [None if text is None else next(results) for text in texts]


def convert_quickly(
    texts: Sequence[Any], conversion: Conversion
) -> Sequence[Any] | None:
    """`quickly`, for a caller to whom a blank or padded number or date is unusual."""
    if conversion.kind is STRING or not any(text is not None for text in texts):
        return conversion.quickly(texts)
    return None if "" in texts else conversion.kind.read_usual(texts)


def lexical_all(
    texts: Sequence[Any], conversion: Conversion
) -> tuple[Sequence[Any], list[ValueFault]]:
    """Like `convert_all`, but it stops short of parsing, which Arrow then does."""
    if (lexical := conversion.lexical_quickly(texts)) is not None:
        return lexical, []
    return convert_in_parts(texts, conversion.lexical_quickly, conversion.lexical)
