"""Checks the order of an element's children against its content model.

A *part* is one child of an element's template. Its *signature* in a row is the names of
the elements that it gives there. Rows with equal signatures share one check.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import repeat
from operator import eq
from typing import NamedTuple, TypeAlias

from ..names import local_name
from ..strict.content_states import ContentState
from ..strict.validators import ElementValidator
from .element_batch import ElementBatch
from .order_search import Sibling, in_given_order, order_fault, siblings_of, valid_order
from .pieces import Pieces
from .rendered_rows import NameRuns
from .write_plan import ChildTableSlot, ElementTemplate, TemplatePart

# The names of the elements that one child of a template gives in one row. A plain name
# stands for one element, and "" for none.
ChildSignature: TypeAlias = NameRuns | str


class OptionalSignatures:
    """The signatures of an element that only some rows have, in a byte for each row."""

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
    """A byte for each row, which is 0 if its parts are valid in their own order.

    Many optional children could give every row different signatures. So all rows walk
    the content model together: a set of rows is one integer, with a byte for each row.
    """
    everyone = int.from_bytes(b"\1" * size)
    reached = {validator.start: everyone}
    for signatures in parts:
        onward: dict[ContentState, int] = {}
        for signature, rows in rows_by_signature(signatures, everyone):
            for start, arrived in reached.items():
                both = rows & arrived
                if both and (end := state_after_usual(validator, start, signature)):
                    onward[end] = onward.get(end, 0) | both
        reached = onward
    right = sum(rows for end, rows in reached.items() if end.is_complete)
    return (everyone - right).to_bytes(size)


def rows_by_signature(
    signatures: ChildSignatures, rest: int
) -> Iterator[tuple[ChildSignature, int]]:
    """Each signature with its set of rows. It yields nothing if there are positions."""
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
    """The state after these elements, or None unless each has its usual declaration."""
    state: ContentState | None = start
    for name, times, _ in name_runs_in(signature):
        state = state and validator.after(state, name, times)
    return state


class ChildOrderer:
    """Finds a valid order for the children that an element has in the row at `index`.

    `signatures` has the names that each part (each child of the template) gives there.
    """

    def __init__(
        self, element: ElementBatch, index: int, signatures: Sequence[NameRuns]
    ) -> None:
        self.element, self.validator = element, element.validator
        self.parts, self.signatures = element.template.children, signatures
        self.fault = partial(element.cells.fault, index)

    def order(
        self, counts: Sequence[int], has_placeholder: Callable[[TemplatePart], bool]
    ) -> list[Sibling] | None:
        """None if the parts are valid in their own order.

        `counts` says how many separate texts each part has.
        """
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
        # A child that falls under an unusual declaration was checked by the wrong one.
        name_runs = tuple((each.name, each.times, None) for each in order or natural)
        if not state_after_usual(self.validator, self.validator.start, name_runs):
            self.element.resolver.is_fully_checked = False
        return order

    def rearranged(
        self,
        counts: Sequence[int],
        has_placeholder: Callable[[TemplatePart], bool],
        natural: list[Sibling],
    ) -> list[Sibling]:
        """Another order, with placeholders if need be; else an error that names a column."""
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
        placeholders = [s for s in absent if has_placeholder(self.parts[s.part])]
        order = in_given_order(self.validator, siblings, placeholders)
        if order is not None:
            return order
        fillers = [
            n
            for n, part in enumerate(self.parts)
            if isinstance(part, ElementTemplate) and not part.present
        ]
        order = valid_order(self.validator, siblings, placeholders, fillers)
        if order is not None:
            return order
        own = self.element.name
        for each in valid_order(self.validator, siblings, absent) or ():
            if each.item is None and each not in placeholders:
                column, lack = self.missing_value(self.parts[each.part])
                name = local_name(each.name)
                raise self.fault(column, f"{own} requires {name}, but {lack}")
        fault = order_fault(self.validator, natural)
        part, reason = fault or (None, "the positions give no valid order")
        culprit = self.element.template if part is None else self.parts[part]
        raise self.fault(self.error_column(culprit), f"in {own}, {reason}")

    def check_ranks(self, order: Sequence[Sibling]) -> None:
        """An element that is mapped as `a[2]` must be the second `a` that is written."""
        counts: dict[str, int] = {}
        for each in order:
            counts[each.name] = counts.get(each.name, 0) + each.times
            part = self.parts[each.part]
            nth = part.nth if isinstance(part, ElementTemplate) else 0
            if nth not in (0, counts[each.name]):
                step = f"{local_name(each.name)}[{nth}]"
                reason = f"{step} would be number {counts[each.name]}"
                hint = "those before it cannot be null"
                raise self.fault(self.error_column(part), f"{reason}: {hint}")

    def error_column(self, part: TemplatePart) -> str:
        if isinstance(part, ChildTableSlot):
            return ""
        return self.element.resolver.conditions[id(part)].error_column

    def missing_value(self, part: TemplatePart) -> tuple[str, str]:
        """Why a part is absent: the first required column that is null, and a reason."""
        if isinstance(part, ChildTableSlot):
            return "", f"it has no row of {part.table}"
        for child in () if part.text else part.children:
            is_required = isinstance(child, ElementTemplate) and child.is_required
            if is_required and self.error_column(child):
                return self.missing_value(child)
        column = part.text.column if part.text else self.error_column(part)
        return column, "the value is null" if column else "nothing fills it"


FEW_VARYING_PARTS = 3  # so few parts give few distinct keys


class RenderedChild(NamedTuple):
    """What one part gives in each row of a batch: its text and its signature."""

    pieces: Pieces
    signatures: ChildSignatures
    is_same_in_all: bool = False  # every row has the same signature
    # If a row can have several elements, their separate texts.
    items: Sequence[Sequence[str]] | None = None


def order_keys_of(
    element: ElementBatch, parts: Sequence[RenderedChild]
) -> Sequence[object]:
    """A key for each row, so that an order is worked out once for all equal keys.

    The key is None where the children are already known to be in a valid order.
    """
    template, validator, size = element.template, element.validator, element.cells.size
    varying = [part.signatures for part in parts if not part.is_same_in_all]
    if len(varying) < 2:
        return list(varying[0]) if varying else [()] * size
    order_keys = zip(*varying, strict=True)
    has_ranks = any(getattr(child, "nth", 0) for child in template.children)
    if has_ranks or len(varying) <= FEW_VARYING_PARTS:
        return list(order_keys)
    doubts = unproven_rows(validator, [part.signatures for part in parts], size)
    if 1 not in doubts:
        return [None] * size
    return [p if doubt else None for p, doubt in zip(order_keys, doubts, strict=True)]
