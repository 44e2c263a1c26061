"""Which inputs have content that is stored already.

An input is digested while it is loaded. Only one that starts like a known input is read
beforehand, to see whether it is that one.
"""

import weakref
from collections.abc import Iterable
from tempfile import TemporaryFile, gettempdir

from xxhash import xxh3_128

from ..arrow.input_rows import NumberedName
from ..destinations.history import StoredInput
from ..runtime.errors import ParseError
from ..runtime.inputs.streams import DamagedStream
from ..runtime.inputs.tracking import TrackedInput
from ..runtime.outputs.folders import writing_to

START_BYTES = 1 << 16
BLOCK_BYTES = 1 << 20


class InputDigest:
    """The digests of one input, as far as it has been read."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.number = -1  # among the inputs that are admitted
        self.size = 0
        self.digest = self.start_digest = ""  # each is set once it is known
        self.hash = xxh3_128()

    def update(self, data: memoryview) -> None:
        if not (data or self.digest):
            self.digest = self.hash.hexdigest()
            self.start_digest = self.start_digest or self.digest
            del self.hash  # there may be millions of inputs
        elif not self.digest:
            self.size += len(data)
            if not self.start_digest and self.size >= START_BYTES:
                cut = len(data) - (self.size - START_BYTES)
                self.hash.update(data[:cut])
                self.start_digest, data = self.hash.hexdigest(), data[cut:]
            self.hash.update(data)

    def stored(self, rows: dict[str, int]) -> StoredInput:
        name = self.name.encode("utf-8", "backslashreplace").decode()
        return StoredInput(name, self.size, self.digest, self.start_digest, rows)


class DigestSet:
    """Inputs, known by their content."""

    def __init__(self, inputs: Iterable[StoredInput] = ()) -> None:
        self.digests: set[str] = set()
        self.sizes: dict[str, set[int]] = {}  # by the digest of the start
        for input in inputs:
            self.add(input)

    def add(self, input: StoredInput | InputDigest) -> None:
        self.digests.add(input.digest)
        self.sizes.setdefault(input.start_digest, set()).add(input.size)

    def may_have(self, start_digest: str, size: int | None) -> bool:
        sizes = self.sizes.get(start_digest, ())
        return bool(sizes) and (not size or size in sizes)


class InputFilter:
    """Digests each input of a pass and, if it is given what is stored, skips repeats."""

    def __init__(self, stored: DigestSet | None) -> None:
        self.stored = stored
        # By place among the inputs, so that later passes need not read them again.
        self.found_stored: dict[int, InputDigest] = {}
        self.restart()

    def restart(self) -> None:
        self.earlier = DigestSet()
        self.admitted: list[InputDigest] = []
        self.skipped: list[InputDigest] = []

    def admits(self, input: TrackedInput) -> bool:
        place = len(self.admitted) + len(self.skipped)
        content = self.found_stored.get(place)
        if content and content.name == input.name:
            self.skipped.append(content)
            return False
        content = InputDigest(input.name)
        input.name = name = NumberedName(input.name)
        name.number = content.number = len(self.admitted)
        input.listen(content.update)
        if self.stored and self.is_repeat(input, content, self.stored):
            if content.digest in self.stored.digests:
                self.found_stored[place] = content
            self.skipped.append(content)
            return False
        self.admitted.append(content)
        return True

    def is_repeat(
        self, input: TrackedInput, content: InputDigest, stored: DigestSet
    ) -> bool:
        if self.admitted and self.admitted[-1].digest:
            self.earlier.add(self.admitted[-1])
        known = stored, self.earlier
        try:
            input.peek(START_BYTES)
            if not content.digest and any(
                each.may_have(content.start_digest, input.size) for each in known
            ):
                read_ahead(input)
        except ParseError as error:  # for the reader to report, or to set aside
            input.stream, content.digest = DamagedStream(error), ""
            return False
        return any(content.digest in each.digests for each in known)


def read_ahead(input: TrackedInput) -> None:
    """Read it to its end, and leave it so that it can be read from its start."""
    block = memoryview(bytearray(BLOCK_BYTES))
    if input.can_rewind():
        while input.readinto(block):
            pass
        input.rewind()
        return
    with writing_to(f"a temporary file in {gettempdir()}"):
        copy = TemporaryFile()  # noqa: SIM115
        weakref.finalize(input, copy.close)
        while count := input.readinto(block):
            copy.write(block[:count])
        copy.seek(0)
    input.stream = copy
