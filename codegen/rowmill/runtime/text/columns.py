"""From the fields of a block of records to the raw columns of a table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, groupby, islice, repeat
from typing import Any, NamedTuple

from ..errors import Remedy
from ..inputs.decoding import with_plain_line_ends
from ..rows.vectors import Vectors
from .fields import NAMELESS, ByName, Entries, FieldFinder, places_by_name


class FieldKey(NamedTuple):
    """A name or a position, and which of its occurrences: 0 is any."""

    key: str | int = 1
    nth: int = 0


class ColumnSource(NamedTuple):
    """Which fields one column takes, and the raw field that it stores them in."""

    column: str
    field: str
    choices: tuple[FieldKey, ...] = (FieldKey(),)  # the first that is present, or all
    link: str = ""  # of a list: from its items to their record
    is_optional: bool = False  # a header need not have it
    is_by_line: bool = False  # each line of a field is an item of the list


class FieldSet(NamedTuple):
    """The columns that share one way of finding fields."""

    finder: FieldFinder
    sources: tuple[ColumnSource, ...]
    unfolds: bool = False  # the lines of a value are joined by spaces
    keeps_returns: bool = False
    has_header: bool = False
    has_trailing: bool = False  # a separator may follow the last field
    refuses_others: bool = False
    only_counts: bool = False  # those others, under UNMAPPED="warn"

    @property
    def keys(self) -> set[str | int]:
        return {choice.key for source in self.sources for choice in source.choices}


class FieldFault(NamedTuple):
    row: int
    column: str
    reason: str
    remedy: Remedy = ""


class ColumnValues(NamedTuple):
    values: list[str | None]
    owners: Sequence[int] = ()  # of a list's items


def trimmed_or_null(values: Iterable[str]) -> list[Any]:
    texts = list(map(str.strip, values))
    return texts if all(texts) else [text or None for text in texts]


def unfolded(value: str) -> str:
    first, _, rest = value.partition("\n")
    if "\n" not in rest:  # found much faster than by a split
        return f"{first.rstrip()} {rest.lstrip()}"
    return " ".join(filter(None, map(str.strip, value.split("\n"))))


class FieldReader:
    """Finds the fields of a block of records, and gives each column its values.

    Faults are gathered in `faults`, so that the other records can still be read.
    """

    def __init__(
        self, fields: FieldSet, texts: list[str], header: Sequence[str] = ()
    ) -> None:
        self.fields = fields
        self.size = len(texts)
        self.header = header if fields.has_header else ()
        self.named = fields.keys
        self.wanted = {key.casefold() for key in self.named if isinstance(key, str)}
        self.entries: Entries = fields.finder.find(texts, self.wanted)
        self.faults = [FieldFault(row, "", why) for row, why in self.entries.faults]
        self.unmapped: Counter[str | int] = Counter()  # the values of each such field
        self.spellings: dict[str, list[str | int]] = {}
        self.positions = places_by_name(self.header)
        for name in self.positions or self.entries.places:
            self.spellings.setdefault(str(name).casefold(), []).append(name)

    def keys(self, choice: FieldKey) -> list[str | int]:
        """The keys of the entries that it names. Under a header they are positions."""
        key = choice.key
        if isinstance(key, int):
            return [key]
        # Letter case counts only between names that the descriptor tells apart.
        alike = self.spellings.get(key.casefold(), [])
        names = [name for name in alike if name == key or name not in self.named]
        if not self.header:
            return names
        names = [key] if key in names else names
        found = sorted(at + 1 for name in names for at in self.positions[name])
        return [*found[choice.nth - 1 : choice.nth]] if choice.nth else [*found]

    def places(self, choice: FieldKey) -> Sequence[int]:
        groups = [self.entries.places.get(key, ()) for key in self.keys(choice)]
        places = groups[0] if len(groups) == 1 else sorted(chain(*groups))
        if choice.nth and not self.header:
            runs = groupby(places, self.entries.owners.__getitem__)
            nths = (islice(run, choice.nth - 1, choice.nth) for _, run in runs)
            places = list(chain.from_iterable(nths))
        return places

    def owners(self, places: Sequence[int]) -> Sequence[int]:
        width = self.entries.width
        if width and isinstance(places, range):
            return range(self.size)
        if width:
            return [place // width for place in places]
        owners = self.entries.owners
        return [owners[place] for place in places]

    def values(self, places: Sequence[int]) -> list[str | None]:
        """The values at these places, trimmed, and None where they are blank."""
        source = self.entries.values
        if isinstance(places, range):
            texts = trimmed_or_null(source[places.start :: places.step])
        else:
            texts = trimmed_or_null([source[place] for place in places])
        if self.fields.keeps_returns:
            texts = [text and with_plain_line_ends(text) for text in texts]
        if self.fields.unfolds and "\n" in "".join(filter(None, texts)):
            texts = [unfolded(t) if t and "\n" in t else t for t in texts]
        return texts

    def take(self, source: ColumnSource) -> ColumnValues:
        if source.link:
            return self.take_all(source)
        coalesce: Any = Vectors().coalesce  # which gives lists for lists
        singles = (self.single(source, choice) for choice in source.choices)
        return ColumnValues(reduce(coalesce, singles))

    def take_all(self, source: ColumnSource) -> ColumnValues:
        groups = list(map(self.places, source.choices))
        places = groups[0] if len(groups) == 1 else sorted({*chain(*groups)})
        if not source.is_by_line:
            return ColumnValues(self.values(places), self.owners(places))
        texts = (with_plain_line_ends(self.entries.values[place]) for place in places)
        lines = [[*filter(None, map(str.strip, text.split("\n")))] for text in texts]
        owners = map(repeat, self.owners(places), map(len, lines))
        return ColumnValues([*chain(*lines)], [*chain(*owners)])

    def single(self, source: ColumnSource, choice: FieldKey) -> list[str | None]:
        places = self.places(choice)
        owners, values = self.owners(places), self.values(places)
        if isinstance(owners, range) or owners == list(range(self.size)):
            return values
        by_owner = dict(zip(owners, values, strict=True))
        if len(by_owner) < len(owners):
            for at in range(1, len(owners)):
                if owners[at] == owners[at - 1]:
                    reason = (
                        f"a second value, {values[at] or ''!r:.80}, for the column"
                        f' {source.column}; give it LIST="true", or pick one as'
                        f" {choice.key}[1]"
                    )
                    fault = FieldFault(owners[at], source.column, reason, "widen")
                    self.faults.append(fault)
        return list(map(by_owner.get, range(self.size)))

    def filled(self, key: str | int) -> Iterator[tuple[int, str]]:
        """The record and the value of each such field that is not blank."""
        places = self.entries.places.get(key, ())
        pairs = zip(self.owners(places), self.values(places), strict=True)
        return ((owner, value) for owner, value in pairs if value)

    def check_continuations(self) -> list[tuple[int, str]]:
        """Note a fault where a wanted field seems misspelled. Returns other such lines."""
        finder, doubtful = self.fields.finder, []
        if not (self.fields.unfolds and isinstance(finder, ByName)):
            return []
        for row, name, line in finder.misspelled(self.entries):
            if name.casefold() in self.wanted:
                reason = (
                    f"{line!r:.80} would carry on the field before it; if it is the"
                    f" field {name}, write {name + finder.assign!r}, or else indent it"
                )
                self.faults.append(FieldFault(row, "", reason))
            else:
                doubtful.append((row, line))
        return doubtful

    def nameless(self, others: Sequence["FieldReader"]) -> Iterator[tuple[int, str]]:
        """The fields with no ASSIGN, but for those that other columns pick from."""
        picked: dict[int, list[str]] = {}
        for other in others if NAMELESS in self.entries.places else ():
            for source in other.fields.sources:
                for value, row in zip(*other.take_all(source), strict=True):
                    if value:
                        picked.setdefault(row, []).append(value)
        for row, text in self.filled(NAMELESS):
            if not any(value in text or text in value for value in picked.get(row, ())):
                yield row, text

    def short_records(self) -> Iterator[int]:
        """Those that end before a field of the header that is not optional."""
        optional = (source for source in self.fields.sources if source.is_optional)
        spared = {key for s in optional for c in s.choices for key in self.keys(c)}
        named = (at for at, name in enumerate(self.header, 1) if name)
        last = max((at for at in named if at not in spared), default=0)
        places = self.entries.places.get(last, ())
        if last and len(places) < self.size:
            yield from sorted(set(range(self.size)).difference(self.owners(places)))

    def check_others(self) -> None:
        """Note faults for fields beyond the header, and for refused unmapped ones."""
        places, width = self.entries.places, len(self.header)
        if width and width + 1 in places:
            self.check_surplus(width)
        if not self.fields.refuses_others:
            return
        choices = (
            choice for source in self.fields.sources for choice in source.choices
        )
        taken = {NAMELESS, *chain.from_iterable(map(self.keys, choices))}
        for key in (key for key in places if key not in taken):
            is_headed = isinstance(key, int) and key <= width
            name = self.header[int(key) - 1] or key if is_headed else key
            if self.fields.only_counts:
                self.unmapped.update(name for _ in self.filled(key))
                continue
            reason = f'no column takes the field {name!r:.80}, and UNMAPPED is "error"'
            for row, _ in self.filled(key):
                self.faults.append(FieldFault(row, "", reason, "widen"))

    def check_surplus(self, width: int) -> None:
        places = self.entries.places
        beyond = {row for row, _ in self.filled(width + 1)}
        beyond.update(self.owners(places.get(width + 2, ())))
        reason = (
            f"this record has more fields than the {width} of the header; a value"
            " that holds the separator needs quotes"
        )
        trailing = (
            '; if every row ends in a separator, give the COLUMNLIST TRAILING="true"'
        )
        for row in self.owners(places[width + 1]):
            if row in beyond:
                self.faults.append(FieldFault(row, "", reason))
            elif not self.fields.has_trailing:
                self.faults.append(FieldFault(row, "", reason + trailing, "widen"))

    def header_fault(self) -> str:
        """Says which required field the header lacks; empty if it lacks none."""
        for source in self.fields.sources:
            if not (source.is_optional or any(map(self.keys, source.choices))):
                wanted = " or ".join(repr(choice.key) for choice in source.choices)
                return (
                    f"the header has no field {wanted}, only"
                    f" {', '.join(map(repr, self.header)):.400}; if it may be missing,"
                    f' give the column {source.column} OPTIONAL="true" or a DEFAULT'
                )
        return ""
