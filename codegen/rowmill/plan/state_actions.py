"""The states of the XML machine, as data. `emit.states` turns them into code."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from ..runtime.names import local_name, qualified
from ..runtime.rows.chunks import Opening
from ..runtime.xml.units import Unit

Fields = tuple[str, ...]  # each is written `table.field`
Choice = TypeVar("Choice")

START = "/"  # the state of the document
SKIP = "(skip)"  # the state of whatever the descriptor leaves out
REFUSE = "(refuse)"


class StateActions(NamedTuple):
    """What to do at one kind of element. A name may be `{*}local`, or `*` for any other.

    In `orders`, the state of `price` stores its text in `line.price`, and its attribute
    `currency`, or else the default EUR, in `line.price/@currency`.
    """

    opens: tuple[Opening, ...] = ()
    is_record: bool = False
    attributes: Mapping[str, Fields] = {}  # one without fields is known, and skipped
    attribute_defaults: Mapping[str, str] = {}
    other_attributes: Mapping[str, tuple[str, ...]] = {}  # field -> the names left out
    text: Fields = ()
    text_default: str = ""
    own_text: Fields = ()
    markup: Fields = ()
    constants: Mapping[str, str] = {}
    name: Fields = ()
    namespace: Fields = ()
    type_name: Fields = ()
    position: Fields = ()
    children: Mapping[str, str] = {}
    children_like: str = ""  # a state with the same children
    by_type: Mapping[str, str] = {}  # xsi:type -> the state to take instead
    unit: Unit | None = None
    # Which of "elements", "attributes", "text" and "type" are errors when not taken.
    # A draft from part of the input adds "emptiness", and has `child_groups`.
    refuses: tuple[str, ...] = ()
    child_groups: Mapping[str, int] = {}  # children of different groups never alternate
    plain_type: str = ""  # an xsi:type that says nothing new
    is_envelope: bool = False  # so that what it skips is not unmapped


def raw_table_of(field: str) -> str:
    return field.partition(".")[0]


def look_up(choices: Mapping[str, Choice], name: str) -> Choice | None:
    """What a state's children or attributes have for a name."""
    for key in (name, qualified("*", local_name(name)), "*"):
        if key in choices:
            return choices[key]
    return None
