"""One element's children, put in order; or else the column that is to blame."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from operator import eq
from typing import NamedTuple, TypeAlias

from ..names import local_name
from ..strict.content_states import ContentState
from ..strict.validators import ElementValidator
from .declarations import DeclarationResolver
from .order_search import OrderSearch, Sibling, in_given_order, order_fault, siblings_of
from .pieces import Pieces
from .rendered_rows import NameRuns
from .write_plan import ChildTableSlot, ElementTemplate

# What one part comes to in a row. A name stands for one element, and "" for none.
ChildSignature: TypeAlias = NameRuns | str


class InvalidChildren(Exception):
    """Its arguments are a column and a reason."""


class OptionalSignatures:
    """The shapes of an element that some rows have, as a byte for each row."""

    def __init__(self, name: str, texts: Sequence[str]) -> None:
        self.name = name
        self.flags = bytearray(map(bool, texts))

    def __getitem__(self, index: int) -> str:
        return self.name if self.flags[index] else ""

    def __iter__(self) -> Iterator[str]:
        return map(["", self.name].__getitem__, self.flags)


ChildSignatures: TypeAlias = Sequence[ChildSignature] | OptionalSignatures


def name_runs_in(signature: ChildSignature) -> NameRuns:
    if isinstance(signature, str):
        return ((signature, 1, None),) if signature else ()
    return signature


def unproven_rows(
    validator: ElementValidator, parts: Sequence[ChildSignatures], size: int
) -> bytes:
    """A byte for each row: 0 if its parts are right one after another.

    All rows walk the content model together, as numbers with such a byte for each,
    since many optional children could give every row a pattern of its own.
    """
    everyone = int.from_bytes(b"\1" * size)
    reached = {validator.start: everyone}
    for signatures in parts:
        onward: dict[ContentState, int] = {}
        for signature, rows in rows_by_signature(signatures, everyone):
            for start, arrived in reached.items():
                if (both := rows & arrived) and (
                    end := state_after_usual(validator, start, signature)
                ):
                    onward[end] = onward.get(end, 0) | both
        reached = onward
    right = sum(rows for end, rows in reached.items() if end.is_complete)
    return (everyone - right).to_bytes(size)


def rows_by_signature(
    signatures: ChildSignatures, rest: int
) -> Iterator[tuple[ChildSignature, int]]:
    """Nothing, if there are positions to heed."""
    if isinstance(signatures, OptionalSignatures):
        rows = int.from_bytes(signatures.flags)
        yield from [(signatures.name, rows), ("", rest - rows)]
        return
    *others, last = distinct = set(signatures)
    if not any(at is not None for s in distinct for *_, at in name_runs_in(s)):
        for signature in others:
            rows = int.from_bytes(bytearray(map(eq, signatures, repeat(signature))))
            rest -= rows
            yield signature, rows
        yield last, rest


def state_after_usual(
    validator: ElementValidator, start: ContentState, signature: ChildSignature
) -> ContentState | None:
    state: ContentState | None = start
    for name, times, _ in name_runs_in(signature):
        state = state and validator.after(state, name, times)
    return state


class ChildOrderer:
    def __init__(
        self,
        template: ElementTemplate,
        validator: ElementValidator,
        resolver: DeclarationResolver,
        signatures: Sequence[NameRuns],
    ) -> None:
        self.template = template
        self.parts = template.children
        self.validator = validator
        self.resolver = resolver
        self.signatures = signatures  # of each part

    def order(
        self,
        counts: Sequence[int],
        has_placeholder: Callable[[ElementTemplate | ChildTableSlot], bool],
    ) -> list[Sibling] | None:
        """None if the parts are right one after another. `counts` are of their texts."""
        natural = [
            Sibling(n, 0, *name_run)
            for n, signature in enumerate(self.signatures)
            for name_run in signature
        ]
        order = None
        has_positions = any(each.position is not None for each in natural)
        if has_positions or order_fault(self.validator, natural):
            order = self.rearranged(counts, has_placeholder, natural)
        self.check_ranks(order or natural)
        self.resolver.is_fully_checked &= self.were_checked(order or natural)
        return order

    def rearranged(
        self,
        counts: Sequence[int],
        has_placeholder: Callable[[ElementTemplate | ChildTableSlot], bool],
        natural: list[Sibling],
    ) -> list[Sibling]:
        siblings = [
            each
            for n, signature in enumerate(self.signatures)
            for each in siblings_of(n, signature, counts[n])
        ]
        by_position = sorted(siblings, key=lambda each: each.position or 0)
        has_gaps = any(each.position != n for n, each in enumerate(by_position, 1))
        if not (has_gaps or order_fault(self.validator, by_position)):
            return by_position
        absent = [
            Sibling(n, None, part.names[0])
            for n, part in enumerate(self.parts)
            if part.names and not self.signatures[n]
        ]
        placeholders = [
            each for each in absent if has_placeholder(self.parts[each.part])
        ]
        if (
            order := in_given_order(self.validator, siblings, placeholders)
        ) is not None:
            return order
        fillers = [
            n
            for n, part in enumerate(self.parts)
            if isinstance(part, ElementTemplate) and not part.present
        ]
        search = OrderSearch(self.validator)
        if (order := search.order(siblings, placeholders, fillers)) is not None:
            return order
        own = local_name(self.validator.name)
        for each in search.order(siblings, absent) or ():
            if each.item is None and each not in placeholders:
                column, lack = self.lack(self.parts[each.part])
                name = local_name(each.name)
                raise InvalidChildren(column, f"{own} requires {name}, but {lack}")
        fault = order_fault(self.validator, natural)
        part, reason = fault or (None, "the positions give no valid order")
        culprit = self.template if part is None else self.parts[part]
        raise InvalidChildren(self.error_column(culprit), f"in {own}, {reason}")

    def were_checked(self, order: Sequence[Sibling]) -> bool:
        """Whether each stands under the declaration by which it was checked."""
        name_runs = tuple((each.name, each.times, None) for each in order)
        return (
            state_after_usual(self.validator, self.validator.start, name_runs)
            is not None
        )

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
                raise InvalidChildren(self.error_column(part), f"{reason}: {hint}")

    def error_column(self, part: ElementTemplate | ChildTableSlot) -> str:
        return (
            ""
            if isinstance(part, ChildTableSlot)
            else self.resolver.conditions[id(part)].error_column
        )

    def lack(self, part: ElementTemplate | ChildTableSlot) -> tuple[str, str]:
        """The column of the first value that an element cannot do without."""
        if isinstance(part, ChildTableSlot):
            return "", f"it has no row of {part.table}"
        for child in () if part.text else part.children:
            if (
                isinstance(child, ElementTemplate)
                and child.is_required
                and self.error_column(child)
            ):
                return self.lack(child)
        column = part.text.column if part.text else self.error_column(part)
        return column, "the value is null" if column else "nothing fills it"


FEW_VARYING_PARTS = 3  # these make few patterns


class RenderedChild(NamedTuple):
    """What one child of a stencil comes to, in each row."""

    pieces: Pieces
    signatures: ChildSignatures
    is_same_in_all: bool = False  # every row has the same shape
    items: Sequence[Sequence[str]] | None = None  # if a row can have several


def order_keys_of(
    template: ElementTemplate,
    validator: ElementValidator,
    parts: Sequence[RenderedChild],
    size: int,
) -> Sequence[object]:
    """Equal for rows whose children take the same order; None where it is known right."""
    varying = [part.signatures for part in parts if not part.is_same_in_all]
    if len(varying) < 2:
        return list(varying[0]) if varying else [()] * size
    order_keys = zip(*varying, strict=True)
    has_ranks = any(isinstance(c, ElementTemplate) and c.nth for c in template.children)
    if has_ranks or len(varying) <= FEW_VARYING_PARTS:
        return list(order_keys)
    doubts = unproven_rows(validator, [part.signatures for part in parts], size)
    if 1 not in doubts:
        return [None] * size
    return [p if doubt else None for p, doubt in zip(order_keys, doubts, strict=True)]
