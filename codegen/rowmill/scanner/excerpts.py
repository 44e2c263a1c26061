"""The part of an input in which a fault stands, as documents of their own."""

from codecs import BOM_UTF8

from ..runtime.xml.canonical import start_tag
from ..runtime.xml.doctype import Doctype
from ..runtime.xml.driver import Driver
from ..runtime.xml.lanes import ScanRequest
from ..runtime.xml.machine import ELEMENT, ancestry


class Excerpts:
    """The input that was read since the last whole batch. An excerpt may end mid-tag."""

    def __init__(self, after: int) -> None:
        """What ends within the first `after` bytes of all inputs is left out."""
        self.after = after
        self.kept: list[tuple[bytes, memoryview]] = []
        self.are_in_a_batch = False

    def follow(self, driver: Driver) -> None:
        def hand_over() -> None:
            self.are_in_a_batch = True
            driver.hand_over()

        def on_request(request: ScanRequest) -> None:
            if driver.reader.consumed + request.end - request.start > self.after:
                self.note(request, driver.reader.doctype)

        driver.on_request = on_request
        driver.raw.hand_over = hand_over

    def note(self, request: ScanRequest, doctype: Doctype | None) -> None:
        if self.are_in_a_batch:
            self.kept, self.are_in_a_batch = [], False
        if not self.kept or self.kept[-1][1].obj is not request.data:
            around = (place[ELEMENT] for place in ancestry(request.place)[1:])
            tags = "".join(start_tag(each.raw, each.specials) for each in around)
            head = (doctype.subset if doctype else b"") + tags.encode()
            self.kept.append(
                (head, memoryview(request.data)[request.start : request.end])
            )

    def documents(self) -> list[bytes]:
        """They are in UTF-8, whatever encoding the options name."""
        return [BOM_UTF8 + head + rest for head, rest in self.kept]
