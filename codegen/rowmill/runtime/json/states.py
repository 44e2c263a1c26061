"""The states of a JSON parser, one for each step of the descriptor's paths.

They fill raw tables as the states of XML do. The machine and the column lane both ask
them what to do with a value, and so agree.
"""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from ..rows.chunks import Opening, Slot, slot_of
from .values import JsonKey


class JsonState(NamedTuple):
    """What to do with the values at one step of a path, such as `sku` in `/lines/sku`.

    `key` is an object's key, a place in an array, or None for any member.
    """

    key: JsonKey | None
    is_whole: bool = False  # an array here is one value, not a repeat
    opens: tuple[Opening, ...] = ()
    is_record: bool = False
    text: tuple[str, ...] = ()
    markup: tuple[str, ...] = ()  # these get the value as JSON
    present: tuple[str, ...] = ()
    name: tuple[str, ...] = ()
    position: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    shares: tuple[str, ...] = ()  # the states of the tables that REF sends it to
    refuses_unmapped: bool = False  # what no state takes is an error
    only_counts: bool = False  # but under UNMAPPED="warn" it is only counted


class JsonBranch(NamedTuple):
    """The state set that a member leads to, for each type of value."""

    plain: "JsonStateSet"
    array: "JsonStateSet"
    null: "JsonStateSet"
    is_labelled: bool  # a key or a position is wanted
    is_refused: bool


class JsonStateSet:
    """All the states that one value is at, with their actions merged.

    There may be several, as `/lines/sku` and `/lines/*` both reach the key `sku`.
    `is_covered` means that a column keeps this value, or one around it, as JSON.
    """

    def __init__(
        self,
        state_sets: "JsonStateSets",
        names: tuple[str, ...],
        repeated: tuple[str, ...],
        is_covered: bool,
    ) -> None:
        """If the value is an array, `repeated` names the states of its items."""
        self.state_sets = state_sets
        self.repeated = repeated
        self.is_taken = bool(names)
        known = state_sets.states
        states = [known[name] for name in names]
        states += [known[name] for state in states for name in state.shares]

        def slots(what: str) -> tuple[Slot, ...]:
            fields = chain.from_iterable(getattr(state, what) for state in states)
            return tuple(map(slot_of, dict.fromkeys(fields)))

        links: dict[str, dict[str, None]] = {}
        for opened in chain.from_iterable(state.opens for state in states):
            links.setdefault(opened.table, {}).update(dict.fromkeys(opened.links))
        self.opens = [Opening(table, tuple(own)) for table, own in links.items()]
        self.text, self.markup = slots("text"), slots("markup")
        self.present, self.name = slots("present"), slots("name")
        self.position = slots("position")
        # At a listed key, a value that is not in an array is a list of one.
        listed = (state.position for state in states if state.key is not None)
        self.position_in_repeat = tuple(map(slot_of, chain.from_iterable(listed)))
        self.is_record = any(state.is_record for state in states)
        self.is_covered = is_covered or bool(self.markup)
        refuses = any(state.refuses_unmapped for state in states)
        self.refuses_unmapped = refuses and not self.is_covered
        self.only_counts = all(s.only_counts for s in states if s.refuses_unmapped)
        self.children = {n: known[n] for state in states for n in state.children}
        keys = [state.key for state in self.children.values()]
        self.listed = dict.fromkeys(key for key in keys if key is not None)
        self.takes_any = None in keys or bool(repeated)
        self.branches: dict[object, JsonBranch] = {}
        does_more = any((links, self.markup, self.present, self.name, self.position))
        self.is_leaf = bool(self.text) and not does_more
        self.is_idle = not (names or repeated)

    def branch(self, key: JsonKey) -> JsonBranch:
        like = key if key in self.listed else type(key)
        if like not in self.branches:
            self.branches[like] = self.new_branch(key)
        return self.branches[like]

    def new_branch(self, key: JsonKey) -> JsonBranch:
        known, is_item = self.state_sets.states, isinstance(key, int)
        carried = self.repeated if is_item else ()
        found = [n for n, state in self.children.items() if state.key in (key, None)]
        wild = tuple(name for name in found if known[name].key is None)
        whole = [n for n in found if known[n].is_whole or (is_item and n in wild)]
        repeated = tuple(name for name in found if name not in whole)
        states = [known[name] for name in (*carried, *found)]
        states += [known[name] for state in states for name in state.shares]
        at_null = sorted(wild, key=repeated.__contains__)
        return JsonBranch(
            self.state_sets.at((*carried, *whole, *repeated), (), self.is_covered),
            self.state_sets.at((*carried, *whole), repeated, self.is_covered),
            self.state_sets.at((*carried, *at_null), (), self.is_covered),
            is_labelled=any(state.name or state.position for state in states),
            is_refused=self.refuses_unmapped and not states,
        )

    def why_refused(self, value_type: type) -> str:
        """Why a value of this type cannot be here; empty if it can."""
        if self.is_covered or value_type is type(None):
            return ""
        if value_type is not dict and value_type is not list:
            is_lost = self.refuses_unmapped and not self.text
            return "no column takes this value; add a COLUMN for it" if is_lost else ""
        wanted = str if value_type is dict else int
        if self.takes_any or wanted in map(type, self.listed):
            return ""
        found = "an object" if value_type is dict else "an array"
        if self.text:
            advice = 'step into it, or give its COLUMN TYPE="json"'
            return f"{found} stands where a column takes a plain value; {advice}"
        steps = "keys" if value_type is dict else "* or [n]"
        advice = f"{found} stands here, and a path steps into one by {steps}"
        return advice if self.listed else ""


class JsonStateSets:
    """The state sets of a parser. Each is made when a value first reaches it."""

    def __init__(self, states: Mapping[str, JsonState]) -> None:
        self.states = states
        self.known: dict[object, JsonStateSet] = {}
        self.document = self.at((), (next(iter(states)),), False)
        self.root = self.document.branch(1).plain

    def at(
        self, names: tuple[str, ...], repeated: tuple[str, ...], is_covered: bool
    ) -> JsonStateSet:
        if (key := (names, repeated, is_covered)) not in self.known:
            self.known[key] = JsonStateSet(self, *key)
        return self.known[key]
