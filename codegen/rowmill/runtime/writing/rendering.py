"""Fills element templates with a batch of rows, one column after another."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, repeat
from typing import Any

from ..errors import WriteError
from ..strict.validators import ElementValidator
from ..xml.canonical import declarations, start_tag
from .cells import PARENT_VALIDATORS, Cells, cut_at, filled_rows, has_null, is_uniform
from .child_order import (
    ChildOrderer,
    OptionalSignatures,
    RenderedChild,
    name_runs_in,
    order_keys_of,
)
from .declarations import DeclarationResolver
from .element_batch import ElementBatch
from .fragments import check_agreement, checked_fragment
from .order_search import Sibling
from .pieces import Pieces, joined_rows, spread
from .rendered_rows import name_runs_of, texts_key
from .scratch import TextSpill
from .value_checks import TextChecker
from .write_plan import (
    ChildTableSlot,
    ElementTemplate,
    InputColumn,
    TemplatePart,
    WritePlan,
    inner_margin,
)

ORDERS_KEPT = 1 << 12
NIL_TAG_END = ' xsi:nil="true"/>'


def refuse_nulls(column: InputColumn, cells: Cells) -> None:
    """REQUIRED. A list or map that is null has no items, and so no null ones."""
    for index, cell in enumerate(cells[column.name]):
        values = [cell] if column.shape == "one" else cell or ()
        if column.shape == "map":
            values = [value for _, value in values]
        if None in values:
            raise cells.fault(index, column.name, "it is REQUIRED, but it is null")


class Renderer:
    """Renders rows as XML text, and raises WriteError for what the schema refuses.

    A `margin` is what stands before a start tag: a line end and spaces, or nothing.
    """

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
        self.checker = TextChecker(self.resolver)
        self.orders: dict[object, list[Sibling] | None] = {}
        self.placeholders: dict[tuple[int, ElementValidator, str], str] = {}

    def restart(self) -> None:
        """Forget what has been rendered, so that the rows can come in another order."""
        self.spill.clear()
        self.checker = TextChecker(self.resolver)

    def document(self, cells: Cells) -> str:
        """The text of the root element, from the one row that stands for the document."""
        root, outside = self.write_plan.root, self.resolver.document
        if isinstance(root, ChildTableSlot):
            name_runs = cells[id(root)][0] or ()
            if (count := sum(times for _, times, _ in name_runs)) != 1:
                reason = f"a document has one root element, and the rows make {count:,}"
                raise WriteError(reason, root.table)
            text: str = cells[texts_key(id(root))][0][0]
        else:
            _, pieces = self.elements(root, root.names, cells, outside, self.margin)
            [text] = joined_rows(pieces, 1)
        self.checker.check_references()
        return text

    def rows(
        self, slot: ChildTableSlot, cells: Cells, margin: str
    ) -> tuple[Sequence[str], Pieces]:
        """The name and the text of each row's element."""
        size, template = cells.size, self.write_plan.tables[slot.table].template
        for column, value in self.constants[slot.table].items():
            cells[column] = [value] * size
        for each in self.write_plan.tables[slot.table].inputs:
            if each.is_required and each.is_read:
                refuse_nulls(each, cells)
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
        batch_of = partial(ElementBatch, self.checker, template)
        if not (template.choice_column or template.markup):
            element = batch_of(cells, parent, names[0], "".join(template.type_names))
            return [names[0]] * size, self.element(element, parent, margin)
        found, texts = [""] * size, [""] * size
        alike: dict[tuple[Any, Any], list[int]] = {}
        choices = cells[template.name_column], cells[template.type_column]
        markups = cells[template.markup]
        for index, choice in enumerate(zip(*choices, strict=True)):
            if markups[index] is None:
                alike.setdefault(choice, []).append(index)
                continue
            with cells.blaming(index, template.markup):
                fragment = checked_fragment(markups[index], names, parent, self.checker)
            check_agreement(fragment, template, cells.at([index]))
            found[index], texts[index] = fragment.name, margin + fragment.markup
        for (own_local, type_local), indices in alike.items():
            some = cells.at(indices)
            with some.blaming(0, template.name_column or template.markup):
                name = self.resolver.chosen_name(own_local, names)
            with some.blaming(0, template.type_column):
                type_name = self.resolver.chosen_type(template, type_local)
            element = batch_of(some, parent, name, type_name)
            own = joined_rows(self.element(element, parent, margin), len(indices))
            for index, text in zip(indices, own, strict=True):
                found[index], texts[index] = name, text
        return found, [texts]

    def element(
        self, element: ElementBatch, parent: ElementValidator, margin: str
    ) -> Pieces:
        """The whole element, from start tag to end tag, for each of its rows."""
        template, cells, validator = element.template, element.cells, element.validator
        if validator.fault:
            reason = f"{element.name}: {validator.fault}"
            raise cells.fault(0, template.choice_column, reason)
        for column in template.required:
            refuse_nulls(column, cells)
        tag = self.resolver.prefixed(element.full_name)
        start: Pieces = [f"{margin}<{tag}"]
        if parent is self.resolver.document:
            start = [start_tag(tag, declarations(self.resolver.scope))[:-1]]
        if element.type_name:
            start.append(f' xsi:type="{self.resolver.prefixed(element.type_name)}"')
        start += element.attributes()
        inner = inner_margin(template, margin)
        text, nulls = element.text()
        children, childless = self.children(element, inner)
        end = f"{margin}</{tag}>" if inner and template.children else f"</{tag}>"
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

    def children(self, element: ElementBatch, margin: str) -> tuple[Pieces, list[int]]:
        """The children in a valid order, and the rows that are nil for lack of any."""
        template, cells, validator = element.template, element.cells, element.validator
        needs_children = cells.is_placeholder or not validator.start.is_complete
        if not (template.children or needs_children):
            return [], []
        may_be_nil = needs_children and element.is_nillable
        parts = [
            self.child(child, cells, validator, margin, may_be_nil)
            for child in template.children
        ]
        keys = order_keys_of(element, parts)
        reordered, childless = set(), set()
        index = 0
        for key in keys[:1] if is_uniform(keys) else dict.fromkeys(keys):
            if key is None:
                continue
            index = keys.index(key, index)
            if may_be_nil and not any(part.signatures[index] for part in parts):
                childless.add(key)
            elif self.order(element, parts, index, margin) is not None:
                reordered.add(key)
        nils = [n for n, k in enumerate(keys) if k in childless] if childless else []
        if not reordered:
            return [piece for part in parts for piece in part.pieces], nils
        columns = [joined_rows(part.pieces, cells.size) for part in parts]
        texts = joined_rows(list(columns), cells.size)

        def text_of(sibling: Sibling, row: int) -> str:
            if sibling.item is None:
                child = template.children[sibling.part]
                return self.placeholder(child, validator, margin)
            items = parts[sibling.part].items
            return items[row][sibling.item] if items else columns[sibling.part][row]

        for index, key in enumerate(keys):
            if key in reordered:
                order = self.order(element, parts, index, margin) or ()
                texts[index] = "".join([text_of(each, index) for each in order])
        return [texts], nils

    def child(
        self,
        child: TemplatePart,
        cells: Cells,
        parent: ElementValidator,
        margin: str,
        may_be_nil: bool,
    ) -> RenderedChild:
        """One child of a template, in the rows that have data for it.

        With `may_be_nil`, a parent without data will be nil, so needs no placeholders.
        """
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
        is_needed = child.is_always_required and not (is_everywhere or may_be_nil)
        placeholder = self.placeholder(child, parent, margin) if is_needed else ""
        # With a placeholder for the rows that lack data, every row has the element.
        uniform = [child.names[0] if placeholder else ""] * size
        if not (is_everywhere or cells.is_placeholder) and child.is_leaf:
            leaf = ElementBatch(self.checker, child, cells, parent, child.names[0])
            if (texts := leaf.optional_leaves(margin)) and placeholder:
                return RenderedChild([[t or placeholder for t in texts]], uniform, True)
            if texts:
                return RenderedChild([texts], OptionalSignatures(child.names[0], texts))
        rows = None if is_everywhere else filled_rows(cells, condition.data)
        if rows == []:
            return RenderedChild([placeholder], uniform, is_same_in_all=True)
        some = cells if rows is None else cells.at(rows)
        names, pieces = self.elements(child, child.names, some, parent, margin)
        if rows is None:
            return RenderedChild(pieces, names, is_uniform(names))
        texts = spread(joined_rows(pieces, len(rows)), rows, size, placeholder)
        if placeholder:
            return RenderedChild([texts], uniform, is_same_in_all=True)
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
        """A child that is written once for each item of its list or map columns."""
        first, *others = (*child.lists, *child.maps)
        counts = [len(items or ()) for items in cells[first]]
        for column in others:
            for index, values in enumerate(cells[column]):
                if len(values or ()) != counts[index]:
                    reason = f"its items pair with those of {first}, so must be as many"
                    raise cells.fault(index, column, reason)
        if not any(counts):
            return RenderedChild([], [()] * len(counts), is_same_in_all=True)
        owners = chain.from_iterable(map(repeat, range(len(counts)), counts))
        each = cells.at(list(owners))
        for column in (first, *others):
            each[column] = list(chain.from_iterable(filter(None, cells[column])))
        for column in child.maps:
            each[f"{column} key"], each[column] = zip(*each[column], strict=True)
        names, pieces = self.elements(child, child.names, each, parent, margin)
        items = cut_at(joined_rows(pieces, len(names)), [0, *accumulate(counts)])
        texts = list(map("".join, items))
        return RenderedChild([texts], name_runs_of(names, counts), items=items)

    def placeholder(
        self, child: TemplatePart, parent: ElementValidator, margin: str
    ) -> str:
        """The child as an element with no data in it: nil, empty or at its default.

        It is "" unless such an element is valid and reads back as nulls.
        """
        if isinstance(child, ChildTableSlot) or child.lists or child.maps:
            return ""
        if len(child.names) != 1:
            return ""
        key = id(child), parent, margin
        if key not in self.placeholders:
            constants = self.resolver.conditions[id(child)].constants
            cells = Cells([0], "", {name: [value] for name, value in constants.items()})
            cells.is_placeholder, self.placeholders[key] = True, ""
            with suppress(WriteError):
                pieces = self.elements(child, child.names, cells, parent, margin)[1]
                self.placeholders[key] = joined_rows(pieces, 1)[0]
        return self.placeholders[key]

    def order(
        self, element: ElementBatch, parts: list[RenderedChild], index: int, margin: str
    ) -> list[Sibling] | None:
        """The order of one row's children, or None if they are valid as they come."""
        signatures = tuple(name_runs_in(part.signatures[index]) for part in parts)
        counts = tuple(
            len(part.items[index] if part.items else signature)
            for part, signature in zip(parts, signatures, strict=True)
        )
        key = id(element.template), element.validator, signatures, counts
        if key in self.orders:
            return self.orders[key]
        order = ChildOrderer(element, index, signatures).order(
            counts, lambda part: bool(self.placeholder(part, element.validator, margin))
        )
        if len(self.orders) >= ORDERS_KEPT or sum(map(len, signatures)) > ORDERS_KEPT:
            self.orders.clear()
        self.orders[key] = order
        return order
