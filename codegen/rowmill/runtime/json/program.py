"""A JSON parser: the column lane where it can, and the machine for the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from ..inputs.sources import Input
from ..options import Options
from ..program import Program
from ..rows.layout import Slot
from ..rows.mapping import Needs, Recipe
from ..rows.raw import Location, Raw
from ..rows.vectors import Vectors
from .columns import KEY_LABEL, JsonColumns, JsonDeclined, JsonPart, JsonSheet
from .machine import JsonMachine, locate_json
from .reader import JSON_EXTENSIONS
from .states import JsonSpots, JsonState


class JsonReplay:
    """A run that the lane took. To locate a fault in it, the machine reads it again."""

    def __init__(self, machine: JsonMachine, end: int) -> None:
        machine.count_lines()
        self.counts = machine.raw.counts[:]
        self.machine = again = copy(machine)
        again.text, again.is_last = machine.text[machine.at : end], True
        again.offset, again.at, again.counted = machine.offset + machine.at, 0, 0
        again.slow_until = machine.offset + end
        again.value = copy(machine.value)
        again.value.keys, again.record_value, again.parts = set(), None, []
        if machine.value is machine.top:
            again.top = again.value

    @cached_property
    def raw(self) -> Raw:
        machine, holder = self.machine, self.machine.value
        machine.raw = Raw(machine.raw.layout, locate_json)
        machine.raw.counts = self.counts
        machine.read_member()
        while machine.value is not holder or machine.next_char():
            machine.step()
        return machine.raw

    def __call__(self, slot: Slot, row: int) -> Location:
        cells = self.raw.rows[slot.frame][row]
        return locate_json(cells[-slot.field] or cells[0])


class JsonSplitter(JsonMachine):
    def __init__(self, spots: JsonSpots, options: Options) -> None:
        super().__init__(spots, options)
        self.has_lane = options.engine != "machine"
        self.consumed = 0
        self.shares: Counter[str] = Counter()
        self.runs: list[tuple[JsonColumns, JsonReplay]] = []

    def read(self, input: Input) -> Iterator[None]:
        self.record, self.capturing, self.parts = None, 0, []
        for _ in super().read(input):
            self.consumed = self.offset + self.at
            yield
        self.consumed = self.offset + self.at

    def take_run(self, keys: list[str], values: list[Any], end: int) -> bool:
        if self.capturing or not self.has_lane:
            return False
        holder, columns = self.value, JsonColumns(self.raw)
        places = range(holder.count + 1, holder.count + len(values) + 1)
        part = JsonPart(values)
        if holder.use.key is not None:
            part.known[KEY_LABEL] = [holder.use.key] * len(values)
        try:
            columns.members(holder.use.spot, part, keys or places, places)
        except (JsonDeclined, RecursionError):
            return False
        self.runs += [(columns, JsonReplay(self, end))] if columns.ordinals else []
        for frame, ordinals in columns.ordinals.items():
            self.raw.counts[frame] = ordinals[-1]
        self.shares["columns"] += end - self.at
        return True

    def hand_over(self, vectors: Vectors) -> None:
        for columns, replay in self.runs:
            for frame, ordinals in columns.ordinals.items():
                sheet = JsonSheet(
                    frame, ordinals, columns.fields[frame], vectors, replay
                )
                self.raw.sheets[frame].append(sheet)
        self.runs.clear()


class JsonProgram(Program):
    extensions = JSON_EXTENSIONS

    def __init__(
        self, states: Mapping[str, JsonState], recipes: Sequence[Recipe], needs: Needs
    ) -> None:
        super().__init__(recipes, needs)
        self.spots = JsonSpots(states)

    def splitter(self, options: Options) -> JsonSplitter:
        return JsonSplitter(self.spots, options)
