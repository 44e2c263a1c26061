"""A schema's rules as the kernels need them, added as a document brings up each one."""

from typing import Any

import numpy as np

from ..runtime.strict.content_states import ContentState
from ..runtime.strict.extraction import validator_of
from ..runtime.strict.validators import ElementValidator, ValueValidator
from ..runtime.xml.actions import LaneElement
from ..runtime.xml.lanes import DtdFacts
from ..runtime.xml.scopes import Scope
from . import layout as t
from .arena import RowShapes
from .node_table import NodeTable, grown

EMPTY_COLUMN = 1  # has the texts of the elements that must be empty
MOVE_SIZE = 1000  # bytes, roughly, with a new state


class RuleTable(NodeTable):
    """A node table whose nodes also have a rule, which the scan writes into the trace.

    An element's rule has the first state of its content, the number of attributes that it
    requires, and the column of its text. Rules are kept when the nodes are cleared, since a
    trace may still refer to them.
    """

    def __init__(self, shapes: RowShapes, declared: DtdFacts) -> None:
        super().__init__(shapes, declared)
        self.rules = np.zeros(256, t.RULE)
        self.rule_numbers: dict[object, int] = {None: t.END_TAG}
        self.names: dict[int, str] = {}  # of elements, by rule
        self.columns: dict[int, tuple[ValueValidator, Scope]] = {}
        self.column_numbers: dict[object, int] = {}
        self.states: dict[int, tuple[ElementValidator, ContentState]] = {}
        self.state_numbers: dict[object, int] = {}
        self.moves, self.move_count = np.zeros(1024, t.MOVE), 0

    def new_element(self, resolved: LaneElement) -> int:
        node = super().new_element(resolved)
        if not (validator := validator_of(resolved)):
            return self.amend(node, t.DECLINED)
        if validator.text:
            column = self.column(validator.text, validator.scope)
        else:
            column = EMPTY_COLUMN if validator.filler == "" else 0
        state = self.state_number(validator, validator.start)
        rule = self.rule(resolved.name, state, len(validator.required), column)
        self.names[rule] = resolved.name
        flags = t.KEEPS_TEXT | t.TRACES_TEXT if column else 0
        if validator.filler:
            flags |= t.ONLY_ELEMENTS
        declared = validator.declared
        if validator.assertions or (declared and declared.constraints):
            flags |= t.DECLINED  # though a scan may still take its children
        return self.amend(node, flags, rule)

    def attribute(self, resolved: LaneElement, raw: str) -> int:
        node = super().attribute(resolved, raw)
        if not (validator := validator_of(resolved)):
            return self.amend(node, t.DECLINED)
        try:
            column = self.column(validator.attribute_validator(raw), validator.scope)
            is_required = validator.attribute_name(raw) in validator.required
        except ValueError:
            return self.amend(node, t.DECLINED)
        rule = self.rule("", 0, is_required, column) if column or is_required else 0
        return self.amend(node, t.TRACES_TEXT if column else 0, rule)

    def amend(self, node: int, flags: int, rule: int = 0) -> int:
        record = self.nodes[node]
        record["flags"], record["rule"] = record["flags"] | flags, rule
        if flags & (t.DECLINED | t.ONLY_ELEMENTS):
            record["flags"] &= ~t.IS_LEAF  # a leaf's flags are not looked at
        return node

    def rule(self, name: str, state: int, required: int, column: int) -> int:
        fields = state, required, column
        number = self.rule_numbers.setdefault((name, fields), len(self.rule_numbers))
        self.rules = grown(self.rules, number + 1)
        self.rules[number] = fields
        return number

    def column(self, validator: ValueValidator | None, scope: Scope) -> int:
        """Values that must pass the same checks share one. It is 0 if any value will do."""
        if not validator or validator.is_idle:
            return 0
        check = validator.check
        key = check, validator.default, validator.fixed, check.has_names and scope
        number = self.column_numbers.setdefault(
            key, EMPTY_COLUMN + 1 + len(self.columns)
        )
        self.columns[number] = validator, scope
        return number

    def state_number(self, validator: ElementValidator, state: ContentState) -> int:
        new = 2 * (len(self.states) + 1) | (t.MAY_END if state.is_complete else 0)
        number = self.state_numbers.setdefault((state.table, state.positions), new)
        self.states[number] = validator, state
        return number

    def learn_move(self, progress: Any) -> None:
        """Add the move at which `follow` stopped, or make room for it."""
        if self.move_count >= len(self.moves) // 4:
            self.moves, self.move_count = np.zeros(4 * len(self.moves), t.MOVE), 0
            return
        key, bucket = progress[["key", "bucket"]].item()
        validator, state = self.states[key >> 32]
        validator.compiled.caches.grow(MOVE_SIZE)
        after = validator.after(state, self.names[key & t.LENGTH], 1)
        number = self.state_number(validator, after) if after else t.NO_MOVE
        self.moves[bucket], self.move_count = (key, number), self.move_count + 1
