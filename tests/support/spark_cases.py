"""Documents to split, and what their tables must be, however they were split."""

import gzip
import pickle
from collections import defaultdict

import pyarrow.parquet as pq

from cases import descriptor, element, saved, schema, table
from rowmill.api import Parser
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions
from rowmill.loading.options import LoadOptions
from rowmill.spark.keys import KeyRepeat, keys_in
from rowmill.spark.loading import load_on_cluster
from rowmill.spark.splits import InputSplit

ORDER = element(
    "order*",
    "at:dateTime?",
    "total:decimal?",
    "note?",
    element("line*", "sku", "n:integer"),
    attributes=["number:integer"],
)
XSD = schema(
    element("log", "shop?", element("clerk*", "name"), ORDER, "signed?", "tag*")
)
LINES = table("lines", 'NODE="line"', 'NODE="sku"', 'NODE="n"')
OWN = ('ATTR="number"', 'NODE="at"', 'NODE="total"', 'NODE="note"')
ORDERS = table("orders", 'NODE="order"', *OWN, 'NODE="../shop"', children=LINES)
CLERKS = table("clerks", 'NODE="clerk"', 'NODE="name"')
UNDER_A_ROOT = descriptor(
    table("logs", 'NODE="log"', 'NODE="shop"', children=CLERKS + ORDERS), root=""
)
KEYED = descriptor(table("orders", 'NODE="order" KEY="number"', *OWN, children=LINES))
TWO_COLUMN_KEY = descriptor(
    table(
        "orders",
        'NODE="order" KEY="shop number"',
        *OWN,
        'NODE="../shop"',
        children=LINES,
    )
)
HEAD = "<log>\n<shop>Süd</shop><clerk><name>a</name></clerk>\n"


def order(number, inside=""):
    lines = "".join(
        f"<line><sku>s{number}</sku><n>{n}</n></line>" for n in range(number % 3)
    )
    return f'<order number="{number}">{inside}{lines}</order>\n'


def log(count=300, odd=None, tail="", start=0):
    """`odd` has the text that stands for some of the orders."""
    numbers = range(start, start + count)
    orders = "".join((odd or {}).get(n) or order(n) for n in numbers)
    return f"{HEAD}{orders}{tail}</log>\n"


# The driver reads the start of the input itself. What follows this, only tasks see.
FILLER = gzip.compress(log(1, start=-1, tail=" " * 2**22).encode(), 1)


def job_in(folder, xsd, load, **more):
    return CompileOptions(
        saved(folder, "schema.xsd", xsd), saved(folder, "load.xml", load), **more
    )


class NoProgress:
    def begin(self, activity, total):
        pass

    def advance(self, count):
        pass


class InProcess:
    """Runs a task twice, as a retry would, and sends everything as Spark does."""

    def __init__(self):
        self.rounds, self.sent = [], b""

    def spread(self, task, items):
        if isinstance(items[0], InputSplit):
            self.rounds.append(len(items))
        self.sent = pickle.dumps((task, items))
        task, items = pickle.loads(self.sent)
        task(items[0])
        return pickle.loads(pickle.dumps(list(map(task, items))))

    def repeated_keys(self, parts, columns, since, most):
        firsts, repeats = {}, []
        for number, part in sorted(parts.items()):
            for key in (
                key for keys in keys_in(part, columns) for key in keys.to_pylist()
            ):
                if firsts.setdefault(key, number) < number >= since:
                    repeats.append(KeyRepeat(key, firsts[key], number))
        return repeats[:most]


def load_with(cluster, job, paths, output, split_bytes, if_exists="fail", **more):
    more |= {"if_exists": if_exists, "spark": "local", "split_bytes": split_bytes}
    options = LoadOptions(output, **more)
    return load_on_cluster(Compiler(job), paths, options, NoProgress(), cluster)


def stored(output):
    tables = output.glob("*.parquet")
    return {path.stem: pq.read_table(path).to_pylist() for path in tables}


def renumbered(tables, descriptions):
    """Generated keys, which must rise, counted from 1 as a single process does."""
    ranks = defaultdict(dict)
    for name, rows in tables.items():
        if descriptions[name].is_key_generated:
            keys = [row[descriptions[name].key] for row in rows]
            assert keys == sorted(set(keys))
            ranks[name] = {key: n for n, key in enumerate(keys, 1)} | {None: None}
    for name, rows in tables.items():
        own = descriptions[name]
        for column, owner in {own.key: name, **own.joins}.items():
            for row in rows if descriptions[owner].is_key_generated else ():
                row[column] = ranks[owner][row[column]]
    return tables


def in_one_process(job, paths):
    tables = Parser(Compiler(job)).to_arrow(paths)
    return {name: rows.to_pylist() for name, rows in tables.items()}
