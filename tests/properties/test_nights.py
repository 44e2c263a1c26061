"""Random nights of a feed, merged into each destination and applied to a plain dict."""

import itertools
import os
import random
from pathlib import Path

import pytest

import rowmill
from cases import descriptor, saved, table
from loads import in_empty_folder  # noqa: F401
from random_cases.cases import seeds
from rowmill.destinations.databases.database import Database
from rowmill.loading.rejects import Rejects

NOTES = table("notes", 'NODE="n"', 'NAME="text"')
LINES = table("lines", 'NODE="l"', 'ATTR="count" TYPE="integer"', children=NOTES)
COLUMNS = 'ATTR="shop"', 'ATTR="no" TYPE="integer"'
DELETED = table("deleted", 'NODE="gone"', *COLUMNS).replace(
    " ", ' DELETES="orders" ', 1
)


def random_file(chance, key):
    """Its text, and its events: a key with an order, or with None for a delete."""
    parts, events = [f"<!-- {chance.random()} -->"], []
    for number in range(chance.randint(1, 8)):
        values = {"shop": chance.choice("ab"), "no": chance.randint(1, 4)}
        own, named = tuple(map(values.get, key)), 'shop="{shop}" no="{no}"'.format(
            **values
        )
        lines = [
            (chance.randint(1, 99), chance.choices("xyz", k=chance.randint(0, 2)))
            for _ in range(chance.randint(0, 2))
        ]
        inner = "".join(
            f'<l count="{count}">{"".join(f"<n>{n}</n>" for n in notes)}</l>'
            for count, notes in lines
        )
        if (kind := chance.random()) < 0.25:
            parts.append(f"<gone {named}/>")
            events.append((own, None))
        elif kind < 0.4 and number:  # a reject, which must not replace the stored order
            parts.append(f'<o {named}>{inner}<l count="many"/></o>')
        else:
            parts.append(f"<o {named}>{inner}</o>")
            events.append((own, (*values.values(), lines)))
    return f"<log>{''.join(parts)}</log>", events


def stored_orders(store, key):
    tables, joined = store.tables(), key[0] if len(key) == 1 else "ID"
    lines, orders = {}, {}
    by_join = {row[joined]: [] for row in tables["orders"]}
    for row in sorted(tables["lines"], key=lambda row: row["ID"]):
        by_join[row["PARENT_ID"]].append(
            (row["count"], lines.setdefault(row["ID"], []))
        )
    for row in sorted(tables["notes"], key=lambda row: row["ID"]):
        lines[row["PARENT_ID"]].append(row["text"])
    for row in tables["orders"]:
        orders[tuple(map(row.get, key))] = row["shop"], row["no"], by_join[row[joined]]
    assert (len(orders), len(lines)) == (len(tables["orders"]), len(tables["lines"]))
    return orders


def killed_at(step, load):
    """Run the load in a process that dies before that many statements or renames.

    If there are fewer, it dies between storing the tables and storing the rejects.
    """
    if not (child := os.fork()):
        count = itertools.count(1)

        def dying(change):
            return lambda *a: os._exit(0) if next(count) == step else change(*a)

        try:
            os.rename, Database.run = dying(os.rename), dying(Database.run)
            Rejects._commit = lambda _: os._exit(0)
            load()
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("seed", seeds(2))
def test_a_destination_agrees_with_a_dict(store, seed):
    chance, key = random.Random(seed), ("shop", "no")[seed % 2 :]
    orders = table(
        "orders", f'NODE="o" KEY="{" ".join(key)}"', *COLUMNS, children=LINES
    )
    parser = rowmill.compile(
        descriptor=saved(Path(), "d.xml", descriptor(orders, DELETED))
    )
    engine = chance.choice(["machine", "patterns", "scanner"])
    options = {"if_exists": "merge", "rejects": "bad.jsonl", "engine": engine}
    expected, sent = {}, []
    os.mkdir("in")

    def load():
        return parser.load("in", store.target, **options)

    for night in range(4):
        before = {own: order for own, order in expected.items() if order}
        for number in range(chance.randint(1, 3)):
            if sent and chance.random() < 0.25:
                text, events = chance.choice(sent), []
            else:
                text, events = random_file(chance, key)
            sent.append(saved(Path("in"), f"{night}-{number}.xml", text).read_text())
            for own, order in events:
                expected[own] = order
        after = {own: order for own, order in expected.items() if order}
        if night and chance.random() < 0.8:
            killed_at(chance.randint(1, 12 if store.kind == "parquet" else 40), load)
            if store.kind != "parquet":  # whose commit the next load finishes or undoes
                assert stored_orders(store, key) in (before, after)
        load()
        assert stored_orders(store, key) == after
        rejects = sum(text.count('"many"') for text in set(sent))
        assert len(Path("bad.jsonl").read_text().splitlines()) == rejects
