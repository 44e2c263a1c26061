"""A JSON parser: the column lane where it can, and the machine for the rest."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any

from ..inputs.streams import Input
from ..options import Options
from ..program import Program
from ..rows.layout import Slot
from ..rows.mapping import Needs, Recipe
from ..rows.raw import Location, Raw
from ..rows.vectors import Vectors
from .columns import MEMBER_LABEL, JsonColumns, JsonDeclined, JsonPart, JsonSheet
from .machine import JsonMachine, locate_json
from .reader import JSON_EXTENSIONS
from .states import JsonSpots, JsonState


class JsonReplay:
    """A run that the lane took. To locate a fault, the machine reads its member again."""

    def __init__(
        self, machine: JsonMachine, end: int, ordinals: Mapping[int, range]
    ) -> None:
        machine.count_lines()
        self.counts = machine.raw.counts[:]
        self.machine = again = copy(machine)
        again.text, again.is_last = machine.text[machine.at : end], True
        again.offset, again.at, again.counted = machine.offset + machine.at, 0, 0
        again.slow_until = machine.offset + end
        move_to_copy(again, machine.value.count)
        self.ordinals = ordinals
        self.replayed: dict[int, Raw] = {}  # by member

    @cached_property
    def outline(self) -> tuple[list[int], dict[int, Sequence[int]]]:
        """Where each member ends; and by frame, the member that each row is in."""
        machine = self.machine
        keys, values, ends = machine.whole_members()
        columns, part = JsonColumns(machine.raw), JsonPart(values)
        part.known[MEMBER_LABEL] = range(len(values))
        with suppress(RecursionError):
            if ends[-1:] == [len(machine.text)]:
                columns.run(machine.value, keys, part)
                return ends, columns.member_labels
        # The stack is deeper now than it was, so all of the run must count as one.
        labels = {frame: bytes(len(rows)) for frame, rows in self.ordinals.items()}
        return [len(machine.text)], dict(labels)

    def replay(self, member: int) -> Raw:
        (ends, labels), machine = self.outline, copy(self.machine)
        move_to_copy(machine, machine.value.count + member)
        holder, machine.raw = machine.value, Raw(machine.raw.layout, locate_json)
        machine.raw.counts = self.counts[:]
        for frame, members in labels.items():
            machine.raw.counts[frame] += bisect_left(members, member)
        if member:
            machine.at = ends[member - 1]
            if holder.closer:
                machine.expect(",", "a comma")
        machine.read_member()
        while machine.value is not holder or machine.at < ends[member]:
            machine.step()
        return machine.raw

    def __call__(self, slot: Slot, row: int) -> Location:
        members = self.outline[1][slot.frame]
        member = members[row]
        if member not in self.replayed:
            self.replayed[member] = self.replay(member)
        rows = self.replayed[member].rows[slot.frame]
        cells = rows[row - bisect_left(members, member)]
        return locate_json(cells[-slot.field] or cells[0])


def move_to_copy(machine: JsonMachine, count: int) -> None:
    """Of its open value, as that was after so many members."""
    is_top, machine.value = machine.value is machine.top, copy(machine.value)
    machine.value.keys, machine.value.count = set(), count
    machine.record_value, machine.parts = None, []
    if is_top:
        machine.top = machine.value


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
        columns = JsonColumns(self.raw)
        try:
            columns.run(self.value, keys, JsonPart(values))
        except (JsonDeclined, RecursionError):
            return False
        if columns.ordinals:
            self.runs.append((columns, JsonReplay(self, end, columns.ordinals)))
        for frame, ordinals in columns.ordinals.items():
            self.raw.counts[frame] = ordinals[-1]
        self.shares["columns"] += end - self.at
        return True

    def hand_over(self, vectors: Vectors) -> None:
        for columns, replay in self.runs:
            for frame, ordinals in columns.ordinals.items():
                fields = columns.fields[frame]
                sheet = JsonSheet(frame, ordinals, fields, vectors, replay)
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
