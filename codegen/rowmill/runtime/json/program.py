"""A JSON parser: the column lane where it can, and the machine for the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..full_program import Program
from ..inputs.streams import Input
from ..options import Options
from ..rows.builders import TableBuilder
from ..rows.run import FlushRules
from .columns import JsonChunk, JsonColumn, JsonDeclined, JsonRowExtractor
from .machine import JsonMachine
from .reader import JSON_EXTENSIONS
from .replay import JsonReplay
from .states import JsonState, JsonStateSets


class JsonSplitter(JsonMachine):
    """The machine, which first lets the column lane try each run."""

    def __init__(self, state_sets: JsonStateSets, options: Options) -> None:
        super().__init__(state_sets, options)
        self.has_lane = options.engine != "machine"
        self.consumed = 0
        self.shares: Counter[str] = Counter()

    def read(self, input: Input) -> Iterator[None]:
        self.raw.record, self.capturing, self.parts = None, 0, []
        for _ in super().read(input):
            self.consumed = self.offset + self.at
            yield
        self.consumed = self.offset + self.at

    def take_run(self, keys: list[str], values: list[Any], end: int) -> bool:
        if self.capturing or not self.has_lane:
            return False
        columns = JsonRowExtractor(self.raw)
        try:
            columns.run(self.value, keys, JsonColumn(values))
        except (JsonDeclined, RecursionError):
            return False
        self.keep(columns, end, "columns")
        return True

    def keep(self, columns: JsonRowExtractor, end: int, lane: str) -> None:
        """Add the rows that a lane has made of the text up to `end`."""
        raw = self.raw
        if columns.ordinals:
            replay = JsonReplay(self, end, columns.ordinals)
            for table, ordinals in columns.ordinals.items():
                fields, raw.counts[table] = columns.fields[table], ordinals[-1]
                chunk = JsonChunk(table, ordinals, fields, raw.vectors, replay)
                raw.chunks[table].append(chunk)
        self.shares[lane] += end - self.at


class JsonProgram(Program):
    extensions = JSON_EXTENSIONS

    def __init__(
        self,
        states: Mapping[str, JsonState],
        builders: Iterable[TableBuilder],
        rules: FlushRules,
    ) -> None:
        super().__init__(builders, rules)
        self.state_sets = JsonStateSets(states)

    def splitter(self, options: Options) -> JsonSplitter:
        return JsonSplitter(self.state_sets, options)
