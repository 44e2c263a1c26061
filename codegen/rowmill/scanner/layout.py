"""The layout of the arrays that the kernels and Python share.

A *node* is a name as it is spelled under one parent: an element, an attribute, or a whole
`xmlns:p="..."` that turns one element node into another. Its *actions* are slices of a
shared array. Node 0 is none, and is declined.

A row in the *arena* is a header, its numbers and its texts. A text cell is
`heap offset << 32 | length`, 0 if absent and NIL if nil. A link is the arena position of
its target, or OUTSIDE.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np


def record(names: str, type_: Any = np.int64) -> list[tuple[str, Any]]:
    return [(name, type_) for name in names.split()]


ACTION_RUNS = "conflicts opens constants texts markups closes run"
NODE = np.dtype(
    # In the pool: the name; and the spelling to expect, from its indentation on.
    record("name length lead span flags", np.int32)
    + record("table cell", np.int32)  # of its first text action
    + record("owner key", np.int32)  # it is looked up by its parent's key plus its kind
    + record("member", np.int32)  # of a unit; or the node that a declaration leads to
    + record("group", np.int32)  # see State.child_groups
    + record(ACTION_RUNS + " end", np.int32)  # each run ends where the next starts
    + record("rule", np.int32)  # where a scan is validated, what it writes in the trace
    + record("stamp"),  # the last tag that had this attribute
    align=True,
)
ELEMENT, ATTRIBUTE, DECLARATION, NODE_KINDS = range(4)
FIRST_CHILD, FIRST_ATTRIBUTE, NEXT, _, GUESSES = range(5)
(
    DECLINED,
    KEEPS_TEXT,
    REFUSES_TEXT,
    IS_NIL,
    IS_LEAF,
    HOLDS_UNIT,
    HAS_ONE_CHILD,
    IS_SPECIAL,
    IS_TRIMMED,
    IS_GATHERED,
    TRACES_TEXT,
    ONLY_ELEMENTS,
    REFUSES_EMPTINESS,
) = (1 << bit for bit in range(13))

# `at` and `length` are of a constant. OPEN's `cell` is the width, LINK's `at` the target.
ACTION = np.dtype(record("code table cell at length", np.int32))
OPEN, LINK, POSITION, CONSTANT, DEFAULT, STORE = range(6)

# A header is `table | origin << TABLE_BITS` and the ordinal. While the row is open, the
# ordinal's cell has the row of its table that was open before.
HEADER = 2
TABLE_BITS = 20
CELL_PADDING = 8
OUTSIDE = 1
NIL = -1 << 63
LENGTH = (1 << 32) - 1

WIDTH = 32  # of a vector, in bytes
HEAP_PADDING = 4 * WIDTH
MOST_SCALE = 18  # ten to this power fits in a word
MOST_DEPTH = 512
MOST_ATTRIBUTES = 1024

# `group` is the last among its children, and `groups` has a bit for each earlier one.
OPEN_ELEMENT = np.dtype(record("node children top start run guess_at group groups"))
STATE = np.dtype(
    # The first six are as of the last whole child.
    record("done children done_used done_top done_traced done_origin")
    + record("stop end largest")  # bounds
    + record("why owner name length bucket")  # of a stop, and the name that caused it
    + record("stamp used origin after_child collecting attributes gathers last_entity")
    + record("traced traced_by_child")  # the trace's size, now and at `after_child`
)
STOPPED, UNKNOWN_NAME, FULL = range(3)

# The shape of a raw table's rows. Cell n is column `column + n`, and the texts start at cell `texts`.
SHAPE = np.dtype(record("column texts width"))
# Where a column starts in each buffer (-1 if it needs none), and its bytes so far.
PLACE = np.dtype(record("offsets validity text size"))

# An entity of a DTD: the reference and its text, each as a word and a length.
ENTITY = np.dtype(record("spelling length text size"))

# An event of the trace is a word, `rule << 32 | length`, and then that many bytes of text.
# An element's attributes come before its start tag, and its text comes with its end tag.
EVENT_SIZE = 8
END_TAG = 0  # in place of a rule
# An element's first state, or 0 for an attribute. The number of attributes that it requires,
# or 1 for such an attribute. The column that its text is checked in, or 0.
RULE = np.dtype(record("state required column"))
MAY_END = 1  # the bit of a state's number that says that the content is complete
MOVE = np.dtype(record("key state"))  # from `state << 32 | rule`, in a hash table
NO_MOVE = -2
PROGRESS = np.dtype(record("at depth required children key bucket"))
VALID, INVALID, UNKNOWN_MOVE = range(3)
COLUMN = np.dtype(record("row byte"))

# The buffers that kernels take, by what they hold.
Bytes = Annotated[Any, np.uint8]
Offsets = Annotated[Any, np.int32]
Words = Annotated[Any, np.int64]
Doubles = Annotated[Any, np.float64]
TableShapes = Annotated[Any, SHAPE]
Places = Annotated[Any, PLACE]
Rules = Annotated[Any, RULE]
Moves = Annotated[Any, MOVE]
Progress = Annotated[Any, PROGRESS]
Columns = Annotated[Any, COLUMN]


class ScanBuffers(NamedTuple):
    """The arrays of one scan."""

    data: Bytes
    cells: Words
    heap: Bytes
    trace: Bytes
    state: Annotated[Any, STATE]
    nodes: Annotated[Any, NODE]
    # For each node, the last seen first child, first attribute and next.
    guesses: Offsets
    buckets: Offsets  # an open-addressed hash table of nodes
    pool: Bytes  # names and constants
    actions: Annotated[Any, ACTION]
    seen: Words  # for each member of a unit, the last record that had it
    stack: Annotated[Any, OPEN_ELEMENT]
    current: Words  # by table, the open row
    attributes: Words  # a node and a cell for each kept one of the tag in hand
    entities: Annotated[Any, ENTITY]


# A *tape* has each JSON value of a run, in the order in which they begin. Value 0 is the
# run itself, as an array. A *path* is the keys and array steps that lead to a value; its
# number is its place in a hash table, and the run's is 0.
JSON_OBJECT, JSON_ARRAY, JSON_NULL, JSON_SCALAR = (1 << bit for bit in range(4))
JSON_PATHS = 1 << 12  # places in that table, of which half may be used
JSON_ITEM = -1  # in place of the length of a key, for a step into an array
JSON_PATH = np.dtype(record("is_used above key length last_parent", np.int32))
JSON_TOTALS = np.dtype(record("values paths key_bytes"))


class JsonBuffers(NamedTuple):
    """The arrays of one tape."""

    data: Bytes
    kinds: Bytes  # of each value
    value_paths: Annotated[Any, np.uint16]
    parents: Offsets  # the object or array that each value is in
    offsets: Offsets  # where each value's text starts in the heap
    heap: Bytes
    paths: Annotated[Any, JSON_PATH]
    keys: Bytes  # the last key of each path
    totals: Annotated[Any, JSON_TOTALS]


class FieldBuffers(NamedTuple):
    """The arrays for splitting one block of delimited text."""

    data: Bytes
    marks: Bytes  # WIDTH separators, and then as many quotes
    heap: Bytes  # the text of each field, record by record
    offsets: Offsets  # where each starts in the heap
    sizes: Words  # by column, at least the bytes of its texts
    count: Words  # of the fields in whole records
