"""One element's children, put in order; or else the column that is to blame."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from operator import eq
from typing import NamedTuple, TypeAlias

from ..names import local_name
from ..strict.content_states import ContentState
from ..strict.validators import ElementValidator
from .arranging import Arranger, Sibling, in_given_order, siblings_of, stumble
from .broods import Streaks
from .casting import Casting
from .pieces import Pieces
from .write_plan import ChildTableSlot, ElementTemplate

# What one part comes to in a row. A name stands for one element, and "" for none.
Shape: TypeAlias = Streaks | str


class Misfit(Exception):
    """Its arguments are a column and a reason."""


class Sometimes:
    """The shapes of an element that some rows have, as a byte for each row."""

    def __init__(self, name: str, texts: Sequence[str]) -> None:
        self.name = name
        self.marks = bytearray(map(bool, texts))

    def __getitem__(self, index: int) -> str:
        return self.name if self.marks[index] else ""

    def __iter__(self) -> Iterator[str]:
        return map(["", self.name].__getitem__, self.marks)


Shapes: TypeAlias = Sequence[Shape] | Sometimes


def streaks_in(shape: Shape) -> Streaks:
    if isinstance(shape, str):
        return ((shape, 1, None),) if shape else ()
    return shape


def doubtful_rows(
    subject: ElementValidator, parts: Sequence[Shapes], size: int
) -> bytes:
    """A byte for each row: 0 if its parts are right one after another.

    All rows walk the content model together, as numbers with such a byte for each,
    since many optional children could give every row a pattern of its own.
    """
    everyone = int.from_bytes(b"\1" * size)
    reached = {subject.start: everyone}
    for shapes in parts:
        onward: dict[ContentState, int] = {}
        for shape, rows in rows_by_shape(shapes, everyone):
            for start, arrived in reached.items():
                if (both := rows & arrived) and (end := walked(subject, start, shape)):
                    onward[end] = onward.get(end, 0) | both
        reached = onward
    right = sum(rows for end, rows in reached.items() if end.is_complete)
    return (everyone - right).to_bytes(size)


def rows_by_shape(shapes: Shapes, rest: int) -> Iterator[tuple[Shape, int]]:
    """Nothing, if there are positions to heed."""
    if isinstance(shapes, Sometimes):
        rows = int.from_bytes(shapes.marks)
        yield from [(shapes.name, rows), ("", rest - rows)]
        return
    *others, last = distinct = set(shapes)
    if not any(at is not None for s in distinct for *_, at in streaks_in(s)):
        for shape in others:
            rows = int.from_bytes(bytearray(map(eq, shapes, repeat(shape))))
            rest -= rows
            yield shape, rows
        yield last, rest


def walked(
    subject: ElementValidator, start: ContentState, shape: Shape
) -> ContentState | None:
    progress: ContentState | None = start
    for name, times, _ in streaks_in(shape):
        progress = progress and subject.after(progress, name, times)
    return progress


class Family:
    def __init__(
        self,
        stencil: ElementTemplate,
        subject: ElementValidator,
        casting: Casting,
        shapes: Sequence[Streaks],
    ) -> None:
        self.stencil = stencil
        self.parts = stencil.children
        self.subject = subject
        self.casting = casting
        self.shapes = shapes  # of each part

    def order(
        self,
        counts: Sequence[int],
        has_spare: Callable[[ElementTemplate | ChildTableSlot], bool],
    ) -> list[Sibling] | None:
        """None if the parts are right one after another. `counts` are of their texts."""
        natural = [
            Sibling(n, 0, *streak)
            for n, shape in enumerate(self.shapes)
            for streak in shape
        ]
        order = None
        has_positions = any(each.position is not None for each in natural)
        if has_positions or stumble(self.subject, natural):
            order = self.rearranged(counts, has_spare, natural)
        self.check_ranks(order or natural)
        self.casting.is_certain &= self.were_checked(order or natural)
        return order

    def rearranged(
        self,
        counts: Sequence[int],
        has_spare: Callable[[ElementTemplate | ChildTableSlot], bool],
        natural: list[Sibling],
    ) -> list[Sibling]:
        siblings = [
            each
            for n, shape in enumerate(self.shapes)
            for each in siblings_of(n, shape, counts[n])
        ]
        by_position = sorted(siblings, key=lambda each: each.position or 0)
        has_gaps = any(each.position != n for n, each in enumerate(by_position, 1))
        if not (has_gaps or stumble(self.subject, by_position)):
            return by_position
        absent = [
            Sibling(n, None, part.names[0])
            for n, part in enumerate(self.parts)
            if part.names and not self.shapes[n]
        ]
        spares = [each for each in absent if has_spare(self.parts[each.part])]
        if (order := in_given_order(self.subject, siblings, spares)) is not None:
            return order
        fillers = [
            n
            for n, part in enumerate(self.parts)
            if isinstance(part, ElementTemplate) and not part.present
        ]
        arranger = Arranger(self.subject)
        if (order := arranger.order(siblings, spares, fillers)) is not None:
            return order
        own = local_name(self.subject.name)
        for each in arranger.order(siblings, absent) or ():
            if each.item is None and each not in spares:
                column, lack = self.lack(self.parts[each.part])
                name = local_name(each.name)
                raise Misfit(column, f"{own} requires {name}, but {lack}")
        fault = stumble(self.subject, natural)
        part, reason = fault or (None, "the positions give no valid order")
        culprit = self.stencil if part is None else self.parts[part]
        raise Misfit(self.blamed(culprit), f"in {own}, {reason}")

    def were_checked(self, order: Sequence[Sibling]) -> bool:
        """Whether each stands under the declaration by which it was checked."""
        streaks = tuple((each.name, each.times, None) for each in order)
        return walked(self.subject, self.subject.start, streaks) is not None

    def check_ranks(self, order: Sequence[Sibling]) -> None:
        """`a[2]` is that only after one other."""
        counts: dict[str, int] = {}
        for each in order:
            counts[each.name] = counts.get(each.name, 0) + each.times
            part = self.parts[each.part]
            if isinstance(part, ElementTemplate) and part.nth not in (
                0,
                counts[each.name],
            ):
                step = f"{local_name(each.name)}[{part.nth}]"
                reason = f"{step} would be number {counts[each.name]}"
                hint = "those before it cannot be null"
                raise Misfit(self.blamed(part), f"{reason}: {hint}")

    def blamed(self, part: ElementTemplate | ChildTableSlot) -> str:
        return (
            ""
            if isinstance(part, ChildTableSlot)
            else self.casting.occasions[id(part)].blamed
        )

    def lack(self, part: ElementTemplate | ChildTableSlot) -> tuple[str, str]:
        """The column of the first value that an element cannot do without."""
        if isinstance(part, ChildTableSlot):
            return "", f"it has no row of {part.table}"
        for child in () if part.text else part.children:
            if (
                isinstance(child, ElementTemplate)
                and child.is_required
                and self.blamed(child)
            ):
                return self.lack(child)
        column = part.text.column if part.text else self.blamed(part)
        return column, "the value is null" if column else "nothing fills it"


FEW_UNEVEN_PARTS = 3  # these make few patterns


class Offspring(NamedTuple):
    """What one child of a stencil comes to, in each row."""

    pieces: Pieces
    shapes: Shapes
    is_even: bool = False  # every row has the same shape
    items: Sequence[Sequence[str]] | None = None  # if a row can have several


def patterns_of(
    stencil: ElementTemplate,
    subject: ElementValidator,
    parts: Sequence[Offspring],
    size: int,
) -> Sequence[object]:
    """Equal for rows whose children take the same order; None where it is known right."""
    uneven = [part.shapes for part in parts if not part.is_even]
    if len(uneven) < 2:
        return list(uneven[0]) if uneven else [()] * size
    patterns = zip(*uneven, strict=True)
    has_ranks = any(isinstance(c, ElementTemplate) and c.nth for c in stencil.children)
    if has_ranks or len(uneven) <= FEW_UNEVEN_PARTS:
        return list(patterns)
    doubts = doubtful_rows(subject, [part.shapes for part in parts], size)
    if 1 not in doubts:
        return [None] * size
    return [p if doubt else None for p, doubt in zip(patterns, doubts, strict=True)]
