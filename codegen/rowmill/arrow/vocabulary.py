"""The scanner's nodes and actions, added as a document brings up each name."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..runtime.contexts import Context, Problem, is_special
from ..runtime.layout import Opening, Slot
from ..runtime.scopes import is_xml_name
from . import tables as t
from .arena import Shapes
from .simd import WIDTH

Action = tuple[int, int, int, int, int]  # as tables.ACTION

PLAIN_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*["']([^&\t\r\n]*)["']""")
MOST_NODES = 1 << 18


def grown(array: Any, size: int) -> Any:
    if size <= len(array):
        return array
    return np.concatenate([array, np.zeros(size, array.dtype)])


class Vocabulary:
    """For one thread: the kernel writes stamps into it."""

    def __init__(self, shapes: Shapes, altered: frozenset[str]) -> None:
        self.shapes = shapes
        self.altered = altered
        self.stamp = 0
        self.stack = np.zeros(t.MOST_DEPTH + 1, t.OPEN_ELEMENT)
        self.current = np.zeros(len(shapes.frames), np.int64)
        self.attributes = np.zeros((t.MOST_ATTRIBUTES, 2), np.int64)
        self.clear(1024)

    def clear(self, capacity: int) -> None:
        self.buckets = np.zeros(4 * capacity, np.int32)
        self.nodes = np.zeros(256, t.NODE)
        self.pool = np.zeros(4096, np.uint8)
        self.actions = np.zeros(256, t.ACTION)
        self.seen = np.zeros(256, np.int64)
        self.node_count, self.pool_size, self.action_count = 1, 0, 0
        self.contexts: list[Context] = []
        self.elements: dict[Context, int] = {}
        self.members: dict[tuple[str, str], int] = {}

    def arrays(self) -> tuple[Any, ...]:
        return (
            self.nodes,
            self.buckets,
            self.pool,
            self.actions,
            self.seen,
            self.stack,
            self.current,
            self.attributes,
        )

    def learn(self, owner: int, spelling: bytes, bucket: int) -> bool:
        """Add the node that a scan missed, or make room for it. False if there is none."""
        if self.node_count >= len(self.buckets) // 4:
            if self.node_count >= MOST_NODES:
                return False
            self.clear(len(self.buckets))
            return True
        context, kind = self.contexts[owner // t.NODE_KINDS], owner % t.NODE_KINDS
        text = spelling.decode(errors="replace")
        if text.encode() != spelling or not (
            kind == t.DECLARATION or is_xml_name(text)
        ):
            node = self.add(flags=t.DECLINED, key=owner - kind)
        elif kind == t.ELEMENT:
            original = self.element(context.child(text))
            node = self.add()
            self.nodes[node] = self.nodes[original]
        elif kind == t.ATTRIBUTE:
            node = self.attribute(context, text)
        elif plain := PLAIN_ATTRIBUTE.fullmatch(text):
            refined = context.having({plain[1]: plain[2]})
            node = self.add(member=self.element(refined))
        else:
            node = self.add(flags=t.DECLINED)
        name = self.pooled(spelling)[0]
        record = self.nodes[node]
        record["owner"], record["length"], record["name"] = owner, len(spelling), name
        self.buckets[bucket] = node
        return True

    def pooled(self, text: bytes) -> tuple[int, int]:
        at = self.pool_size
        self.pool_size += len(text)
        self.pool = grown(self.pool, self.pool_size + 2 * WIDTH)
        self.pool[at : self.pool_size] = np.frombuffer(text, np.uint8)
        return at, len(text)

    def add(
        self,
        raw: str = "",
        key: int = 0,
        flags: int = 0,
        member: int = 0,
        **runs: list[Action],
    ) -> int:
        starts = []
        for name in (
            "conflicts",
            "opens",
            "constants",
            "texts",
            "markups",
            "closes",
            "run",
        ):
            starts.append(self.action_count)
            if actions := runs.get(name):
                self.action_count += len(actions)
                self.actions = grown(self.actions, self.action_count + 1)
                self.actions[starts[-1] : self.action_count] = actions
        name_at, length = self.pooled(raw.encode())
        self.nodes = grown(self.nodes, self.node_count + 1)
        self.nodes[self.node_count] = (
            0,
            length,
            name_at,
            key,
            flags,
            member,
            *starts,
            self.action_count,
            0,
        )
        self.node_count += 1
        return self.node_count - 1

    def member(self, holder: Context, name: str) -> int:
        member = self.members.setdefault((holder.state_name, name), len(self.members))
        self.seen = grown(self.seen, member + 1)
        return member

    def stores(self, code: int, slots: Iterable[Slot], text: str = "") -> list[Action]:
        pooled = self.pooled(text.encode()) if text else (0, 0)
        return [(code, slot.frame, self.shapes.cells[slot], *pooled) for slot in slots]

    def opening(self, opening: Opening) -> list[Action]:
        frame, cells = opening.frame, self.shapes.cells
        links = [
            (t.LINK, frame, cells[Slot(frame, f)], to, 0) for f, to in opening.links
        ]
        return [(t.OPEN, frame, int(self.shapes.frames[frame]["width"]), 0, 0), *links]

    def element(self, context: Context) -> int:
        if context not in self.elements:
            self.elements[context] = self.new_element(context)
        return self.elements[context]

    def new_element(self, context: Context) -> int:
        state, holder = context.state, context.parent
        flags = {
            t.DECLINED: context.problem or context.raw in self.altered,
            t.KEEPS_TEXT: context.keeps_text,
            t.REFUSES_TEXT: context.refuses_text,
            t.IS_NIL: context.is_nil,
            t.HOLDS_UNIT: context.unit,
            t.HAS_ONE_CHILD: state.has_one_child,
        }
        member, conflicts = 0, []
        if holder and holder.state.unit:
            member = self.member(holder, context.name)
            earlier = holder.state.unit.conflicts.get(context.name, ())
            conflicts = [(0, 0, 0, self.member(holder, name), 0) for name in earlier]
        constants = self.stores(t.POSITION, context.position)
        for code, pairs in (
            (t.CONSTANT, context.constants),
            (t.DEFAULT, context.defaults),
        ):
            for slot, text in pairs:
                constants += self.stores(code, [slot], text)
        self.contexts.append(context)
        return self.add(
            context.raw,
            key=t.NODE_KINDS * (len(self.contexts) - 1),
            flags=sum(flag for flag, is_set in flags.items() if is_set),
            member=member,
            conflicts=conflicts,
            opens=[
                action for opening in context.opens for action in self.opening(opening)
            ],
            constants=constants,
            texts=self.stores(t.STORE, context.text, state.text_default),
            markups=self.stores(t.STORE, context.markup, context.wrapper),
            closes=[(0, opening.frame, 0, 0, 0) for opening in context.opens],
            run=self.opening(context.unit) if context.unit else [],
        )

    def attribute(self, context: Context, raw: str) -> int:
        slots, flags = context.attribute(raw), t.IS_SPECIAL * is_special(raw)
        if isinstance(slots, Problem) or context.needs_whole_tag(raw):
            return self.add(flags=flags | t.DECLINED)
        return self.add(flags=flags, texts=self.stores(t.STORE, slots))
