"""Rows of a parser in memory cross into other processes, and come back."""

import pickle
import subprocess
import sys

from cases import compiled, descriptor, table

LOAD = descriptor(table("x", 'NODE="x"', 'NAME="class" TYPE="decimal"', 'ATTR="count"'))
DOCUMENT = b'<log><x count="a">1.50</x><x/></log>'
ECHO = """
import pickle, sys
rows = pickle.load(sys.stdin.buffer)
pickle.dump((repr(rows), rows[0].count, rows), sys.stdout.buffer)
"""


def test_rows_keep_their_class(tmp_path):
    first, second = (compiled(tmp_path, None, LOAD) for _ in range(2))
    for parser in first, second:
        rows = parser.read(DOCUMENT)["x"]
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            again = pickle.loads(pickle.dumps(rows, protocol))
            assert again == rows and type(again[0]) is parser.TABLES["x"].row


def test_rows_unpickle_where_their_parser_is_unknown(tmp_path):
    rows = compiled(tmp_path, None, LOAD).read(DOCUMENT)["x"]
    answer = subprocess.check_output(
        [sys.executable, "-c", ECHO], input=pickle.dumps(rows)
    )
    shown, count, returned = pickle.loads(answer)
    assert (shown, count, returned) == (repr(rows), "a", rows)
    assert type(returned[0]) is type(rows[0])
