"""The scanner's nodes and actions, added as a document brings up each name."""

import json
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from ..runtime.rows.chunks import Opening, Slot
from ..runtime.rows.raw import Problem, target_of
from ..runtime.xml.actions import LaneElement
from ..runtime.xml.lanes import DtdFacts
from ..runtime.xml.scopes import is_xml_name
from . import layout as t
from .arena import RowShapes
from .native import PackedArguments

Action = tuple[int, int, int, int, int]  # the fields of layout.ACTION

PLAIN_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*["']([^&\t\r\n]*)["']""")
MOST_DECLARATIONS = 64  # in one tag, which is read again from its start for each
NODE_SIZE = 500  # bytes, roughly, in all arrays together and without its name
LONGEST_INDENT = 200
# The kernel copies these for each element that has them, so long ones are declined.
LONGEST_CONSTANTS = 256
LONGEST_WRAPPER = 4096


def entity_table(letters: Iterable[tuple[str, str]]) -> Any:
    """The entities whose reference fits in a word, and whose text is no longer than that."""
    pairs = [(f"&{name};".encode(), text.encode()) for name, text in sorted(letters)]
    word = partial(int.from_bytes, byteorder="little")
    rows = [
        (word(name), len(name), word(text), len(text))
        for name, text in pairs
        if len(text) <= len(name) <= 8
    ]
    return np.array(rows, t.ENTITY)


def grown(array: Any, size: int) -> Any:
    if size <= len(array):
        return array
    return np.concatenate([array, np.zeros(size, array.dtype)])


class NodeTable:
    """What the kernel must do at each element and attribute that it has met.

    In `orders`, the node of `line` opens a row and links it to its order, and that of
    `sku` stores a text in that row. The kernel writes into it, so each thread has its own.
    """

    def __init__(self, shapes: RowShapes, declared: DtdFacts) -> None:
        self.shapes = shapes
        self.altered = declared.altered
        self.entities = entity_table(declared.letters)
        self.state = np.zeros(1, t.STATE).view(np.int64)
        self.stack = np.zeros(t.MOST_DEPTH + 1, t.OPEN_ELEMENT)
        self.current = np.zeros(len(shapes.tables), np.int64)
        self.attributes = np.zeros(2 * t.MOST_ATTRIBUTES, np.int64)
        self.packed: PackedArguments | None = None
        self.clear(1024)

    def clear(self, capacity: int) -> None:
        self.buckets = np.zeros(4 * capacity, np.int32)
        self.nodes = np.zeros(256, t.NODE)
        self.guesses = np.zeros(256, np.int32)
        self.pool = np.zeros(4096, np.uint8)
        self.actions = np.zeros(256, t.ACTION)
        self.seen = np.zeros(256, np.int64)
        self.node_count = self.pool_size = self.action_count = 0
        self.resolved_elements: list[LaneElement] = []
        self.elements: dict[LaneElement, int] = {}
        self.members: dict[tuple[type, str], int] = {}
        self.spell(self.add(flags=t.DECLINED), b"\xff", b"", b"")  # matches nothing

    def packed_arrays(self) -> PackedArguments:
        """The fields of ScanBuffers that follow the trace."""
        self.packed = self.packed or PackedArguments(
            self.state,
            self.nodes,
            self.guesses,
            self.buckets,
            self.pool,
            self.actions,
            self.seen,
            self.stack,
            self.current,
            self.attributes,
            self.entities,
        )
        return self.packed

    def learn(self, data: bytearray) -> bool:
        """Add the node that a scan missed, or make room for it. False if there is none."""
        if self.node_count >= len(self.buckets) // 4:
            self.clear(len(self.buckets))
            return True
        state = self.state.view(t.STATE)
        owner, at, length, bucket = state[["owner", "name", "length", "bucket"]].item()
        number, kind = divmod(owner, t.NODE_KINDS)
        resolved = self.resolved_elements[number]
        name = bytes(data[at : at + length])
        text = name.decode(errors="replace")
        if kind == t.DECLARATION and len(resolved.specials) >= MOST_DECLARATIONS:
            return False
        if text.encode() != name or not (kind == t.DECLARATION or is_xml_name(text)):
            return False
        if kind == t.ELEMENT:
            original, node = self.element(resolved.child(text)), self.add()
            self.nodes[node] = self.nodes[original]
        elif kind == t.ATTRIBUTE:
            node = self.attribute(resolved, text)
        elif plain := PLAIN_ATTRIBUTE.fullmatch(text):
            node = self.add(
                member=self.element(resolved.also_having({plain[1]: plain[2]}))
            )
        else:
            node = self.add()
        resolved.caches.grow(NODE_SIZE + 4 * length)
        before = bytes(data[max(0, at - LONGEST_INDENT) : at])
        lead = before[len(before.removesuffix(b"<").rstrip(b" \t\r\n")) :]
        self.spell(node, lead or b" ", name, b"=" if kind == t.ATTRIBUTE else b"")
        self.nodes[node]["owner"], self.buckets[bucket] = owner, node
        return True

    def spell(self, node: int, lead: bytes, name: bytes, tail: bytes) -> None:
        """An element's name is followed in the pool by its end tag."""
        at = self.pooled(lead + name + (tail or b"</" + name + b">"))[0]
        record = self.nodes[node]
        record["lead"], record["span"] = at, len(lead + name + tail)
        record["name"], record["length"] = at + len(lead), len(name)

    def pooled(self, text: bytes) -> tuple[int, int]:
        at = self.pool_size
        self.pool_size += len(text)
        self.pool = grown(self.pool, self.pool_size + 2 * t.WIDTH)
        self.pool[at : self.pool_size] = np.frombuffer(text, np.uint8)
        return at, len(text)

    def add(
        self,
        key: int = 0,
        flags: int = 0,
        member: int = 0,
        group: int = 0,
        **runs: list[Action],
    ) -> int:
        self.packed, starts = None, []  # any array may grow for a node
        for name in t.ACTION_RUNS.split():
            starts.append(self.action_count)
            if actions := runs.get(name):
                self.action_count += len(actions)
                self.actions = grown(self.actions, self.action_count + 1)
                self.actions[starts[-1] : self.action_count] = actions
        field = texts[0][1:3] if (texts := runs.get("texts")) else (0, 0)
        node, self.node_count = self.node_count, self.node_count + 1
        self.nodes = grown(self.nodes, self.node_count)
        self.guesses = grown(self.guesses, t.GUESSES * self.node_count)
        starts.append(self.action_count)
        # `spell` and `learn` fill in its spelling and its owner.
        kind = flags, *field, 0, key, member, group
        self.nodes[node] = (0, 0, 0, 0, *kind, *starts, 0, 0)
        return node

    def member(self, parent: LaneElement, name: str) -> int:
        member = self.members.setdefault((type(parent.state), name), len(self.members))
        self.seen = grown(self.seen, member + 1)
        return member

    def stores(self, code: int, slots: Iterable[Slot], text: str = "") -> list[Action]:
        pooled = self.pooled(text.encode()) if text else (0, 0)
        numbers, cells = self.shapes.numbers, self.shapes.cells
        return [(code, numbers[slot.table], cells[slot], *pooled) for slot in slots]

    def opening(self, opening: Opening) -> list[Action]:
        numbers, cells = self.shapes.numbers, self.shapes.cells
        table = numbers[opening.table]
        actions = [(t.OPEN, table, int(self.shapes.tables[table]["width"]), 0, 0)]
        for link in opening.links:
            cell = cells[Slot(opening.table, link)]
            actions.append((t.LINK, table, cell, numbers[target_of(link)], 0))
        return actions

    def element(self, resolved: LaneElement) -> int:
        if resolved not in self.elements:
            node = self.elements[resolved] = self.new_element(resolved)
            self.spell(node, b"<", resolved.raw.encode(), b"")
        return self.elements[resolved]

    def new_element(self, resolved: LaneElement) -> int:
        state, parent, actions = resolved.state, resolved.parent, resolved.actions
        copied = [text for _, text in (*actions.constants, *actions.defaults)]
        is_bulky = (
            sum(map(len, [*copied, actions.text_default])) > LONGEST_CONSTANTS
            or len(resolved.wrapper) > LONGEST_WRAPPER
        )
        flags: dict[int, object] = {
            t.DECLINED: resolved.problem or resolved.raw in self.altered or is_bulky,
            t.KEEPS_TEXT: resolved.state.keeps_text,
            t.REFUSES_TEXT: resolved.refuses_text,
            t.REFUSES_EMPTINESS: resolved.refuses_emptiness,
            t.IS_NIL: resolved.is_nil,
            t.HOLDS_UNIT: actions.unit,
            t.HAS_ONE_CHILD: state.unit and state.unit.has_one_child,
        }
        at_start = actions.opens, actions.constants, actions.defaults, actions.position
        at_end = actions.markup, actions.text[1:], actions.text_default
        others = (is_set for flag, is_set in flags.items() if flag != t.KEEPS_TEXT)
        flags[t.IS_LEAF] = not any([*at_start, *at_end, *others, resolved.group])
        member, conflicts = 0, []
        if parent and parent.actions.unit:
            member = self.member(parent, resolved.name)
            # Where the order within a run decides, the machine has to.
            earlier = parent.state.unit.rivals_of(resolved.name)
            if parent.state.unit.role_of(resolved.name) != resolved.name:
                earlier = [resolved.name]  # so a wildcard's is left to the machine
            conflicts = [(0, 0, 0, self.member(parent, name), 0) for name in earlier]
        constants = self.stores(t.POSITION, actions.position)
        for code, pairs in (
            (t.CONSTANT, actions.constants),
            (t.DEFAULT, actions.defaults),
        ):
            for slot, text in pairs:
                constants += self.stores(code, [slot], text)
        self.resolved_elements.append(resolved)
        return self.add(
            key=t.NODE_KINDS * (len(self.resolved_elements) - 1),
            flags=sum(flag for flag, is_set in flags.items() if is_set),
            member=member,
            group=resolved.group,
            conflicts=conflicts,
            opens=[action for each in actions.opens for action in self.opening(each)],
            constants=constants,
            texts=self.stores(t.STORE, actions.text, actions.text_default),
            markups=self.stores(t.STORE, actions.markup, resolved.wrapper),
            closes=[
                (0, self.shapes.numbers[opening.table], 0, 0, 0)
                for opening in actions.opens
            ],
            run=self.opening(actions.unit) if actions.unit else [],
        )

    def attribute(self, resolved: LaneElement, raw: str) -> int:
        slots = resolved.slots_for(raw)
        flags = t.IS_SPECIAL if resolved.is_special(raw) else 0
        if isinstance(slots, Problem) or resolved.may_have_twin(raw):
            return self.add(flags=flags | t.DECLINED)
        gathering: list[Action] = []
        if resolved.needs_whole_tag(raw):
            name = resolved.scope.attribute(raw)
            fields = resolved.gathering_slots(raw)
            gathering = self.stores(t.STORE, fields, f',{json.dumps(name)}:"')
            flags |= t.IS_GATHERED
            if (
                len(resolved.state.other_attributes.left_out) > 1
                or len(name) > LONGEST_CONSTANTS
            ):
                flags |= t.DECLINED
        if slots or gathering:
            flags |= t.KEEPS_TEXT
        if f"{resolved.raw} {raw}" in self.altered:
            flags |= t.IS_TRIMMED
        texts = self.stores(t.STORE, slots)
        return self.add(flags=flags, texts=texts, markups=gathering)
