"""The state machine over expat. It reads all XML, and it alone reports errors."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias
from xml.parsers import expat

from ..errors import ParseError
from ..inputs.streams import Input
from ..names import local_name
from ..options import Options
from ..rows.layout import Slot
from ..rows.raw import Location, Raw, Record
from .canonical import escaped_text, instruction, start_tag
from .contexts import HOW_TO_TAKE, Problem, ResolvedElement
from .lookahead import TAG
from .markup import XmlReader
from .scopes import declares_namespace

# (context, parent, line, position among its siblings, first of its text parts, record).
# Above the root stands the document, whose parent is the name of its source.
Element: TypeAlias = tuple[ResolvedElement, Any, int, int, int, Record | None]


class Markup(str):
    """A tag among the parts of a text."""


def ancestry(element: Element) -> list[Element]:
    """From the document down to this element."""
    elements = [element]
    while elements[-1][0].parent:
        elements.append(elements[-1][1])
    return elements[::-1]


def locate_element(place: Element, slot: Slot | None = None) -> Location:
    document, *elements = ancestry(place)
    path = "".join(f"/{local_name(element[0].name)}" for element in elements)
    for name, fields in place[0].state.attributes.items():
        if slot in place[0].layout.slots_of(fields):
            path += f"/@{local_name(name)}"
            break
    return Location(document[1], place[2], path, place[5])


class Machine(XmlReader):
    def __init__(self, document: ResolvedElement, options: Options) -> None:
        super().__init__(options)
        self.document = document
        self.raw = Raw(document.layout, locate_element)
        self.element: Element = (document, "", 0, 0, 0, None)
        self.position = 0  # the children of the open element so far
        self.parts: list[str] = []
        self.collecting = 0  # open elements whose text is wanted
        self.capturing = 0  # and whose markup is
        self.runs: dict[int, dict[str, None]] = {}  # by depth, a unit's open run
        self.record: Record | None = None
        self.record_depth = 0  # of its element; inverted, of the one that holds its run
        # Set where a bad record is set aside instead of ending the run.
        self.on_fault: Callable[[ParseError, Record], None] | None = None

    def attach(self, parser: expat.XMLParserType) -> None:
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.parts.append
        parser.ProcessingInstructionHandler = self.instruction

    def open_names(self) -> list[str]:
        return [element[0].raw for element in ancestry(self.element)[1:]]

    def read(self, input: Input) -> Iterator[None]:
        self.element = (self.document, input.name, 0, 0, 0, None)
        self.position = self.collecting = self.capturing = 0
        self.record = None
        self.parts.clear()
        self.runs.clear()
        return super().read(input)

    def feed(self, cut: int, is_last: bool = False) -> None:
        super().feed(cut, is_last)
        if self.collecting:
            if sum(map(len, self.parts)) > self.limits.value:
                raise self.too_long()
        elif self.parts and not self.has_begun_stray_text():
            self.drop_text()

    def has_begun_stray_text(self) -> bool:
        """Its fault waits for enough to quote, wherever the feed was cut."""
        is_refused = self.element[0].refuses_text
        return is_refused and 0 < len("".join(self.parts).lstrip()) < 80

    def path(self) -> str:
        return locate_element(self.element).path

    def fault(self, problem: Problem, slot: Slot | None = None) -> None:
        error = locate_element(self.element, slot).error(problem.reason, problem.remedy)
        if problem.is_fatal or not (self.on_fault and self.record):
            raise error
        self.on_fault(error, self.record)

    def store(self, slot: Slot, value: object) -> None:
        if not self.raw.store(slot, value, self.element):
            reason = (
                f"a second value, {value!r:.80}, for a column that holds one;"
                ' give its COLUMN LIST="true"'
            )
            self.fault(Problem(reason, remedy="widen"), slot)

    def drop_text(self) -> None:
        if self.element[0].refuses_text and (text := "".join(self.parts).strip()):
            reason = f"no column takes the text {text!r:.80}; {HOW_TO_TAKE}"
            self.fault(Problem(reason, remedy="widen"))
        self.parts.clear()

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self.parts and not self.collecting:
            self.drop_text()
        parent = self.element
        above = parent[0]
        context = above.children.get(name) or above.child(name)
        is_usual = not attributes or attributes.keys() <= context.attributes.keys()
        if not is_usual:
            context = context.having(attributes)
        line = self.parser.CurrentLineNumber + self.line_shift
        position, self.position = self.position + 1, 0
        is_out_of_turn = above.unit is not None and self.join_run(context, line)
        self.depth += 1
        if context.state.is_record and self.on_fault:
            self.begin_record(self.depth)
        self.element = (context, parent, line, position, len(self.parts), self.record)
        if self.depth > self.limits.depth:
            raise self.too_deep()
        if is_out_of_turn or (position > 1 and above.state.has_one_child):
            self.break_unit(above, context)
        if context.problem:
            self.fault(context.problem)
        for opening in context.opens:
            self.raw.open(opening, self.element)
        if not is_usual:
            self.take_unusual(context, attributes)
        elif attributes:
            for key, value in attributes.items():
                for slot in context.attributes[key]:
                    self.store(slot, value)
        for slot, value in context.defaults:
            self.raw.store(slot, value, self.element)
        for slot, value in context.constants:
            self.store(slot, value)
        for slot in context.position:
            self.raw.store(slot, position, self.element)
        self.collecting += context.keeps_text
        if self.capturing or context.markup:
            self.capturing += bool(context.markup)
            self.parts.append(Markup(start_tag(name, attributes.items())))

    def take_unusual(
        self, context: ResolvedElement, attributes: dict[str, str]
    ) -> None:
        names = set()
        for key, value in attributes.items():
            found = context.attribute(key)
            if isinstance(found, Problem):
                self.fault(found)
                continue
            for slot in found:
                self.store(slot, value)
            if ":" in key and not declares_namespace(key):
                if (name := context.scope.attribute(key)) in names:
                    self.fault(Problem(f"malformed XML: {key} is given twice", True))
                names.add(name)
        if context.state.other_attributes:
            for slot, value in context.gathered(attributes):
                self.store(slot, value)

    def instruction(self, target: str, data: str) -> None:
        if self.capturing:
            self.parts.append(Markup(instruction(target, data)))

    def end(self, name: str) -> None:
        context, parent, _, position, first_part, _ = self.element
        if self.capturing:
            self.parts.append(Markup(f"</{name}>"))
        if context.keeps_text:
            self.take_text(context, first_part)
        elif self.parts and not self.collecting:
            self.drop_text()
        if context.unit:
            self.end_run()
        for opening in context.opens:
            self.raw.close(opening.frame)
        if self.record and self.record_depth == self.depth:
            self.end_record(self.end_of_element(self.record))
        self.element, self.position = parent, position
        self.depth -= 1
        if not self.depth:
            self.has_ended, self.position = True, 0

    def take_text(self, context: ResolvedElement, first_part: int) -> None:
        parts = self.parts[first_part:]
        self.collecting -= 1
        if not self.collecting:
            self.parts.clear()
        if context.markup:
            self.capturing -= 1
            markup = "".join(
                part if type(part) is Markup else escaped_text(part) for part in parts
            )
            for slot in context.markup:
                self.store(slot, context.wrapper + markup)
        if len(parts) > 1:
            parts = [part for part in parts if type(part) is not Markup]
        text = "".join(parts)
        if len(text) > self.limits.value:
            raise self.too_long()
        if context.is_nil and context.text and text.strip():
            self.fault(Problem(f"it is xsi:nil, yet it holds {text!r:.80}"))
        for slot in context.text:
            self.store(
                slot, None if context.is_nil else text or context.state.text_default
            )

    def join_run(self, child: ResolvedElement, line: int) -> bool:
        """Put a child in the open run or a new one. True if it is of a later round."""
        holder = self.element[0]
        assert holder.unit and holder.state.unit
        if child.name in self.runs.get(self.depth, ()):
            self.end_run()
        if self.depth not in self.runs:
            self.runs[self.depth] = {}
            if self.on_fault:
                self.begin_record(~self.depth)
            self.raw.open(holder.unit, (child, self.element, line, 0, 0, self.record))
        run = self.runs[self.depth]
        run[child.name] = None
        return holder.state.unit.is_of_later_round(child.name, run)

    def end_run(self) -> None:
        unit = self.element[0].unit
        if unit and self.runs.pop(self.depth, None):
            self.raw.close(unit.frame)
            if self.record and self.record_depth == ~self.depth:
                # Not the space after it, which the machine may or may not have read.
                self.end_record(self.window.data.rfind(b">", 0, self.byte_index()) + 1)

    def break_unit(self, holder: ResolvedElement, child: ResolvedElement) -> None:
        if holder.state.has_one_child and self.element[3] > 1:
            why = f"unit 3 needs a root with one child element, and {child.raw} is another"
        else:
            why = f"{child.raw} begins the next round of a repeated sequence"
            why += ", but it would join the record before"
        self.fault(Problem(f"record unit consistency error: {why}", is_fatal=True))

    def byte_index(self) -> int:
        """Where expat is, in the window."""
        return self.window.at - self.fed + self.parser.CurrentByteIndex

    def begin_record(self, depth: int) -> None:
        if not self.record:
            start = self.window.hold = self.window.offset + self.byte_index()
            self.record, self.record_depth = Record(self.raw.counts[:], start), depth

    def end_of_element(self, record: Record) -> int:
        data = self.window.data
        tag = TAG.match(data, record.start - self.window.offset)
        if tag and not tag[0].endswith(b"/>"):
            tag = TAG.match(data, self.byte_index())
        return tag.end() if tag else data.find(b";", self.byte_index()) + 1  # an entity

    def end_record(self, end: int) -> None:
        assert self.record
        start = self.record.start - self.window.offset
        self.record.text = memoryview(self.window.data)[start:end]
        self.record.after = self.raw.counts[:]
        self.record = self.window.hold = None
