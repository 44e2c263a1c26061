"""What all but lean modules add to the reader: XML 1.1, `encoding`, and fuller messages."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any
from xml.parsers import expat

from ..errors import ParseError, reworded
from ..inputs.characters import LOOKS_BINARY, codec_name
from ..inputs.decoding import as_utf8, marked_encoding
from ..inputs.streams import Input
from ..mends import REPAIR_HINT, Mend
from ..options import Options
from ..rows.chunks import ChunkedRows
from ..rows.vectors import Values, Vectors
from .bundles import Bundle
from .doctype import Doctype
from .fault_causes import broken_rule, is_mendable, newer_name
from .machine import ELEMENT, Machine
from .mending import MendedStream, Mender, is_xml_1_1
from .reader import FEED_SIZE, XmlReader
from .scopes import Scope
from .stand_ins import STAND_IN_MARKER, readable_reason, without_stand_ins

ENCODING_HINT = "or name the real one with --encoding (encoding=)"


class FullReader(XmlReader):
    """It reads XML 1.1 through a `Mender`, so a handler may be given stand-ins.

    A handler that judges values sets `restores_text`, and gets the characters themselves.
    """

    open_scope: Callable[[], Scope]  # of the handler's innermost open element
    restores_text = False
    has_lane = False  # whether a driver offers the window's bytes to a lane

    def __init__(self, options: Options, dtd: bytes = b"") -> None:
        super().__init__(options.limits, options.block_size, dtd)
        self.options = options
        self.encoding = options.encoding and codec_name(options.encoding)
        self.mender = Mender(options.repair, dtd=dtd)
        self.is_mending = options.repair  # the present input

    def serve(self, machine: Machine, raw: ChunkedRows) -> None:
        """Read for a machine that fills these rows."""
        self.open_scope = lambda: raw.place[ELEMENT].scope
        raw.restored = lambda texts: self.restored(texts, raw.vectors)

    def mends(self) -> Counter[Mend]:
        """What it has repaired so far."""
        return Counter()

    def needs_machine(self) -> bool:
        """Whether lanes must be kept away, since they would judge stand-ins."""
        return self.restores_text and self.is_mending

    def check_until(self, wanted: int) -> bool:
        """Whether the window's bytes up to `wanted` are sure to reach expat unchanged."""
        return True

    def may_take_rows_back(self) -> bool:
        """Whether closed rows may yet be set aside, so that they must not leave now."""
        return False

    def restored(self, texts: Values, vectors: Vectors) -> Values:
        """A column of texts, with control characters in place of their stand-ins."""
        if not self.mender.has_stand_ins:
            return texts
        return vectors.rewritten(texts, STAND_IN_MARKER, without_stand_ins)

    def decoded(self, input: Input) -> Input:
        if isinstance(input, Bundle):  # a lane takes its sound members, and no others
            return input
        plain = self.in_utf8(input)
        self.is_mending = self.options.repair or is_xml_1_1(plain.peek(256))
        if not self.is_mending:
            return plain
        size = self.options.block_size or min(FEED_SIZE, (plain.size or FEED_SIZE) + 1)
        stream = MendedStream(plain, self.mender, size, self.limits.value)
        mended = Input(plain.name, stream, plain.size)
        mended.encoding = plain.encoding
        mended.has_byte_order_mark = plain.has_byte_order_mark
        return mended

    def in_utf8(self, input: Input) -> Input:
        if encoding := self.encoding:
            if encoding in ("utf-16", "utf-32"):  # its first character is ASCII
                encoding += "-be" if input.peek(1) == b"\0" else "-le"
            return as_utf8(input, marked_encoding(input) or encoding)
        try:
            return super().decoded(input)
        except ParseError as error:
            if error.line:  # so it is about the declaration, and not about the file
                error.hint = ENCODING_HINT
            raise

    def check_encoding(self, prolog: bytes | bytearray) -> None:
        if not self.encoding:
            super().check_encoding(prolog)

    def begin_document(self, line: int) -> None:
        super().begin_document(line)
        if self.needs_machine():
            start: Any = self.parser.StartElementHandler
            add: Any = self.parser.CharacterDataHandler
            self.parser.CharacterDataHandler = lambda text: add(without_stand_ins(text))
            self.parser.StartElementHandler = lambda name, attributes: start(
                name, {key: without_stand_ins(text) for key, text in attributes.items()}
            )

    def feed(self, wanted: int, is_last: bool = False) -> None:
        try:
            super().feed(wanted, is_last)
        except ParseError as error:
            reworded(error, readable_reason(error.reason))
            if "has no xmlns:" in error.reason and not self.options.repair:
                error.hint = REPAIR_HINT
            raise

    def bad_doctype(self, error: expat.ExpatError, doctype: Doctype) -> ParseError:
        if doctype.reading[1:]:
            return self.error(f"cannot read the DTD {self.options.dtd}: {error}")
        found = super().bad_doctype(error, doctype)
        found.hint = "--repair (repair=True) reads the document without it"
        return found

    def explained(
        self, error: expat.ExpatError, before: bytes, after: bytes
    ) -> ParseError:
        before, after = map(with_own_characters, (before, after))
        found = super().explained(error, before, after)
        problem = expat.ErrorString(error.code)
        is_invalid = problem == expat.errors.XML_ERROR_INVALID_TOKEN
        if is_invalid and (cause := newer_name(before, after)):
            found.hint = cause
        elif (
            b"<" not in before + after[:1] and b"\0" in after and not self.window.offset
        ):
            reworded(found, LOOKS_BINARY)
        elif "is not UTF-8" in found.reason:
            found.hint = ENCODING_HINT
        elif self.is_before_root(before + after[:1]) and after.strip():
            found.hint = "remove the text before the first tag; is this file XML?"
        elif not found.reason.startswith("<"):  # or an element is never closed
            is_mended = self.would_repair(problem, before, after)
            found.hint = REPAIR_HINT if is_mended else broken_rule(before, after)
        return found

    def is_before_root(self, text: bytes) -> bool:
        """Whether the text up to a fault has no markup, and none came before it."""
        return not (b"<" in text or self.handler.open_names() or self.handler.has_ended)

    def would_repair(self, problem: str, before: bytes, after: bytes) -> bool:
        if self.options.repair:
            return False
        if self.handler.has_ended:
            return after.startswith((b"\0", b"\x1a"))
        if not self.handler.open_names() and after[:9].upper() == b"<!DOCTYPE":
            return True
        if self.in_cdata:
            before, after = b"", after[:1]
        if not (
            self.handler.open_names() or re.search(rb"<[^>]*\Z", before + after[:1])
        ):
            return False  # there is no mending text before the root
        entities = self.doctype.entities if self.doctype else ()
        return is_mendable(problem, before, after, entities)


def with_own_characters(data: bytes) -> bytes:
    """Bytes to quote, without stand-ins. A long run of one character is shortened."""
    shortened = re.sub(rb"(~[0-9a-f]{26})[0-9]{3,}~", rb"\g<1>99~", data)
    return without_stand_ins(shortened.decode("latin-1")).encode("latin-1")
