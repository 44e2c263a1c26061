"""Finds where a bad value stands, in rows that the column lane made."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property

from ..rows.chunks import ChunkedRows, Slot
from ..rows.raw import Location, RawRows
from .columns import MEMBER_LABEL, JsonColumn, JsonDeclined, JsonRowExtractor
from .machine import JsonMachine, locate_json


class JsonReplay:
    """A run that the lane took. To locate a fault, the machine reads its member again."""

    def __init__(
        self, machine: JsonMachine, end: int, ordinals: Mapping[str, range]
    ) -> None:
        machine.count_lines()
        self.counts = machine.raw.counts.copy()
        self.record = machine.raw.record
        self.machine = again = copy(machine)
        again.text, again.is_last = machine.text[machine.at : end], True
        again.offset, again.at, again.counted = machine.offset + machine.at, 0, 0
        again.slow_until = machine.offset + end
        again.run_size = len(again.text)
        move_to_copy(again, machine.value.count)
        self.ordinals = ordinals
        self.replayed: dict[int, ChunkedRows] = {}  # by member

    @cached_property
    def member_bounds(self) -> tuple[list[int], dict[str, Sequence[int]]]:
        """Where each member ends; and by raw table, the member that each row is in."""
        machine = self.machine
        keys, values, ends = machine.whole_members()
        columns, part = JsonRowExtractor(machine.raw), JsonColumn(values)
        part.known[MEMBER_LABEL] = range(len(values))
        with suppress(JsonDeclined, RecursionError):
            if ends[-1:] == [len(machine.text)]:
                columns.run(machine.value, keys, part)
                return ends, columns.member_labels
        # The stack is deeper now, or another lane took the run. All of it counts as one.
        return [len(machine.text)], {t: bytes(len(o)) for t, o in self.ordinals.items()}

    def replay(self, member: int) -> ChunkedRows:
        (ends, labels), machine = self.member_bounds, copy(self.machine)
        move_to_copy(machine, machine.value.count + member)
        parent, machine.raw = machine.value, ChunkedRows(locate_json)
        machine.raw.counts = self.counts.copy()
        machine.raw.on_fault = self.machine.raw.on_fault
        machine.raw.record = self.record
        for raw_table, members in labels.items():
            machine.raw.counts[raw_table] += bisect_left(members, member)
        if member:
            machine.at = ends[member - 1]
            if parent.closer:
                machine.expect(",", "a comma")
        machine.read_member()
        while machine.value is not parent or machine.at < ends[member]:
            machine.step()
        return machine.raw

    def __call__(self, slot: Slot, row: int) -> Location:
        members = self.member_bounds[1][slot.table]
        member = members[row]
        if member not in self.replayed:
            self.replayed[member] = self.replay(member)
        row -= bisect_left(members, member)
        return RawRows.locate(self.replayed[member], slot.table, row, slot.field)


def move_to_copy(machine: JsonMachine, count: int) -> None:
    """Give the machine a copy of its open value, as it was after `count` members."""
    is_top, machine.value = machine.value is machine.top, copy(machine.value)
    machine.value.keys, machine.value.count = set(), count
    machine.record_value, machine.parts, machine.mends = None, [], Counter()
    if is_top:
        machine.top = machine.value
