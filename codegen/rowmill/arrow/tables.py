"""The layout of the scanner's tables, which the kernels read and Python writes.

A *node* is a name as one context spells it: an element, an attribute, or a whole
`xmlns:p="..."` that turns one element node into another. Its *actions* are runs of a
shared table.

A row in the *arena* is a header, its numbers and its texts. A text cell is
`heap offset << 32 | length`, 0 if absent and NIL if nil. A link is the arena position of
its target, or OUTSIDE.
"""

import numpy as np

NODE = np.dtype(
    [
        (
            "owner",
            np.int32,
        ),  # the key of the node that it is looked up under, plus a kind
        ("length", np.int32),
        ("name", np.int32),  # in the pool
        ("key", np.int32),
        ("flags", np.int32),
        (
            "member",
            np.int32,
        ),  # of a unit's run; for a declaration, the node that it leads to
        # Where each run of actions starts; it ends where the next starts.
        ("conflicts", np.int32),
        ("opens", np.int32),
        ("constants", np.int32),
        ("texts", np.int32),  # for an attribute, its fields
        ("markups", np.int32),
        ("closes", np.int32),
        ("run", np.int32),
        ("end", np.int32),
        ("stamp", np.int64),  # the last tag that had this attribute
    ],
    align=True,
)
ACTION = np.dtype(
    [(name, np.int32) for name in ("code", "frame", "cell", "at", "length")]
)

ELEMENT, ATTRIBUTE, DECLARATION, NODE_KINDS = range(4)

# Flags
DECLINED, KEEPS_TEXT, REFUSES_TEXT, IS_NIL, HOLDS_UNIT, HAS_ONE_CHILD, IS_SPECIAL = (
    1 << bit for bit in range(7)
)

# Actions. OPEN's `cell` is the row's width, and LINK's `at` is the target frame.
OPEN, LINK, POSITION, CONSTANT, DEFAULT, STORE = range(6)

# While a row is open, its ordinal's cell has the row of its frame that was open before.
HEADER = 2  # cells: `frame | start of its top element << FRAME_BITS`, then its ordinal
FRAME_BITS = 20
OUTSIDE = 1
NIL = -1 << 63
LENGTH = (1 << 32) - 1

MOST_DEPTH = 512
MOST_ATTRIBUTES = 1024

# Why a scan stopped
STOPPED, UNKNOWN_NAME, FULL = range(3)


OPEN_ELEMENT = np.dtype(
    [(name, np.int64) for name in ("node", "children", "top", "start", "run")]
)
# Of a frame's rows. Cell n is column `column + n`, and the texts start at cell `texts`.
SHAPE = np.dtype([(name, np.int64) for name in ("column", "texts", "width")])
# Of a column: where it starts in each buffer (-1 if it needs none), and its bytes so far.
PLACE = np.dtype([(name, np.int64) for name in ("offsets", "validity", "text", "size")])
