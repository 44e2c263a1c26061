"""The scanner lane for JSON: from a kernel's tape to raw rows in Arrow arrays.

It follows the rules of the runtime's column lane, and leaves to that lane what it cannot
do on a tape: JSON text, keys and positions as values, `*` in an object, and `[n]`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..runtime.json.columns import JsonColumn, JsonDeclined, JsonRowExtractor
from ..runtime.json.program import JsonSplitter
from ..runtime.json.states import JsonStateSet, JsonStateSets
from ..runtime.options import Options
from ..runtime.rows.chunks import Slot
from ..scanner.choice import KernelChoice
from .json_tape import JsonTape, TapeColumn
from .vectors import numbers

WORTH_SCANNING = 1 << 20  # characters of input
RUNS_A_TAPE = 26  # a tape is as long as so many runs of the column lane


class TapeExtractor(JsonRowExtractor):
    """Makes the rows of one tape, or raises JsonDeclined."""

    def items(self, state_set: JsonStateSet, part: TapeColumn) -> None:
        """Make the rows for the items of the arrays at a state set."""
        if int in map(type, state_set.listed):
            raise JsonDeclined
        if part:
            self.take(state_set.branch(1), part)

    def visit_items(self, state_set: JsonStateSet, lists: Any) -> None:
        self.items(state_set, lists.at_key(None))

    def visit_any_keys(self, state_set: JsonStateSet, part: JsonColumn) -> None:
        raise JsonDeclined

    def flattened(self, part: Any, types: set[type], is_labelled: bool) -> Any:
        if len(types) > 1:
            raise JsonDeclined
        return part.at_key(None)

    def store_extras(self, state_set: JsonStateSet, part: JsonColumn) -> None:
        if state_set.markup or state_set.name or state_set.position:
            raise JsonDeclined

    def store(
        self, slots: Iterable[Slot], part: JsonColumn, values: Sequence[Any]
    ) -> None:
        vectors = self.raw.vectors
        for raw_table, field in slots:
            rows = part.look_up(raw_table)
            if rows is None or field in self.fields[raw_table]:
                raise JsonDeclined
            texts: Any = vectors.texts(values)  # type: ignore[arg-type]
            if rows is not (ordinals := self.ordinals[raw_table]):
                places = numbers(rows) - ordinals.start
                if not np.diff(places).all():  # a row has a second value
                    raise JsonDeclined
                texts = vectors.take(texts, vectors.inverse(places, len(ordinals)))
            self.fields[raw_table][field] = texts


class ScanningJsonSplitter(JsonSplitter):
    """Offers each run of objects to the kernel first, once that is worth its start-up."""

    def __init__(self, state_sets: JsonStateSets, options: Options) -> None:
        super().__init__(state_sets, options)
        self.kernels = KernelChoice(options, WORTH_SCANNING)
        self.next_offer = 0  # an offset

    def try_run(self) -> bool:
        return (self.is_at_objects() and self.scan_objects()) or super().try_run()

    def is_at_objects(self) -> bool:
        """Whether the kernel should be asked for what comes next."""
        is_in_array = self.value.closer == "]" and not self.has_lines
        return (
            self.offset + self.at >= self.next_offer
            and (is_in_array or self.value is self.top)
            and not self.capturing
            and len(self.text) - self.at >= self.run_size
            and self.text[self.at] == "{"
            and self.kernels.load_if_worth(self.offset + len(self.text))
        )

    def scan_objects(self) -> bool:
        size = min(RUNS_A_TAPE * self.run_size, self.limits.value)
        self.fill(size)
        value, start = self.value, self.offset + self.at
        tape = JsonTape(self.text[self.at : self.at + size], value is not self.top)
        if tape.end < self.run_size:  # too little to pay for the call
            self.next_offer = start + self.run_size
        if not tape.end:
            return False
        columns, objects = TapeExtractor(self.raw), tape.objects()
        try:
            columns.items(value.use.state_set, objects)
        except (JsonDeclined, RecursionError):
            self.next_offer = start + 2 * size
            return False
        end = self.at + tape.end
        self.keep(columns, end, "scanner")
        self.count_lines()
        self.pass_members(len(objects), end)
        self.count_lines(tape.line_ends)
        return True
