"""Reads sample JSON into shapes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ...drafting.samples import read_samples
from ...runtime.errors import ParseError
from ...runtime.inputs.streams import Input
from ...runtime.json.reader import JsonReader
from ...runtime.json.values import JsonValue
from ...runtime.options import Options
from .shapes import JsonShape

MOST_PLACES = 200  # in records that are arrays, if each is to be a column


@dataclass(frozen=True)
class JsonSample:
    records: JsonShape
    places: JsonShape  # its members are the items of the records that are arrays
    complete: bool
    has_lines: bool = False  # some input is JSON Lines

    @property
    def is_one_document(self) -> bool:
        """JSON Lines hold records, even where there is just one."""
        return self.records.count == 1 and not self.has_lines


class _JsonSampler(JsonReader):
    """A value's `use` is its shape; None, where nothing more is noted."""

    def __init__(self, options: Options) -> None:
        super().__init__(options, str.encode)
        self.skips_errors = options.rejects is not None
        self.top.use = JsonShape(-1, options.repair)
        self.records = self.top.use.item()
        self.places = JsonShape(0, options.repair)
        self.has_met_lines = False
        self.has_large_array = False  # a record that was too large to note by place

    def sizes_read(self, input: Input) -> Iterator[int]:
        """For `read_samples`. It can stop before an input, and at each pause in it."""
        return (self.offset + self.at for _ in chain([None], self.read(input)))

    def look_at_start(self) -> None:
        super().look_at_start()
        self.has_met_lines |= self.has_lines

    def fault(self, error: ParseError) -> None:
        if not self.skips_errors:
            raise error

    def sets_line_aside(self, error: ParseError) -> bool:
        return self.skips_errors

    def faulty_record(self, error: ParseError) -> JsonValue | None:
        """It does not know the records, so it takes the outermost item of an array."""
        found, value = None, self.value
        while self.skips_errors and value.above:
            if value.closer and value.above.closer == "]":
                found = value
            value = value.above
        return found

    def non_number(self, spelling: str) -> bytes:
        return spelling.encode()

    def take_run(self, keys: list[str], values: list[Any], end: int) -> bool:
        shape = self.value.use
        if shape is None or shape.is_opaque:
            return True
        if keys:
            shape.add_members(zip(keys, values, strict=True))
            return True
        shape.item().add(values)
        if shape is self.top.use:
            arrays = (enumerate(each, 1) for each in values if type(each) is list)
            self.places.kinds[dict] = self.records.count
            self.places.add_members(chain.from_iterable(arrays))
        return True

    def enter(self, value: JsonValue, kind: type) -> None:
        above = value.above and value.above.use
        if above and not above.is_opaque:
            is_item = isinstance(value.key, int)
            value.use = above.item() if is_item else above.member(value.key)
            if value.closer:
                value.use.kinds[kind] += 1
            self.has_large_array |= kind is list and value.use is self.records

    def take_scalar(self, scalar: Any) -> None:
        if self.value.use:
            self.value.use.add([scalar])

    def leave(self, value: JsonValue) -> None:
        if value.closer and not value.count:
            value.use.empties.add(dict if value.closer == "}" else list)


def sample_json(
    inputs: Iterable[Input], options: Options, limit: int | None
) -> JsonSample:
    sampler = _JsonSampler(options)
    complete = read_samples(sampler.sizes_read, inputs, options, limit)
    is_lost = sampler.has_large_array or len(sampler.places.members) > MOST_PLACES
    places = JsonShape() if is_lost else sampler.places
    return JsonSample(sampler.records, places, complete, sampler.has_met_lines)
