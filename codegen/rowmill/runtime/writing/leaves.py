"""What an element has besides its children: attributes and text, or all of it as XML."""

from collections.abc import Sequence
from typing import Any

from ..names import XML, XSI, local_name, namespace_of, qualified
from ..strict.facets import either
from ..strict.rules import AnyName, Declared
from ..strict.validators import ElementValidator
from ..xml.canonical import ATTRIBUTE_ESCAPES, TEXT_ESCAPES
from ..xml.scopes import XMLNS
from .casting import Casting, checked_name, given_rows, is_nillable, term_in
from .cells import Cells, has_null, is_uniform
from .fragments import checked_fragment, first_fault
from .pieces import Pieces, piece_of, spread
from .value_checks import Proofreader, merged_texts
from .write_plan import ElementTemplate, ValueTemplate


class Leaves:
    def __init__(self, casting: Casting) -> None:
        self.casting = casting
        self.reader = Proofreader(casting.book, casting.scope)

    def attributes(
        self,
        stencil: ElementTemplate,
        cells: Cells,
        subject: ElementValidator,
        term: Declared | AnyName,
        type_name: str,
    ) -> Pieces:
        pieces: Pieces = []
        own = local_name(subject.name)
        for name in subject.required:
            if name not in stencil.attributes:
                reason = f"{own} requires the attribute {local_name(name)}, which no COLUMN fills"
                raise cells.fault(0, stencil.type_column or stencil.name_column, reason)
        for name, fill in stencil.attributes.items():
            texts, raw = merged_texts(fill, cells), self.casting.raw(name)
            lacks_some = fill.column not in cells.full and has_null(texts)
            if lacks_some and name in subject.required:
                default = fill.form.default or subject.structure.attributes[name].fixed
                if default is None:
                    why = f"{own} requires the attribute {raw}, but the value is null"
                    raise cells.fault(texts.index(None), fill.column, why)
                texts = [default if text is None else text for text in texts]
                lacks_some = False
            if not lacks_some:
                texts = self.values(texts, raw, fill, cells, subject)
                pieces += [f' {raw}="', piece_of(texts), '"']
            elif texts[0] is not None or not is_uniform(texts):
                texts = self.values(texts, raw, fill, cells, subject)
                start = f' {raw}="'
                pieces.append(["" if t is None else f'{start}{t}"' for t in texts])
        if stencil.other_attributes:
            rows = given_rows(cells[stencil.other_attributes])
            each = [
                self.others(stencil, cells.at([n]), subject, term, type_name)
                for n in rows
            ]
            pieces.append(spread(each, rows, cells.size))
        return pieces

    def values(
        self,
        texts: Sequence[str],
        raw: str,
        fill: ValueTemplate,
        cells: Cells,
        subject: ElementValidator,
    ) -> Sequence[str]:
        try:
            demand = subject.demand(raw)
        except ValueError as error:
            raise cells.fault(given_rows(texts)[0], fill.column, str(error)) from None
        return self.reader.texts(texts, fill, demand, ATTRIBUTE_ESCAPES, cells)

    def others(
        self,
        stencil: ElementTemplate,
        row: Cells,
        subject: ElementValidator,
        term: Declared | AnyName,
        type_name: str,
    ) -> str:
        """The attributes in one row's map, each after the namespace that it needs."""
        column, found = stencil.other_attributes, []
        fill = ValueTemplate((column,))
        for number, (name, text) in enumerate(row[column][0]):
            namespace, holder = namespace_of(name), subject
            try:
                raw = checked_name(local_name(name), self.casting.encoding)
                is_reserved = name == "xmlns" or namespace in (XMLNS, XSI)
                is_taken = name in stencil.attributes
                if is_reserved or is_taken or name != qualified(namespace, raw):
                    raise ValueError(f"a map cannot give the attribute {name!r:.60}")
            except ValueError as error:
                raise row.fault(0, column, str(error)) from None
            if text is None:
                continue
            if namespace == XML:
                raw = f"xml:{raw}"
            elif namespace:
                [uri] = self.reader.texts(
                    [namespace], fill, None, ATTRIBUTE_ESCAPES, row
                )
                found.append(f' xmlns:a{number}="{uri}"')
                scope = subject.scope.declare([(f"xmlns:a{number}", namespace)])
                raw = f"a{number}:{raw}"
                holder = self.casting.subject(term, subject.name, type_name, scope)
            found.append(f' {raw}="{self.values([text], raw, fill, row, holder)[0]}"')
        return "".join(found)

    def text(
        self,
        stencil: ElementTemplate,
        cells: Cells,
        subject: ElementValidator,
        term: Declared | AnyName,
    ) -> tuple[Pieces, list[int]]:
        """And the rows that are to be nil."""
        fill, size = stencil.text or ValueTemplate(), cells.size
        if not (stencil.text or subject.text):
            return [], []
        texts: Sequence[Any]
        texts = merged_texts(fill, cells) if stencil.text else [None] * size
        nulls: list[int] = []
        lacks_some = fill.column not in cells.full and has_null(texts)
        if lacks_some and is_nillable(term):
            nulls = [index for index, text in enumerate(texts) if text is None]
        elif lacks_some:
            blank = self.blank(stencil, cells, texts.index(None), subject)
            texts = [blank if text is None else text for text in texts]
        if subject.filler is not None and not subject.text and any(texts):
            reason = f"{local_name(subject.name)} holds no text"
            raise cells.fault(list(map(bool, texts)).index(True), fill.column, reason)
        texts = self.reader.texts(texts, fill, subject.text, TEXT_ESCAPES, cells)
        if lacks_some:
            texts = [text or "" for text in texts]
        return [piece_of(texts)], nulls

    def bare(
        self,
        stencil: ElementTemplate,
        cells: Cells,
        holder: ElementValidator,
        margin: str,
    ) -> list[str] | None:
        """Where an element is just one column's text: it, or "" for a null."""
        fill, names = stencil.text, stencil.names
        plain = ElementTemplate(
            names,
            text=fill,
            is_required=stencil.is_required,
            is_needed=stencil.is_needed,
        )
        if stencil != plain or len(names) != 1 or not fill or fill.fixed is not None:
            return None
        subject = self.casting.subject(term_in(holder, names[0]), names[0], "")
        if subject.required or not subject.text or len(fill.columns) != 1:
            return None
        given = cells[fill.columns[0]]
        if given[0] is None and is_uniform(given):
            return None
        texts = self.reader.texts(given, fill, subject.text, TEXT_ESCAPES, cells)
        raw = self.casting.raw(names[0])
        start, end, empty = f"{margin}<{raw}>", f"</{raw}>", f"{margin}<{raw}/>"
        return [f"{start}{t}{end}" if t else "" if t is None else empty for t in texts]

    def blank(
        self,
        stencil: ElementTemplate,
        cells: Cells,
        index: int,
        subject: ElementValidator,
    ) -> str | None:
        """For a null in an element that is there: a default, or None to leave it empty."""
        fill, demand = stencil.text or ValueTemplate(), subject.text
        default = fill.form.default or (demand.default if demand else None)
        if default is not None:
            return default
        # An empty text is not a null, and the element is not there for another's sake.
        is_alone = (cells.is_spare and demand) or stencil.lists
        is_valid = not demand or demand.check.accepts([""], subject.scope)
        if is_valid and not (is_alone and (fill.form.is_text or fill.form.is_list)):
            return None
        reason = f"{local_name(subject.name)} must have a value, but it is null"
        raise cells.fault(index, fill.column, reason)

    def markup(
        self,
        stencil: ElementTemplate,
        names: Sequence[str],
        cells: Cells,
        index: int,
        holder: ElementValidator,
    ) -> tuple[str, str]:
        """The name and the text of the element in one row's xml column."""
        casting, validator = self.casting, self.reader.validator
        markup = cells[stencil.markup][index]
        try:
            fragment = checked_fragment(
                markup, casting.encoding, bool(casting.default_namespace)
            )
            if names and fragment.name not in names:
                raise ValueError(f"it holds {fragment.name}; expected {either(names)}")
            if holder is casting.document:
                casting.is_certain = False
            elif casting.blueprint.rules:
                term = term_in(holder, fragment.name)
                if fault := first_fault(validator, [fragment.markup], term):
                    raise ValueError(fault)
        except ValueError as error:
            raise cells.fault(index, stencil.markup, str(error)) from None
        held = fragment.attributes
        told = [(fill, held.get(name)) for name, fill in stencil.attributes.items()]
        for fill, text in [*told, (stencil.text or ValueTemplate(), fragment.text)]:
            if text is None or not fill.form.is_text or fill.form.steps:
                continue
            for column in fill.columns:
                given = cells[column][index]
                if given is not None and given.split() != text.split():
                    reason = f"it differs from the XML in {stencil.markup}; make one of them null"
                    raise cells.fault(index, column, reason)
        return fragment.name, fragment.markup
