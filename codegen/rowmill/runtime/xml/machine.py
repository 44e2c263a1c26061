"""Runs a module's states on expat's events. It reads all XML, and it alone reports errors."""

from collections.abc import Iterator
from typing import Any, TypeAlias
from xml.parsers import expat

from ..inputs.streams import Input
from ..rows.raw import Location, Problem, RawRows, second_value
from .elements import HOW_TO_TAKE, ResolvedElement
from .reader import XmlReader, path_of

# An element and where it stands. One is made for each tag, so it is a bare tuple. The
# document's place has the name of its source as its parent.
ElementPlace: TypeAlias = tuple[ResolvedElement, Any, int, int, int, Any]
ELEMENT = 0
PARENT = 1
LINE = 2
DEPTH = 3
POSITION = 4
RECORD = 5


def ancestry(place: Any) -> list[Any]:
    """The places from the document down to this one."""
    places = [place]
    while places[-1][DEPTH]:
        places.append(places[-1][PARENT])
    return places[::-1]


def locate_element(place: Any, field: str = "") -> Location:
    document, *places = ancestry(place)
    path = path_of([each[ELEMENT].raw for each in places])
    if "@" in field:
        path += "/@" + field.rpartition("@")[2].partition("#")[0]
    return Location(document[PARENT], place[LINE], path, place[RECORD])


class Machine:
    """Keeps track of the open element, and calls the `start` and `end` of its state.

    `raw.place` is always the place of the innermost open element. `parts` has the text
    since the last tag, or all the text of the outermost element whose text is kept.
    """

    def __init__(
        self, document: ResolvedElement, reader: XmlReader, raw: RawRows
    ) -> None:
        self.document = document
        self.reader, reader.handler = reader, self
        self.raw = raw
        self.max_depth, self.max_value = reader.limits.depth, reader.limits.value
        self.parts: list[str] = []
        self.text_starts: list[int] = (
            []
        )  # in `parts`, of the open elements that keep text
        self.position = 0  # the open element's children so far

    @property
    def consumed(self) -> int:
        return self.reader.consumed

    @property
    def has_ended(self) -> bool:
        return self.position > 0 and not self.raw.place[DEPTH]

    def read(self, input: Input) -> Iterator[None]:
        return self.reader.read(input)

    def begin(self, source: str) -> None:
        self.raw.place = (self.document, source, 0, 0, 0, None)
        self.position = 0
        del self.parts[:], self.text_starts[:]

    def attach(self, parser: expat.XMLParserType) -> None:
        self.position = 0
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.parts.append
        parser.ProcessingInstructionHandler = self.instruction

    def open_names(self) -> list[str]:
        return [place[ELEMENT].raw for place in ancestry(self.raw.place)[1:]]

    def start(self, name: str, attributes: dict[str, str]) -> None:
        raw, reader, parts = self.raw, self.reader, self.parts
        outer = raw.place
        parent = outer[ELEMENT]
        if parts and not parent.is_collecting:
            if parent.refuses_text and not "".join(parts).isspace():
                self.refuse_text()
            parts.clear()
        element = parent.children.get(name) or parent.child(name)
        is_plain = (
            not attributes or attributes.keys() <= element.plain_attributes.keys()
        )
        if not is_plain:
            element = element.having(attributes)
        line, depth = (
            reader.parser.CurrentLineNumber + reader.line_shift,
            outer[DEPTH] + 1,
        )
        raw.place = (element, outer, line, depth, self.position + 1, raw.record)
        self.position = 0
        if depth > self.max_depth:
            raise reader.too_deep()
        if element.has_actions or not is_plain:
            self.enter(element, attributes, is_plain)

    def enter(
        self, element: ResolvedElement, attributes: dict[str, str], is_plain: bool
    ) -> None:
        raw, state = self.raw, element.state
        if unit := raw.place[PARENT][ELEMENT].state.unit:
            unit.add_child(raw)
        if element.problem:
            raw.refuse(element.problem)
        if is_plain:
            state.start(raw, attributes)
        else:
            self.start_with_resolved(element, attributes)
        if state.keeps_text and not element.is_plain_text:
            self.text_starts.append(len(self.parts))
        if element.markup:
            self.parts.append(element.markup.start_tag(element.raw, attributes))

    def start_with_resolved(
        self, element: ResolvedElement, attributes: dict[str, str]
    ) -> None:
        by_name: dict[str, str] = {}
        by_key: dict[str, str] = {}
        for written, value in attributes.items():
            name, key, problem = element.attribute(written)
            if name in by_name:
                problem = Problem(
                    f"malformed XML: {written} is given twice", is_fatal=True
                )
            if problem:
                self.raw.refuse(problem)
            elif key and key in by_key:
                self.raw.refuse(second_value(value), f"@{key}")
            by_name[name] = by_key[key] = value
        element.state.start(self.raw, by_key)
        if element.state.other_attributes:
            element.state.other_attributes.store(self.raw, by_name)

    def instruction(self, target: str, data: str) -> None:
        if markup := self.raw.place[ELEMENT].markup:
            self.parts.append(markup.instruction(target, data))

    def end(self, name: str) -> None:
        raw, parts = self.raw, self.parts
        element, outer, _, _, self.position, _ = raw.place
        if element.is_plain_text:
            text, state = "".join(parts), element.state
            parts.clear()
            if len(text) > self.max_value:
                raise self.reader.too_long()
            raw.store(state.table, state.field, text)
        else:
            if parts and not element.is_collecting:
                if element.refuses_text and not "".join(parts).isspace():
                    self.refuse_text()
                parts.clear()
            if element.has_actions:
                self.leave(element)
        raw.place = outer

    def leave(self, element: ResolvedElement) -> None:
        if element.markup:
            self.parts.append(element.markup.end_tag(element.raw))
        element.state.end(
            self.raw, self.take_text(element) if element.state.keeps_text else None
        )

    def take_text(self, element: ResolvedElement) -> str | None:
        raw = self.raw
        parts = self.parts[self.text_starts.pop() :]
        if not raw.place[PARENT][ELEMENT].is_collecting:
            self.parts.clear()
        if element.state.markup:
            element.state.markup.store(raw, parts)
        text = "".join([part for part in parts if type(part) is str])  # and not a tag
        if len(text) > self.max_value:
            raise self.reader.too_long()
        if element.is_nil and text.strip():
            raw.refuse(Problem(f"it is xsi:nil, yet it holds {text!r:.80}"))
        return None if element.is_nil else text

    def refuse_text(self) -> None:
        if text := "".join(self.parts).strip():
            reason = f"no column takes the text {text!r:.80}; {HOW_TO_TAKE}"
            self.raw.refuse(Problem(reason, "widen"))

    def pause(self) -> None:
        """Expat has used up what it was fed, perhaps in the middle of a text."""
        element = self.raw.place[ELEMENT]
        if element.is_collecting:
            if sum(map(len, self.parts)) > self.max_value:
                raise self.reader.too_long()
        elif not element.refuses_text:
            self.parts.clear()
        # A fault waits for enough text to quote, wherever the feed was cut.
        elif not 0 < len("".join(self.parts).lstrip()) < 80:
            self.refuse_text()
            self.parts.clear()
