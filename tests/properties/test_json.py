"""Random JSON, against a plain walk over what `json.loads` makes of it."""

import json
import random
from collections import Counter
from decimal import Decimal

import pytest

import rowmill
from cases import saved
from random_cases.cases import seeds

KEYS = ["a", "b", "c"]
ODD_KEYS = ["", "*", "a/b", "..", "it's", '"', "\0", "é }", "@id", "[1]", "A", "id"]
SCALARS = [None, True, False, 0, -12, 10**25, 0.5, -1e-7, "", "x", "007", "é\n😀"]
WAYS = [{"engine": "machine"}, {}, {"block_size": 1}, {"block_size": 40}]


def any_value(rng, keys, depth=4):
    roll = rng.random()
    if not depth or roll < 0.35:
        return rng.choice(SCALARS)
    if roll < 0.6:
        return [any_value(rng, keys, depth - 1) for _ in range(rng.randrange(4))]
    own = rng.sample(keys, rng.randrange(4))
    return {key: any_value(rng, keys, depth - 1) for key in own}


def any_maker(rng, keys, depth=4):
    """Makes values of one shape, with gaps."""
    roll = rng.random()
    if not depth or roll < 0.25:
        scalars = rng.sample(SCALARS, 2)
        return lambda: rng.choice(scalars)
    if roll < 0.3:
        return lambda: any_value(rng, keys, 2)
    inner = any_maker(rng, keys, depth - 1)
    if roll < 0.55:
        return lambda: [inner() for _ in range(rng.randrange(4))]
    if roll < 0.65:
        return lambda: {
            f"{rng.randrange(99)}": inner() for _ in range(rng.randrange(3))
        }
    makers = {key: any_maker(rng, keys, depth - 1) for key in rng.sample(keys, 3)}
    return lambda: {key: make() for key, make in makers.items() if rng.random() < 0.8}


def spelled(rng, records):
    options = {"ensure_ascii": rng.random() < 0.5}
    if rng.random() < 0.5:
        return json.dumps(records, indent=rng.choice([None, 1]), **options).encode()
    return "\n".join(json.dumps(record, **options) for record in records).encode()


