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
from .cells import PARENT_VALIDATORS, Cells, has_null, is_uniform
from .child_order import (
    ChildOrderer,
    InvalidChildren,
    OptionalSignatures,
    RenderedChild,
    name_runs_in,
    order_keys_of,
)
from .declarations import DeclarationResolver, filled_rows, is_nillable, term_in
from .order_search import Sibling
from .pieces import Pieces, joined_rows, spread
from .rendered_rows import TextSpill, cut_at, name_runs_of, texts_key
from .value_rendering import ValueRenderer
from .write_plan import ChildTableSlot, ElementTemplate, WritePlan, inner_margin

ORDERS_KEPT = 1 << 12
NIL_TAG_END = ' xsi:nil="true"/>'


class Renderer:
    def __init__(
        self,
        write_plan: WritePlan,
        constants: Mapping[str, Mapping[str, Any]],
        spill: TextSpill,
        encoding: str,
        indent: bool,
    ) -> None:
        self.write_plan = write_plan
        self.constants = constants
        self.spill = spill
        self.margin = "\n" if indent else ""
        self.resolver = DeclarationResolver(write_plan, constants, encoding)
        self.values = ValueRenderer(self.resolver)
        self.orders: dict[object, list[Sibling] | None] = {}
        self.placeholders: dict[tuple[int, ElementValidator, str], str | None] = {}

    def restart(self) -> None:
        self.spill.clear()
        self.values = ValueRenderer(self.resolver)

    def document(self, cells: Cells) -> str:
        """The root element, from the row that holds all others."""
        root, outside = self.write_plan.root, self.resolver.document
        if isinstance(root, ChildTableSlot):
            name_runs = cells[id(root)][0] or ()
            if (count := sum(name_run[1] for name_run in name_runs)) != 1:
                reason = f"a document has one root element, and the rows make {count:,}"
                raise WriteError(reason, root.table)
            text: str = cells[texts_key(id(root))][0][0]
        else:
            _, pieces = self.elements(root, root.names, cells, outside, self.margin)
            [text] = joined_rows(pieces, 1)
        self.values.checker.check_references()
        return text

    def rows(
        self, slot: ChildTableSlot, cells: Cells, margin: str
    ) -> tuple[Sequence[str], Pieces]:
        """The name and the text of each row's element."""
        size, template = cells.size, self.write_plan.tables[slot.table].template
        for column, value in self.constants[slot.table].items():
            cells[column] = [value] * size
        parents = cells[PARENT_VALIDATORS]
        if is_uniform(parents):
            return self.elements(template, slot.names, cells, parents[0], margin)
        found, texts = [""] * size, [""] * size
        for parent in dict.fromkeys(parents):
            rows = [index for index, each in enumerate(parents) if each is parent]
            some = cells.at(rows)
            names, pieces = self.elements(template, slot.names, some, parent, margin)
            own = joined_rows(pieces, len(rows))
            for index, name, text in zip(rows, names, own, strict=True):
                found[index], texts[index] = name, text
        return found, [texts]

    def elements(
        self,
        template: ElementTemplate,
        names: Sequence[str],
        cells: Cells,
        parent: ElementValidator,
        margin: str,
    ) -> tuple[list[str], Pieces]:
        """An element for every row. Rows of one name and type are written together."""
        size = cells.size
        if not (template.name_column or template.type_column or template.markup):
            type_name = "".join(template.type_names)
            pieces = self.element(template, names[0], type_name, cells, parent, margin)
            return [names[0]] * size, pieces
        found, texts = [""] * size, [""] * size
        alike: dict[tuple[Any, Any], list[int]] = {}
        choices = cells[template.name_column], cells[template.type_column]
        markups = cells[template.markup]
        for index, choice in enumerate(zip(*choices, strict=True)):
            if markups[index] is None:
                alike.setdefault(choice, []).append(index)
            else:
                name, text = self.values.markup(template, names, cells, index, parent)
                found[index], texts[index] = name, margin + text
        for (local_part, type_local), indices in alike.items():
            some, column = cells.at(indices), template.name_column or template.markup
            try:
                name = self.resolver.chosen_name(local_part, names)
                column = template.type_column
                type_name = self.resolver.chosen_type(template, type_local)
            except ValueError as error:
                raise some.fault(0, column, str(error)) from None
            pieces = self.element(template, name, type_name, some, parent, margin)
            own = joined_rows(pieces, len(indices))
            for index, text in zip(indices, own, strict=True):
                found[index], texts[index] = name, text
        return found, [texts]

    def element(
        self,
        template: ElementTemplate,
        name: str,
        type_name: str,
        cells: Cells,
        parent: ElementValidator,
        margin: str,
    ) -> Pieces:
        resolver = self.resolver
        term = term_in(parent, name)
        validator = resolver.validator_for(term, name, type_name)
        if validator.fault:
            column = template.type_column or template.name_column
            raise cells.fault(0, column, f"{local_name(name)}: {validator.fault}")
        prefixed = resolver.prefixed(name)
        start: Pieces = [f"{margin}<{prefixed}"]
        if parent is resolver.document:
            start = [start_tag(prefixed, declarations(resolver.scope))[:-1]]
        if type_name:
            start.append(f' xsi:type="{resolver.prefixed(type_name)}"')
        start += self.values.attributes(template, cells, validator, term, type_name)
        inner = inner_margin(template, margin)
        text, nulls = self.values.text(template, cells, validator, term)
        children, childless = self.children(template, cells, validator, term, inner)
        end = (
            f"{margin}</{prefixed}>"
            if inner and template.children
            else f"</{prefixed}>"
        )
        nils = nulls if template.text or validator.text else childless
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
        template: ElementTemplate,
        cells: Cells,
        validator: ElementValidator,
        term: Declared | AnyName,
        margin: str,
    ) -> tuple[Pieces, list[int]]:
        """In an order that is valid; and the rows that have none, and are to be nil."""
        size = cells.size
        needs_children = cells.is_placeholder or not validator.start.is_complete
        if not (template.children or needs_children):
            return [], []
        may_be_nil = needs_children and is_nillable(term)
        parts = [
            self.child(child, cells, validator, margin, may_be_nil)
            for child in template.children
        ]
        order_keys = order_keys_of(template, validator, parts, size)
        reordered, childless = set(), set()
        index = 0
        distinct = (
            order_keys[:1] if is_uniform(order_keys) else dict.fromkeys(order_keys)
        )
        for order_key in distinct:
            if order_key is None:
                continue
            index = order_keys.index(order_key, index)
            if may_be_nil and not any(part.signatures[index] for part in parts):
                childless.add(order_key)
            elif (
                self.order(template, parts, cells, index, validator, margin) is not None
            ):
                reordered.add(order_key)
        nils = (
            [n for n, p in enumerate(order_keys) if p in childless] if childless else []
        )
        if not reordered:
            return [piece for part in parts for piece in part.pieces], nils
        columns = [joined_rows(part.pieces, size) for part in parts]
        texts = joined_rows(list(columns), size)
        for index, order_key in enumerate(order_keys):
            if order_key in reordered:
                own = [
                    p.items[index] if p.items else [c[index]]
                    for p, c in zip(parts, columns, strict=True)
                ]
                order = self.order(template, parts, cells, index, validator, margin)
                texts[index] = "".join(
                    (
                        self.placeholder(
                            template.children[each.part], validator, margin
                        )
                        or ""
                        if each.item is None
                        else own[each.part][each.item]
                    )
                    for each in order or ()
                )
        return [texts], nils

    def child(
        self,
        child: ElementTemplate | ChildTableSlot,
        cells: Cells,
        parent: ElementValidator,
        margin: str,
        may_be_nil: bool,
    ) -> RenderedChild:
        """`may_be_nil`: the holder is nil, rather than full of spares, if it has no data."""
        size = cells.size
        if isinstance(child, ChildTableSlot):
            signatures, items = cells[id(child)], cells[texts_key(id(child))]
            if has_null(signatures):
                signatures = [signature or () for signature in signatures]
                items = [texts or () for texts in items]
            return RenderedChild([list(map("".join, items))], signatures, items=items)
        if child.lists or child.maps:
            return self.repeated(child, cells, parent, margin)
        condition = self.resolver.conditions[id(child)]
        is_everywhere = condition.always or child.is_forced
        is_everywhere = is_everywhere or not all(map(cells.lacks_some, condition.data))
        is_always_required = child.is_always_required and not (
            is_everywhere or may_be_nil
        )
        placeholder = (
            self.placeholder(child, parent, margin) or "" if is_always_required else ""
        )
        absent = child.names[0] if placeholder else ""
        if not (is_everywhere or cells.is_placeholder) and (
            texts := self.values.plain_elements(child, cells, parent, margin)
        ):
            if placeholder:
                return RenderedChild(
                    [[t or placeholder for t in texts]], [absent] * size, True
                )
            return RenderedChild([texts], OptionalSignatures(child.names[0], texts))
        rows = None if is_everywhere else filled_rows(cells, condition.data)
        if rows == []:
            return RenderedChild([placeholder], [absent] * size, is_same_in_all=True)
        some = cells if rows is None else cells.at(rows)
        names, pieces = self.elements(child, child.names, some, parent, margin)
        if rows is None:
            return RenderedChild(pieces, names, is_uniform(names))
        texts = spread(joined_rows(pieces, len(rows)), rows, size, placeholder)
        if placeholder:
            return RenderedChild([texts], [absent] * size, is_same_in_all=True)
        if is_uniform(names):
            return RenderedChild([texts], OptionalSignatures(names[0], texts))
        return RenderedChild([texts], spread(names, rows, size))

    def repeated(
        self,
        child: ElementTemplate,
        cells: Cells,
        parent: ElementValidator,
        margin: str,
    ) -> RenderedChild:
        """An element for each item of its lists."""
        first, *others = (*child.lists, *child.maps)
        counts = [len(items or ()) for items in cells[first]]
        for column in others:
            for index, values in enumerate(cells[column]):
                if len(values or ()) != counts[index]:
                    reason = f"its items pair with those of {first}, so must be as many"
                    raise cells.fault(index, column, reason)
        if not any(counts):
            return RenderedChild([], [()] * len(counts), is_same_in_all=True)
        parent_ids = chain.from_iterable(map(repeat, range(len(counts)), counts))
        each = cells.at(list(parent_ids))
        for column in (first, *others):
            each[column] = list(chain.from_iterable(filter(None, cells[column])))
        for column in child.maps:
            each[f"{column} key"], each[column] = zip(*each[column], strict=True)
        names, pieces = self.elements(child, child.names, each, parent, margin)
        items = cut_at(joined_rows(pieces, len(names)), [0, *accumulate(counts)])
        texts = list(map("".join, items))
        return RenderedChild([texts], name_runs_of(names, counts), items=items)

    def placeholder(
        self,
        child: ElementTemplate | ChildTableSlot,
        parent: ElementValidator,
        margin: str,
    ) -> str | None:
        """Its element with no data in it, if that is valid and reads back as nulls."""
        if isinstance(child, ChildTableSlot) or child.lists or child.maps:
            return None
        if len(child.names) != 1:
            return None
        key = id(child), parent, margin
        if key not in self.placeholders:
            constants = self.resolver.conditions[id(child)].constants
            cells = Cells([0], "", {name: [value] for name, value in constants.items()})
            cells.is_placeholder, self.placeholders[key] = True, None
            with suppress(WriteError):
                pieces = self.elements(child, child.names, cells, parent, margin)[1]
                self.placeholders[key] = joined_rows(pieces, 1)[0]
        return self.placeholders[key]

    def order(
        self,
        template: ElementTemplate,
        parts: Sequence[RenderedChild],
        cells: Cells,
        index: int,
        validator: ElementValidator,
        margin: str,
    ) -> list[Sibling] | None:
        """Of one row's children; None if they are right as they come."""
        signatures = tuple(name_runs_in(part.signatures[index]) for part in parts)
        counts = tuple(
            len(part.items[index] if part.items else signature)
            for part, signature in zip(parts, signatures, strict=True)
        )
        key = id(template), validator, signatures, counts
        if key in self.orders:
            return self.orders[key]
        orderer = ChildOrderer(template, validator, self.resolver, signatures)
        try:
            order = orderer.order(
                counts,
                lambda child: self.placeholder(child, validator, margin) is not None,
            )
        except InvalidChildren as invalid:
            raise cells.fault(index, *invalid.args) from None
        if len(self.orders) >= ORDERS_KEPT or sum(map(len, signatures)) > ORDERS_KEPT:
            self.orders.clear()
        self.orders[key] = order
        return order
