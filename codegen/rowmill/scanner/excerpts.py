"""The part of an input in which a fault stands, as documents of their own."""

from ..runtime.inputs.window import Window
from ..runtime.xml.canonical import start_tag
from ..runtime.xml.doctype import Doctype
from ..runtime.xml.machine import Element, ancestry


class Excerpts:
    """The input that was read since the last whole batch. An excerpt may end mid-tag."""

    def __init__(self) -> None:
        self.kept: list[tuple[bytes, memoryview]] = []
        self.are_in_a_batch = False

    def note(
        self, doctype: Doctype | None, parent: Element, window: Window, start: int
    ) -> None:
        """A child of `parent` begins at `start`."""
        if self.are_in_a_batch:
            self.kept, self.are_in_a_batch = [], False
        if not self.kept or self.kept[-1][1].obj is not window.data:
            around = (element[0] for element in ancestry(parent)[1:])
            tags = "".join(start_tag(each.raw, each.specials) for each in around)
            head = (doctype.internal_subset() if doctype else b"") + tags.encode()
            self.kept.append((head, memoryview(window.data)[start : window.end]))

    def documents(self) -> list[bytes]:
        return [head + rest for head, rest in self.kept]