def leaves(value):
    """Each plain value; a number, as JSON text or as text, by what it is worth."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        yield from (leaf for item in inner for leaf in leaves(item))
    elif isinstance(value, bool):
        yield json.dumps(value)
    elif value is not None:
        is_number = not isinstance(value, str) or value[:1] in tuple("-01")
        yield Decimal(str(value)) if is_number and value != "007" else value


def loaded_leaves(parser, tables):
    for name, rows in tables.items():
        table = parser.TABLES[name]
        for row in rows:
            for column, type_, cell in zip(
                table.columns, table.types, row, strict=True
            ):
                is_made = column == table.key or column in table.joins
                if is_made or column == "key" or column.endswith("_present"):
                    continue
                for leaf in leaves(cell):
                    yield from (
                        leaves(json.loads(leaf))
                        if "json" in type_ and isinstance(leaf, str)
                        else [leaf]
                    )


@pytest.mark.parametrize("seed", seeds(60))
def test_a_draft_loses_no_value(seed, tmp_path):
    rng = random.Random(seed)
    make = any_maker(rng, KEYS + ODD_KEYS)
    records = [make() for _ in range(rng.randrange(2, 12))]
    data = saved(tmp_path, "data.json", spelled(rng, records))
    parser = rowmill.compile(samples=data)
    first, *others = (parser.read(data, **way) for way in WAYS)
    assert all(other == first for other in others)
    assert Counter(loaded_leaves(parser, first)) == Counter(leaves(records))


@pytest.mark.parametrize("seed", seeds(20))
def test_a_saved_draft_reads_the_same(seed, tmp_path):
    from rowmill.compiler.compiler import Compiler
    from rowmill.compiler.options import CompileOptions

    rng = random.Random(seed)
    make = any_maker(rng, ODD_KEYS)
    data = saved(tmp_path, "data.json", spelled(rng, [make() for _ in range(5)]))
    compiler = Compiler(CompileOptions(samples=data))
    text = compiler.format.text(compiler.compile()[0])
    parser = rowmill.compile(descriptor=saved(tmp_path, "load.xml", text))
    assert parser.read(data) == rowmill.compile(samples=data).read(data)


def reached(value, path):
    """(key, position, value) of all that a path leads to."""
    found = [(None, None, value)]
    for step in path:
        found = [member for _, _, value in found for member in members(value, step)]
    return found


def members(value, step):
    if isinstance(value, list) and step == "*":
        yield from ((str(n), n, item) for n, item in enumerate(value, 1))
    elif isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value, 1)
        for place, (key, member) in enumerate(pairs, 1):
            if step not in ("*", key if isinstance(key, str) else f"[{key}]"):
                continue
            if isinstance(member, list):
                yield from ((str(key), n, item) for n, item in enumerate(member, 1))
            elif step == "*":
                yield key, place, member
            elif member is not None:
                yield str(key), 1, member


def outcome(parser, data, **options):
    rejects = []
    try:
        tables = parser.read(data, rejects=rejects.append, **options)
    except rowmill.ParseError as error:
        return str(error)
    return {name: list(map(tuple, rows)) for name, rows in tables.items()}, rejects


@pytest.mark.parametrize("seed", seeds(80))
def test_paths_reach_what_a_walk_does(seed, tmp_path):
    rng = random.Random(seed)
    steps = [*KEYS, "a", "*", "[2]"]
    rows, own, inner = (rng.choices(steps, k=rng.randint(1, 2)) for _ in range(3))
    load = f"""<JSONLOADFORMAT><TABLELIST><TABLE NAME="t"><ROW><COLUMNLIST>
      <COLUMN NAME="v" NODE="{"/".join(own)}" TYPE="json" LIST="true"/></COLUMNLIST>
      <TABLELIST><TABLE NAME="u"><ROW NODE="{"/".join(rows)}"><COLUMNLIST>
        <COLUMN NAME="k" META="element"/><COLUMN NAME="n" META="position"/>
        <COLUMN NAME="v" NODE="{"/".join(inner)}" TYPE="json" LIST="true"/>
      </COLUMNLIST></ROW></TABLE></TABLELIST></ROW></TABLE></TABLELIST></JSONLOADFORMAT>"""
    parser = rowmill.compile(descriptor=saved(tmp_path, "load.xml", load))
    records = [{key: any_value(rng, KEYS) for key in KEYS} for _ in range(25)]
    lines = [json.dumps(record) for record in records]

    def texts(value, path):
        found = (item for _, _, item in reached(value, path))
        compact = {"separators": (",", ":"), "ensure_ascii": False}
        return [None if v is None else json.dumps(v, **compact) for v in found]

    first, *others = (outcome(parser, "\n".join(lines).encode(), **w) for w in WAYS)
    assert all(other == first for other in others)
    tables, rejects = first
    assert all(" stands here" in reject.reason for reject in rejects)
    assert all(reject.record == lines[reject.line - 1] for reject in rejects)
    bad = {reject.line for reject in rejects}
    kept = [record for n, record in enumerate(records, 1) if n not in bad]
    assert tables["t"] == [(texts(r, own), n) for n, r in enumerate(kept, 1)]
    assert [(*row[:3], row[4]) for row in tables["u"]] == [
        (key, position, texts(value, inner), n)
        for n, record in enumerate(kept, 1)
        for key, position, value in reached(record, rows)
    ]
    data = "\n".join(json.dumps(record) for record in kept).encode() or b"[]"
    assert outcome(parser, data) == (tables, [])


@pytest.mark.parametrize("seed", seeds(40))
def test_damage_is_refused_where_the_json_module_refuses_it(seed, tmp_path):
    rng = random.Random(seed)
    load = """<JSONLOADFORMAT><TABLELIST><TABLE NAME="t"><ROW NODE="a"><COLUMNLIST>
      <COLUMN TYPE="json"/></COLUMNLIST></ROW></TABLE></TABLELIST></JSONLOADFORMAT>"""
    parser = rowmill.compile(descriptor=saved(tmp_path, "load.xml", load))
    items = [any_value(rng, ["k", "long", "other"]) for _ in range(6)]
    text = json.dumps({"a": items, "skipped": items}, indent=1)
    for _ in range(20):
        at = rng.randrange(1, len(text) - 1)
        damaged = text[:at] + rng.choice(["", *',:"]0-.\\']) + text[at + 1 :]
        try:
            json.loads(damaged)
        except json.JSONDecodeError as expected:
            errors, line = set(), expected.lineno
            if (
                "trailing comma" in expected.msg
            ):  # from Python 3.13; before, the bracket
                rest = damaged[expected.pos + 1 :]
                line += rest.count("\n") - rest.lstrip().count("\n")
            for way in WAYS:
                with pytest.raises(rowmill.ParseError) as caught:
                    parser.read(damaged.encode(), **way)
                errors.add(str(caught.value))
                is_earlier_fault = "twice in one object" in caught.value.reason
                assert caught.value.line == line or is_earlier_fault
            assert len(errors) == 1
