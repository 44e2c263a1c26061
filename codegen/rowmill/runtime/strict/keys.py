"""Checks xs:key, xs:unique and xs:keyref, one parser event at a time.

A constraint holds within each occurrence of the element that declares it, its *scope*.
Its selector picks elements there, and its fields give each of those a value.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping

from ..patterns.stages import ChildPatterns
from .key_columns import BlockKeys
from .key_paths import ANY_DEPTH, PathMatch, shown_path
from .key_scopes import (
    SELECTOR,
    Cursor,
    InheritedKeys,
    KeyScope,
    OpenReference,
    cursors_at_child,
    field_cursors,
    merged_sets,
    selector_cursor,
)
from .key_values import field_attributes, field_value
from .rules import Constraint
from .validators import ElementValidator
from .watching import WatchedExtractor, WatchedValidator


class SelectedElement:
    """An element that a selector has picked, with the fields found so far."""

    def __init__(self, scope: KeyScope) -> None:
        self.scope = scope
        self.values: dict[int, Hashable] = {}  # by field; None if it is nil or untyped
        self.texts: dict[int, str] = {}
        self.is_faulty = False  # then its fault is reported, and it has no value


class KeyFrame:
    """What the constraints have to do with one open element."""

    def __init__(self) -> None:
        self.cursors: list[Cursor] = []  # that go on to its children
        self.scopes: list[KeyScope] = []
        self.selected: list[SelectedElement] = []
        self.fields: list[Cursor] = []  # that take its text
        self.faults: list[str] = []


class KeyWatcher:
    """The watcher of identity constraints. `frames[n]` is for the element at depth n."""

    def __init__(self, validator: WatchedValidator) -> None:
        self.validator = validator
        self.constraints: Mapping[str, Constraint] = {}  # of the document's version
        self.idle = KeyFrame()  # shared by the elements that no path reaches
        self.frames = [self.idle]
        self.referred = Counter[str]()  # the keys of the keyrefs that are open
        self.inherited: dict[int, defaultdict[str, InheritedKeys]] = {}  # by depth

    def start(self, element: ElementValidator, attributes: Mapping[str, str]) -> None:
        outer = self.frames[-1].cursors
        cursors = cursors_at_child(outer, element.name) if outer else []
        names = element.declared.constraints if element.declared else ()
        if element.is_skipped or not (cursors or names):
            return self.frames.append(self.idle)
        frame = KeyFrame()
        if names:
            self.constraints = element.compiled.rules.constraints
            frame.scopes = self.open_scopes(names)
            cursors += [selector_cursor(s.constraint, s) for s in frame.scopes]
        self.frames.append(frame)
        for cursor in cursors:  # grows as it goes
            match, owner, field = cursor
            if match.child_tests:
                frame.cursors.append(cursor)
            if match.is_complete and field == SELECTOR:
                frame.selected.append(selected := SelectedElement(owner))
                cursors += field_cursors(owner.constraint, selected)
            elif match.is_complete:
                frame.fields.append(cursor)
            if match.attribute_tests:
                self.take_attributes(cursor, element, attributes)

    def open_scopes(self, names: tuple[str, ...]) -> list[KeyScope]:
        scopes = {n: KeyScope(n, self.constraints[n], len(self.frames)) for n in names}
        for scope in scopes.values():
            if key := scope.constraint.refer:
                scope.key = scopes.get(key)
                self.referred[key] += 1
        return list(scopes.values())

    def take_attributes(
        self, cursor: Cursor, element: ElementValidator, attributes: Mapping[str, str]
    ) -> None:
        try:
            for each in field_attributes(cursor.match, element, attributes):
                text = attributes.get(each.raw, each.default or "")
                if not each.raw:
                    self.set_field(cursor, each.default_value(), text)
                elif each.validator:
                    each.validator.value(text, element.scope)
                    value = field_value(each.validator, text, element.scope)
                    self.set_field(cursor, value, text)
                else:
                    self.set_field(cursor, each.untyped_value(text), text)
        except ValueError:  # which the validator reports
            cursor.owner.is_faulty = True

    def take_text(self, cursor: Cursor, element: ElementValidator, text: str) -> None:
        is_nillable = element.declared and element.declared.is_nillable
        if is_nillable and cursor.owner.scope.constraint.kind == "key":
            self.refuse_field(cursor, "is an element that is declared nillable")
        elif not element.structure.text:
            self.refuse_field(cursor, "is an element that has no simple type")
        elif not element.text:
            self.set_field(cursor, None, "")
        else:
            try:
                element.text.value(text, element.scope)
            except ValueError:  # which the validator reports
                cursor.owner.is_faulty = True
            else:
                value = field_value(element.text, text, element.scope)
                self.set_field(cursor, value, text or element.text.default or "")

    def set_field(self, cursor: Cursor, value: Hashable, text: str) -> None:
        _, selected, field = cursor
        if field in selected.values:
            self.refuse_field(cursor, "has more than one value")
        selected.values[field], selected.texts[field] = value, text

    def refuse_field(self, cursor: Cursor, why: str) -> None:
        _, selected, field = cursor
        if not selected.is_faulty:
            self.frames[-1].faults.append(f"{self.field_label(selected, field)} {why}")
        selected.is_faulty = True

    def text(self, data: str) -> None:
        pass

    def end(self, element: ElementValidator, text: str, is_whole: bool) -> None:
        frame = self.frames[-1]
        if frame is not self.idle:
            for cursor in frame.fields:
                self.take_text(cursor, element, text)
            for fault in frame.faults:
                self.validator.report(fault)
            # Keys go first, as an element may refer to itself.
            for selected in sorted(
                frame.selected, key=lambda s: s.scope.constraint.refer
            ):
                if not selected.is_faulty:
                    self.add(selected, is_whole)
        if frame.scopes or self.inherited:
            self.close_scopes(frame.scopes, len(self.frames) - 1)
        self.frames.pop()

    def add(self, selected: SelectedElement, is_whole: bool) -> None:
        """Give the value of an element that has just ended to its constraint."""
        scope, constraint = selected.scope, selected.scope.constraint
        fields = range(len(constraint.fields))
        values = tuple(map(selected.values.get, fields))
        if None in values:
            if constraint.kind == "key" and is_whole:
                field = self.field_label(selected, values.index(None))
                self.validator.report(f"{field} has no value")
            return
        value = values[0] if len(values) == 1 else values
        texts = tuple(map(selected.texts.__getitem__, fields))
        if not constraint.refer:
            if value in scope.values:
                label, shown = self.label(scope.name), shown_texts(texts)
                self.validator.report(f"{label} already has the value {shown}")
            scope.values.add(value)
        elif not (scope.key and value in scope.key.values):
            reference = OpenReference(value, texts, self.validator.locate())
            is_known = self.validator.refuses_early and constraint.is_local
            if is_known and scope.key and not self.may_grow(scope.key):
                self.refuse_reference(scope, reference)
            else:
                scope.references.append(reference)

    def may_grow(self, key: KeyScope) -> bool:
        """Whether a key might get values after the element that has just ended."""
        validator, depth = self.validator, key.depth
        around = [*validator.ancestors, (validator.element, validator.state)][depth:]
        for frame, (element, state) in zip(self.frames[depth:-1], around, strict=True):
            if any(selected.scope is key for selected in frame.selected):
                return True
            for match, owner, _ in frame.cursors:
                if owner is key and (
                    element.structure.anywhere
                    or takes_any_name(match)
                    or any(map(state.may_come, match.child_tests))
                ):
                    return True
        return False

    def close_scopes(self, scopes: list[KeyScope], depth: int) -> None:
        """Resolve the element's keyrefs, and hand up the keys that outer ones need."""
        inherited: Mapping[str, InheritedKeys] = self.inherited.pop(depth, {})
        tables = {name: keys.usable() for name, keys in inherited.items()}
        for scope in scopes:
            if self.referred[scope.name]:
                below = tables.get(scope.name, set())
                tables[scope.name] = merged_sets(scope.values, below)
        for scope in scopes:
            if key := scope.constraint.refer:
                self.referred[key] -= 1
                for reference in scope.references:
                    if reference.value not in tables.get(key, ()):
                        self.refuse_reference(scope, reference)
        for name, values in tables.items():
            if self.referred[name]:
                parent = self.inherited.setdefault(
                    depth - 1, defaultdict(InheritedKeys)
                )
                parent[name].add(values)

    def refuse_reference(self, scope: KeyScope, reference: OpenReference) -> None:
        _, texts, location = reference
        reason = f"{self.label(scope.name)} refers to {shown_texts(texts)}"
        reason += f", which is no value of {self.label(scope.constraint.refer)}"
        self.validator.report_reference(reason, location, texts)

    def label(self, name: str) -> str:
        """A name that two constraints share has a number after it."""
        return f"the xs:{self.constraints[name].kind} {name.partition(' ')[0]!r}"

    def field_label(self, selected: SelectedElement, field: int) -> str:
        path = shown_path(selected.scope.constraint.fields[field])
        return f"the field {path} of {self.label(selected.scope.name)}"

    def looks_into(self, name: str) -> bool:
        return bool(cursors_at_child(self.frames[-1].cursors, name))

    def check_block(
        self, extractor: WatchedExtractor, run: ChildPatterns
    ) -> Callable[[], None]:
        keys = BlockKeys(extractor, self.referred)
        keys.check(run, self.frames[-1].cursors)
        return keys.commit


def takes_any_name(match: PathMatch) -> bool:
    return any(test == ANY_DEPTH or test[-1] == "*" for test in match.child_tests)


def shown_texts(texts: tuple[str, ...]) -> str:
    listed = ", ".join(f"{text!r:.80}" for text in texts)
    return f"({listed})" if len(texts) > 1 else listed
