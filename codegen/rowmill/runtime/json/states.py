"""The states of a JSON parser, one for each step of the descriptor's paths.

They fill the same frames and fields as those of XML. A *spot* is all the states that one
value is at. The machine and the column lane both ask it what to do, and so agree.
"""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from ..rows.layout import Layout, Opening, Slot
from ..states import Fields, Open
from .values import JsonKey


class JsonState(NamedTuple):
    """What to do with the values at one key, at one place of an array, or at any (None)."""

    key: JsonKey | None
    is_whole: bool = False  # an array here is one value, not a repeat
    opens: tuple[Open, ...] = ()
    is_record: bool = False
    text: Fields = ()
    markup: Fields = ()  # these get the value as JSON
    present: Fields = ()
    name: Fields = ()
    position: Fields = ()
    children: tuple[str, ...] = ()
    shares: tuple[str, ...] = ()  # the states of the tables that REF sends it to
    is_strict: bool = False  # what no state takes is an error


def json_layout(states: Mapping[str, JsonState]) -> Layout:
    layout = Layout()
    for state in states.values():
        for opened in state.opens:
            layout.opening(opened)
        layout.positions.update(state.position)
        layout.slots_of(
            state.text + state.markup + state.present + state.name + state.position
        )
    return layout


class JsonBranch(NamedTuple):
    """Where a member leads, by the kind of its value."""

    plain: "JsonSpot"
    array: "JsonSpot"
    null: "JsonSpot"
    is_labelled: bool  # a key or a position is wanted
    is_refused: bool


class JsonSpot:
    def __init__(
        self,
        spots: "JsonSpots",
        names: tuple[str, ...],
        repeated: tuple[str, ...],
        is_covered: bool,
    ) -> None:
        """`repeated`: the states that the items of this array are at."""
        self.spots = spots
        self.repeated = repeated
        self.is_taken = bool(names)
        layout, known = spots.layout, spots.states
        states = [known[name] for name in names]
        states += [known[name] for state in states for name in state.shares]

        def slots(what: str) -> tuple[Slot, ...]:
            fields = chain.from_iterable(getattr(state, what) for state in states)
            return layout.slots_of(dict.fromkeys(fields))

        links: dict[str, dict[str, str]] = {}
        for opened in chain.from_iterable(state.opens for state in states):
            links.setdefault(opened.frame, {}).update(opened.links)
        self.opens: list[Opening] = [layout.opening(Open(*o)) for o in links.items()]
        self.text, self.markup = slots("text"), slots("markup")
        self.present, self.name = slots("present"), slots("name")
        self.position = slots("position")
        # At a listed key, a value that is not in an array is a list of one.
        listed = (state.position for state in states if state.key is not None)
        self.position_in_repeat = layout.slots_of(chain.from_iterable(listed))
        self.is_record = any(state.is_record for state in states)
        self.is_covered = is_covered or bool(self.markup)
        self.is_strict = not self.is_covered and any(s.is_strict for s in states)
        self.children = {n: known[n] for state in states for n in state.children}
        keys = [state.key for state in self.children.values()]
        self.listed = dict.fromkeys(key for key in keys if key is not None)
        self.takes_any = None in keys or bool(repeated)
        self.branches: dict[object, JsonBranch] = {}
        marks = self.opens or self.markup or self.present or self.name or self.position
        self.is_leaf = bool(self.text) and not marks
        self.is_idle = not (names or repeated)

    def branch(self, key: JsonKey) -> JsonBranch:
        like = key if key in self.listed else type(key)
        if like not in self.branches:
            self.branches[like] = self.new_branch(key)
        return self.branches[like]

    def new_branch(self, key: JsonKey) -> JsonBranch:
        known, is_item = self.spots.states, isinstance(key, int)
        carried = self.repeated if is_item else ()
        found = [n for n, state in self.children.items() if state.key in (key, None)]
        wild = tuple(name for name in found if known[name].key is None)
        whole = [n for n in found if known[n].is_whole or (is_item and n in wild)]
        repeated = tuple(name for name in found if name not in whole)
        states = [known[name] for name in (*carried, *found)]
        states += [known[name] for state in states for name in state.shares]
        at_null = sorted(wild, key=repeated.__contains__)
        return JsonBranch(
            self.spots.at((*carried, *whole, *repeated), (), self.is_covered),
            self.spots.at((*carried, *whole), repeated, self.is_covered),
            self.spots.at((*carried, *at_null), (), self.is_covered),
            is_labelled=any(state.name or state.position for state in states),
            is_refused=self.is_strict and not states,
        )

    def misfit(self, kind: type) -> str:
        """Why a value of this kind cannot be here, if it cannot."""
        if self.is_covered or kind is type(None):
            return ""
        if kind is not dict and kind is not list:
            is_lost = self.is_strict and not self.text
            return "no column takes this value; add a COLUMN for it" if is_lost else ""
        wanted = str if kind is dict else int
        if self.takes_any or wanted in map(type, self.listed):
            return ""
        found = "an object" if kind is dict else "an array"
        if self.text:
            advice = 'step into it, or give its COLUMN TYPE="json"'
            return f"{found} stands where a column takes a plain value; {advice}"
        steps = "keys" if kind is dict else "* or [n]"
        advice = f"{found} stands here, and a path steps into one by {steps}"
        return advice if self.listed else ""


class JsonSpots:
    """Each spot is made once, when a value first reaches it."""

    def __init__(self, states: Mapping[str, JsonState]) -> None:
        self.states = states
        self.layout = json_layout(states)
        self.known: dict[object, JsonSpot] = {}
        self.document = self.at((), (next(iter(states)),), False)
        self.root = self.document.branch(1).plain

    def at(
        self, names: tuple[str, ...], repeated: tuple[str, ...], is_covered: bool
    ) -> JsonSpot:
        if (key := (names, repeated, is_covered)) not in self.known:
            self.known[key] = JsonSpot(self, *key)
        return self.known[key]
