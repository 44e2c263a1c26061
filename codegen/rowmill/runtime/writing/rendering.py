"""Stencils filled with many rows at a time, a column after another."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain, repeat
from typing import Any

from ..errors import WriteError
from ..names import local_name
from ..strict.rules import AnyName, Declared
from ..strict.validators import ElementValidator
from ..xml.canonical import declarations, start_tag
from .arranging import Sibling
from .broods import Overflow, cut_at, streaks_of, texts_key
from .casting import Casting, filled_rows, is_nillable, term_in
from .cells import HOLDERS, Cells, has_null, is_uniform
from .families import Family, Misfit, Offspring, Sometimes, patterns_of, streaks_in
from .leaves import Leaves
from .pieces import Pieces, joined_rows, spread
from .write_plan import ChildTableSlot, ElementTemplate, WritePlan, inner_margin

ORDERS_KEPT = 1 << 12
NIL_TAG_END = ' xsi:nil="true"/>'


class Renderer:
    def __init__(
        self,
        blueprint: WritePlan,
        constants: Mapping[str, Mapping[str, Any]],
        overflow: Overflow,
        encoding: str,
        indent: bool,
    ) -> None:
        self.blueprint = blueprint
        self.constants = constants
        self.overflow = overflow
        self.margin = "\n" if indent else ""
        self.casting = Casting(blueprint, constants, encoding)
        self.leaves = Leaves(self.casting)
        self.orders: dict[object, list[Sibling] | None] = {}
        self.spares: dict[tuple[int, ElementValidator, str], str | None] = {}

    def restart(self) -> None:
        self.overflow.clear()
        self.leaves = Leaves(self.casting)

    def document(self, cells: Cells) -> str:
        """The root element, from the row that holds all others."""
        root, outside = self.blueprint.root, self.casting.document
        if isinstance(root, ChildTableSlot):
            streaks = cells[id(root)][0] or ()
            if (count := sum(streak[1] for streak in streaks)) != 1:
                reason = f"a document has one root element, and the rows make {count:,}"
                raise WriteError(reason, root.table)
            text: str = cells[texts_key(id(root))][0][0]
        else:
            _, pieces = self.elements(root, root.names, cells, outside, self.margin)
            [text] = joined_rows(pieces, 1)
        self.leaves.reader.check_references()
        return text

    def rows(
        self, nest: ChildTableSlot, cells: Cells, margin: str
    ) -> tuple[Sequence[str], Pieces]:
        """The name and the text of each row's element."""
        size, stencil = cells.size, self.blueprint.layers[nest.table].stencil
        for column, value in self.constants[nest.table].items():
            cells[column] = [value] * size
        holders = cells[HOLDERS]
        if is_uniform(holders):
            return self.elements(stencil, nest.names, cells, holders[0], margin)
        found, texts = [""] * size, [""] * size
        for holder in dict.fromkeys(holders):
            rows = [index for index, each in enumerate(holders) if each is holder]
            some = cells.at(rows)
            names, pieces = self.elements(stencil, nest.names, some, holder, margin)
            own = joined_rows(pieces, len(rows))
            for index, name, text in zip(rows, names, own, strict=True):
                found[index], texts[index] = name, text
        return found, [texts]

    def elements(
        self,
        stencil: ElementTemplate,
        names: Sequence[str],
        cells: Cells,
        holder: ElementValidator,
        margin: str,
    ) -> tuple[list[str], Pieces]:
        """An element for every row. Rows of one name and type are written together."""
        size = cells.size
        if not (stencil.name_column or stencil.type_column or stencil.markup):
            type_name = "".join(stencil.type_names)
            pieces = self.element(stencil, names[0], type_name, cells, holder, margin)
            return [names[0]] * size, pieces
        found, texts = [""] * size, [""] * size
        alike: dict[tuple[Any, Any], list[int]] = {}
        choices = cells[stencil.name_column], cells[stencil.type_column]
        markups = cells[stencil.markup]
        for index, choice in enumerate(zip(*choices, strict=True)):
            if markups[index] is None:
                alike.setdefault(choice, []).append(index)
            else:
                name, text = self.leaves.markup(stencil, names, cells, index, holder)
                found[index], texts[index] = name, margin + text
        for (local_part, type_local), indices in alike.items():
            some, column = cells.at(indices), stencil.name_column or stencil.markup
            try:
                name = self.casting.chosen(local_part, names)
                column = stencil.type_column
                type_name = self.casting.type_of(stencil, type_local)
            except ValueError as error:
                raise some.fault(0, column, str(error)) from None
            pieces = self.element(stencil, name, type_name, some, holder, margin)
            own = joined_rows(pieces, len(indices))
            for index, text in zip(indices, own, strict=True):
                found[index], texts[index] = name, text
        return found, [texts]

    def element(
        self,
        stencil: ElementTemplate,
        name: str,
        type_name: str,
        cells: Cells,
        holder: ElementValidator,
        margin: str,
    ) -> Pieces:
        casting = self.casting
        term = term_in(holder, name)
        subject = casting.subject(term, name, type_name)
        if subject.fault:
            column = stencil.type_column or stencil.name_column
            raise cells.fault(0, column, f"{local_name(name)}: {subject.fault}")
        raw = casting.raw(name)
        start: Pieces = [f"{margin}<{raw}"]
        if holder is casting.document:
            start = [start_tag(raw, declarations(casting.scope))[:-1]]
        if type_name:
            start.append(f' xsi:type="{casting.raw(type_name)}"')
        start += self.leaves.attributes(stencil, cells, subject, term, type_name)
        inner = inner_margin(stencil, margin)
        text, nulls = self.leaves.text(stencil, cells, subject, term)
        children, hollow = self.children(stencil, cells, subject, term, inner)
        end = f"{margin}</{raw}>" if inner and stencil.children else f"</{raw}>"
        nils = nulls if stencil.text or subject.text else hollow
        if not (text or children or nils):
            return [*start, "/>"]
        if not nils and any(piece and all(piece) for piece in (*text, *children)):
            return [*start, ">", *text, *children, end]
        contents = joined_rows([*text, *children], cells.size)
        ends = [f">{content}{end}" if content else "/>" for content in contents]
        for index in nils:
            ends[index] = ends[index] if contents[index] else NIL_TAG_END
        return [*start, ends]

    def children(
        self,
        stencil: ElementTemplate,
        cells: Cells,
        subject: ElementValidator,
        term: Declared | AnyName,
        margin: str,
    ) -> tuple[Pieces, list[int]]:
        """In an order that is valid; and the rows that have none, and are to be nil."""
        size = cells.size
        needs_children = cells.is_spare or not subject.start.is_complete
        if not (stencil.children or needs_children):
            return [], []
        may_be_nil = needs_children and is_nillable(term)
        parts = [
            self.offspring(child, cells, subject, margin, may_be_nil)
            for child in stencil.children
        ]
        patterns = patterns_of(stencil, subject, parts, size)
        reordered, hollow = set(), set()
        index = 0
        distinct = patterns[:1] if is_uniform(patterns) else dict.fromkeys(patterns)
        for pattern in distinct:
            if pattern is None:
                continue
            index = patterns.index(pattern, index)
            if may_be_nil and not any(part.shapes[index] for part in parts):
                hollow.add(pattern)
            elif self.order(stencil, parts, cells, index, subject, margin) is not None:
                reordered.add(pattern)
        nils = [n for n, p in enumerate(patterns) if p in hollow] if hollow else []
        if not reordered:
            return [piece for part in parts for piece in part.pieces], nils
        columns = [joined_rows(part.pieces, size) for part in parts]
        texts = joined_rows(list(columns), size)
        for index, pattern in enumerate(patterns):
            if pattern in reordered:
                own = [
                    p.items[index] if p.items else [c[index]]
                    for p, c in zip(parts, columns, strict=True)
                ]
                order = self.order(stencil, parts, cells, index, subject, margin)
                texts[index] = "".join(
                    (
                        self.spare(stencil.children[each.part], subject, margin) or ""
                        if each.item is None
                        else own[each.part][each.item]
                    )
                    for each in order or ()
                )
        return [texts], nils

    def offspring(
        self,
        child: ElementTemplate | ChildTableSlot,
        cells: Cells,
        holder: ElementValidator,
        margin: str,
        may_be_nil: bool,
    ) -> Offspring:
        """`may_be_nil`: the holder is nil, rather than full of spares, if it has no data."""
        size = cells.size
        if isinstance(child, ChildTableSlot):
            shapes, items = cells[id(child)], cells[texts_key(id(child))]
            if has_null(shapes):
                shapes = [shape or () for shape in shapes]
                items = [texts or () for texts in items]
            return Offspring([list(map("".join, items))], shapes, items=items)
        if child.lists or child.maps:
            return self.repeated(child, cells, holder, margin)
        occasion = self.casting.occasions[id(child)]
        is_everywhere = occasion.stands or child.is_pinned
        is_everywhere = is_everywhere or not all(map(cells.lacks_some, occasion.data))
        is_needed = child.is_needed and not (is_everywhere or may_be_nil)
        spare = self.spare(child, holder, margin) or "" if is_needed else ""
        absent = child.names[0] if spare else ""
        if not (is_everywhere or cells.is_spare) and (
            texts := self.leaves.bare(child, cells, holder, margin)
        ):
            if spare:
                return Offspring([[t or spare for t in texts]], [absent] * size, True)
            return Offspring([texts], Sometimes(child.names[0], texts))
        rows = None if is_everywhere else filled_rows(cells, occasion.data)
        if rows == []:
            return Offspring([spare], [absent] * size, is_even=True)
        some = cells if rows is None else cells.at(rows)
        names, pieces = self.elements(child, child.names, some, holder, margin)
        if rows is None:
            return Offspring(pieces, names, is_uniform(names))
        texts = spread(joined_rows(pieces, len(rows)), rows, size, spare)
        if spare:
            return Offspring([texts], [absent] * size, is_even=True)
        if is_uniform(names):
            return Offspring([texts], Sometimes(names[0], texts))
        return Offspring([texts], spread(names, rows, size))

    def repeated(
        self,
        child: ElementTemplate,
        cells: Cells,
        holder: ElementValidator,
        margin: str,
    ) -> Offspring:
        """An element for each item of its lists."""
        first, *others = (*child.lists, *child.maps)
        counts = [len(items or ()) for items in cells[first]]
        for column in others:
            for index, values in enumerate(cells[column]):
                if len(values or ()) != counts[index]:
                    reason = f"its items pair with those of {first}, so must be as many"
                    raise cells.fault(index, column, reason)
        if not any(counts):
            return Offspring([], [()] * len(counts), is_even=True)
        owners = chain.from_iterable(map(repeat, range(len(counts)), counts))
        each = cells.at(list(owners))
        for column in (first, *others):
            each[column] = list(chain.from_iterable(filter(None, cells[column])))
        for column in child.maps:
            each[f"{column} key"], each[column] = zip(*each[column], strict=True)
        names, pieces = self.elements(child, child.names, each, holder, margin)
        items = cut_at(joined_rows(pieces, len(names)), [0, *accumulate(counts)])
        texts = list(map("".join, items))
        return Offspring([texts], streaks_of(names, counts), items=items)

    def spare(
        self,
        child: ElementTemplate | ChildTableSlot,
        holder: ElementValidator,
        margin: str,
    ) -> str | None:
        """Its element with no data in it, if that is valid and reads back as nulls."""
        if isinstance(child, ChildTableSlot) or child.lists or child.maps:
            return None
        if len(child.names) != 1:
            return None
        key = id(child), holder, margin
        if key not in self.spares:
            constants = self.casting.occasions[id(child)].constants
            cells = Cells([0], "", {name: [value] for name, value in constants.items()})
            cells.is_spare, self.spares[key] = True, None
            with suppress(WriteError):
                pieces = self.elements(child, child.names, cells, holder, margin)[1]
                self.spares[key] = joined_rows(pieces, 1)[0]
        return self.spares[key]

    def order(
        self,
        stencil: ElementTemplate,
        parts: Sequence[Offspring],
        cells: Cells,
        index: int,
        subject: ElementValidator,
        margin: str,
    ) -> list[Sibling] | None:
        """Of one row's children; None if they are right as they come."""
        shapes = tuple(streaks_in(part.shapes[index]) for part in parts)
        counts = tuple(
            len(part.items[index] if part.items else shape)
            for part, shape in zip(parts, shapes, strict=True)
        )
        key = id(stencil), subject, shapes, counts
        if key in self.orders:
            return self.orders[key]
        family = Family(stencil, subject, self.casting, shapes)
        try:
            order = family.order(
                counts, lambda child: self.spare(child, subject, margin) is not None
            )
        except Misfit as misfit:
            raise cells.fault(index, *misfit.args) from None
        if len(self.orders) >= ORDERS_KEPT or sum(map(len, shapes)) > ORDERS_KEPT:
            self.orders.clear()
        self.orders[key] = order
        return order
