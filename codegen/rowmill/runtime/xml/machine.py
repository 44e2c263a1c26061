"""Runs a module's states on expat's events. It reads all XML, and it alone reports errors."""

from collections.abc import Iterator
from typing import Any, TypeAlias
from xml.parsers import expat

from ..inputs.streams import Input
from ..rows.raw import PLACES, Location, Problem, RawRows, second_value
from .elements import HOW_TO_TAKE, ResolvedElement, malformed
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

EMPTY = Problem(
    'no column says that it is there but empty; add META="present"', "widen"
)
ALTERNATES = Problem(
    'no column keeps the order of elements that alternate; add META="position"', "widen"
)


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
    Expat reports text only inside the elements that read it.
    """

    def __init__(
        self, document: ResolvedElement, reader: XmlReader, raw: RawRows
    ) -> None:
        self.document, self.reader, self.raw = document, reader, raw
        reader.handler, reader.open_line = self, lambda: raw.place[LINE]
        self.max_depth, self.max_value = reader.limits.depth, reader.limits.value
        self.parts: list[str] = []
        self.add_text = self.parts.append
        self.text_starts: list[int] = []  # in `parts`, of the open kept texts
        self.measured = 0, 0  # how many of the parts `pause` has seen, and their size
        self.position = 0  # the open element's children so far
        self.has_attributes = False  # the last element that refuses emptiness
        # By depth: a parent's place, and the groups of its children so far.
        self.groups: dict[int, tuple[object, list[int]]] = {}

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
        self.position, self.measured = 0, (0, 0)
        del self.parts[:], self.text_starts[:]

    def attach(self, parser: expat.XMLParserType) -> None:
        self.position = 0
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        if self.raw.place[ELEMENT].reads_text:
            parser.CharacterDataHandler = self.add_text
        parser.ProcessingInstructionHandler = self.instruction

    def open_names(self) -> list[str]:
        return [place[ELEMENT].raw for place in ancestry(self.raw.place)[1:]]

    def start(self, name: str, attributes: dict[str, str]) -> None:
        raw = self.raw
        outer = raw.place
        parent = outer[ELEMENT]
        element = parent.children.get(name) or parent.child(name)
        depth, position, self.position = outer[DEPTH] + 1, self.position + 1, 0
        parser = self.reader.parser
        line = parser.CurrentLineNumber + self.reader.line_shift
        if element.is_idle and not attributes and depth <= self.max_depth:
            raw.place = (element, outer, line, depth, position, None)
            return
        if self.parts and not parent.is_collecting:
            if parent.refuses_text and not "".join(self.parts).isspace():
                self.refuse_text()
            self.parts.clear()
        is_plain = not attributes or element.plain_attributes.issuperset(attributes)
        if not is_plain:
            element = element.having(attributes)
        raw.place = (element, outer, line, depth, position, raw.record)
        if depth > self.max_depth:
            raise self.reader.too_deep()
        if element.switches_text:
            parser.CharacterDataHandler = self.add_text if element.reads_text else None
        if element.has_actions or not is_plain:
            self.enter(element, attributes, is_plain)

    def enter(
        self, element: ResolvedElement, attributes: dict[str, str], is_plain: bool
    ) -> None:
        raw, state = self.raw, element.state
        if element.unit:
            element.unit.add_child(raw)
        if element.problem:
            raw.refuse(element.problem)
        if element.group and self.alternates(raw.place[PARENT], element):
            raw.refuse(ALTERNATES)
        if element.refuses_emptiness:
            self.has_attributes = any(element.attribute(a).key for a in attributes)
        state.start(raw, attributes if is_plain else self.resolved(element, attributes))
        if element.is_inner_text:
            self.text_starts.append(len(self.parts))
        for capture in element.captures:
            capture.start(self, element, attributes)

    def alternates(self, parent: Any, child: ResolvedElement) -> bool:
        """Whether the child's group comes back after another. Otherwise it is noted."""
        place, groups = self.groups.get(parent[DEPTH], (None, []))
        if place is not parent:
            self.groups[parent[DEPTH]] = parent, (groups := [])
        if child.group not in groups:
            groups.append(child.group)
        return groups[-1] != child.group

    def resolved(
        self, element: ResolvedElement, attributes: dict[str, str]
    ) -> dict[str, str]:
        """The attributes under the keys by which the state's `start` reads them."""
        names, by_key = set[str](), dict[str, str]()
        for written, value in attributes.items():
            name, key, problem = element.attribute(written)
            if name in names:
                problem = malformed(f"{written} is given twice")
            if problem:
                self.raw.refuse(problem)
            elif key and key in by_key:
                self.raw.refuse(second_value(value), f"@{key}")
            names.add(name)
            by_key[key] = value
        return by_key

    def instruction(self, target: str, data: str) -> None:
        if markup := self.raw.place[ELEMENT].markup:
            self.parts.append(markup.instruction(target, data))

    def end(self, name: str) -> None:
        raw = self.raw
        children = self.position
        element, outer, _, _, self.position, _ = raw.place
        if element.is_idle:
            raw.place = outer
            return
        parts = self.parts
        if element.is_plain_text:
            text, state = "".join(parts), element.state
            parts.clear()
            self.measured = 0, 0
            row, field = raw.innermost[state.table], state.field
            if field in row or len(text) > self.max_value:
                state.end(raw, self.within_limit(text))
            else:  # the same, without the calls
                row[field], row[PLACES][field] = text, raw.place
        else:
            if parts and not element.is_collecting:
                if element.refuses_text and not "".join(parts).isspace():
                    self.refuse_text()
                parts.clear()
            if element.refuses_emptiness and not (children or self.has_attributes):
                raw.refuse(EMPTY)
            if element.has_actions:
                self.leave(element)
        if element.switches_text:
            handler = None if element.reads_text else self.add_text
            self.reader.parser.CharacterDataHandler = handler
        raw.place = outer

    def leave(self, element: ResolvedElement) -> None:
        state = element.state
        if element.markup:
            self.parts.append(element.markup.end_tag(element.raw))
        state.end(self.raw, self.take_text(element) if state.keeps_text else None)

    def take_text(self, element: ResolvedElement) -> str | None:
        parts = self.parts[self.text_starts.pop() if element.is_inner_text else 0 :]
        if not element.is_inner_text:
            self.parts.clear()
            self.measured = 0, 0
        if element.state.markup:
            element.state.markup.store(self.raw, parts)
        texts = [part for part in parts if type(part) is str]  # and not a tag
        text = self.within_limit("".join(texts))
        if element.is_nil and text.strip():
            self.raw.refuse(Problem(f"it is xsi:nil, yet it holds {text!r:.80}"))
        return None if element.is_nil else text

    def within_limit(self, text: str) -> str:
        if len(text) > self.max_value:
            raise self.reader.too_long()
        return text

    def refuse_text(self) -> None:
        if text := "".join(self.parts).strip():
            if own_text := self.raw.place[ELEMENT].state.own_text:
                own_text.add(self.raw, self.within_limit(text))
                return
            reason = f"no column takes the text {text!r:.80}; {HOW_TO_TAKE}"
            self.raw.refuse(Problem(reason, "widen"))

    def pause(self) -> None:
        """Expat has used up what it was fed, perhaps in the middle of a text."""
        element = self.raw.place[ELEMENT]
        if element.is_collecting:
            count, size = self.measured
            size += sum(map(len, self.parts[count:]))
            self.measured = len(self.parts), size
            if size > self.max_value:
                raise self.reader.too_long()
        elif not element.refuses_text:
            self.parts.clear()
        # A fault waits for enough text to quote, wherever the feed was cut.
        elif (
            not 0
            < len("".join(self.parts).lstrip())
            <= (self.max_value if element.state.own_text else 79)
        ):
            self.refuse_text()
            self.parts.clear()
