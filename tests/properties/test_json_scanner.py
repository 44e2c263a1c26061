"""The scanner lane for JSON gives the rows, rejects and errors that the machine gives."""

import json
import random
import warnings

import pytest

import rowmill
from cases import saved
from random_cases.cases import seeds

ORDERS = """<JSONLOADFORMAT UNMAPPED="{}"><TABLELIST><TABLE NAME="t"><ROW><COLUMNLIST>
  <COLUMN NODE="n" TYPE="integer"/><COLUMN NODE="v"/><COLUMN NODE="o/v" NAME="ov"/>
  <COLUMN NODE="tags" LIST="true"/><COLUMN NODE="one"/></COLUMNLIST>
  <TABLELIST><TABLE NAME="u"><ROW NODE="lines"><COLUMNLIST>
    <COLUMN NODE="v"/><COLUMN NODE="é" NAME="e" TYPE="decimal"/>
  </COLUMNLIST></ROW></TABLE></TABLELIST></ROW></TABLE></TABLELIST></JSONLOADFORMAT>"""
SCALARS = r"""
    null true false 0 -0 1.50 -12E+3 1e-400 0.1234567890123456789012 9007199254740993 ""
    "x" "é😀" "\u00e9\u20AC\ud83d\ude00" "\"\\\/\b\f\n\r\t\u0000" "\\ud800" "{\"v\":[,"
    "a_text_that_is_longer_than_two_vectors_of_thirty_two_bytes_each_\n_and_goes_on"
""".split()  # noqa: SIM905
ODD_VALUES = r"""
    01 - 1. .5 1e 1e+ +1 0x1 1_0 NaN -Infinity tru nulll True 'x' "\x" "\u12" "\u12g4"
    "\ud800" "\udc00" "\ud800\u0041" "\ud800\ud800" [] [1] [1,2] [[1]] [1,] [,1] [1} {}
    {,} {"v"} {"v":} {"v":1,} {1:2} {"v":1] {"w":1,"w":2} {"w":null,"\u0077":null}
    1,"v":2 1,"other":2 1,"other":{"a":[{"b":1,"b":1}]} 1,"other":[01] "1"2
""".split()  # noqa: SIM905
ODD_VALUES += ['"a\tb"', '"a\nb"', "1 2", "", "\0", "\f1", "[" * 70 + "]" * 70]
DAMAGE = ["", *',:"{}[]0-.\\ \n\r\0']


def outcome(parser, data, has_rejects, **options):
    rejects, notices = [], []
    options |= {"rejects": rejects.append} if has_rejects else {}
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = parser.to_arrow(data, notices=notices.append, **options)
    except rowmill.ParseError as error:
        return str(error)
    rows = {name: table.to_pylist() for name, table in tables.items()}
    return rows, sorted(map(repr, rejects)), notices


def assert_alike(parser, data, has_rejects, size):
    """Returns the share of the input that the scanner read."""
    wanted = outcome(parser, data, has_rejects, engine="machine")
    found = outcome(parser, data, has_rejects, engine="scanner", block_size=size)
    assert found == wanted, data
    return parser.engine_bytes.get("scanner", 0) / len(data)


def order(rng, number, value=None):
    def spelled(members):
        kept = [pair for pair in members.items() if rng.random() < 0.85]
        colon, comma = rng.choice([(":", ","), (": ", ", "), ("\t: ", " ,")])
        pairs = (f'"{key}"{colon}{own}' for key, own in rng.sample(kept, len(kept)))
        return "{" + comma.join(pairs) + "}"

    def scalar():
        return (
            value if value is not None and rng.random() < 0.4 else rng.choice(SCALARS)
        )

    def array(make):
        return "[" + ", ".join(make() for _ in range(rng.randrange(4))) + "]"

    def line():
        return spelled({"v": scalar(), rng.choice(["é", r"\u00e9"]): "1.10"})

    members = {"n": number, "v": scalar(), "tags": array(scalar), "lines": array(line)}
    members["o"] = rng.choice(["null", spelled({"v": scalar()})])
    return spelled(members | {"one": rng.choice(["[]", f"[{scalar()}]"])})


def joined(rng, records):
    if rng.random() < 0.5:
        return "[" + rng.choice([",", " ,\n"]).join(records) + "]"
    return rng.choice(["\n", "\r\n", "\n\n"]).join(records)


@pytest.fixture(scope="module", params=["skip", "error", "warn"])
def orders(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    load = saved(folder, "load.xml", ORDERS.format(request.param))
    return rowmill.compile(descriptor=load)


def test_the_scanner_reads_every_spelling_of_a_value(orders):
    rng = random.Random(0)
    for size in (60, 200, 200, 700):
        data = joined(rng, [order(rng, n) for n in range(80)]).encode()
        assert assert_alike(orders, data, False, size) > 0.5


def test_the_scanner_gives_what_the_json_module_reads(orders):
    def text(value):
        return json.dumps(value) if isinstance(value, bool) else value

    rng = random.Random(2)
    for _ in range(4):
        records = [order(rng, n) for n in range(80)]
        data = joined(rng, records).encode()
        tables = orders.to_arrow(data, engine="scanner", block_size=100)
        assert orders.engine_bytes["scanner"] > 0.8 * len(data)
        read = [json.loads(each, parse_int=str, parse_float=str) for each in records]
        rows, lines = tables["t"].to_pydict(), tables["u"].to_pydict()
        assert rows["v"] == [text(each.get("v")) for each in read]
        assert rows["ov"] == [text((each.get("o") or {}).get("v")) for each in read]
        assert list(zip(lines["PARENT_ID"], lines["v"], strict=True)) == [
            (number, text(line.get("v")))
            for number, each in enumerate(read, 1)
            for line in each.get("lines", ())
        ]


def test_an_odd_value_or_a_bad_one_fares_as_in_the_machine(orders):
    rng = random.Random(1)
    for value in ODD_VALUES:
        records = [order(rng, n) for n in range(8)]
        records[3] = f'{{"{rng.choice(["v", "one", "n", "other"])}": {value}}}'
        records[5] = order(rng, rng.choice([5, '"five"']), value)
        assert_alike(orders, joined(rng, records).encode(), rng.random() < 0.7, 150)


@pytest.mark.parametrize("seed", seeds(2))
def test_damage_fares_as_in_the_machine(orders, seed):
    rng = random.Random(seed)
    for _ in range(25):
        text = joined(rng, [order(rng, n) for n in range(8)])
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(DAMAGE) + text[at + rng.randrange(2) :]
        assert_alike(orders, text.encode(), rng.random() < 0.5, rng.choice([40, 150]))


def any_maker(rng, depth):
    """Makes values of one shape, with gaps and now and then a stranger."""
    roll = rng.random()
    if not depth or roll < 0.3:
        scalars = rng.sample([None, True, -12, 10**25, 0.5, "", "é\n"], 2)
        return lambda: rng.choice(scalars)
    inner = any_maker(rng, depth - 1)
    if roll < 0.35:
        return lambda: rng.choice([inner(), [inner()], None])
    if roll < 0.6:
        return lambda: [inner() for _ in range(rng.randrange(4))]
    keys = rng.sample(["a", "b", "", "*", "é }", '"', "\0"], 3)
    makers = {key: any_maker(rng, depth - 1) for key in keys}
    return lambda: {key: make() for key, make in makers.items() if rng.random() < 0.8}


@pytest.mark.parametrize("seed", seeds(20))
def test_a_draft_of_any_shape_reads_as_in_the_machine(seed, tmp_path):
    rng = random.Random(seed)
    one, other = any_maker(rng, 3), any_maker(rng, 3)
    records = [json.dumps({"x": one(), "y": other()}) for _ in range(30)]
    text = joined(rng, records)
    if seed % 3 == 0:
        text = f'{{"first": 1, "rows": [{",".join(records)}], "last": 2}}'
    parser = rowmill.compile(samples=saved(tmp_path, "data.json", text))
    assert_alike(parser, text.encode(), False, 50)


def test_more_paths_than_a_tape_holds(orders):
    lines = (json.dumps({"n": n, f"key{n}": None, "v": "x"}) for n in range(2500))
    assert_alike(orders, "\n".join(lines).encode(), True, 1 << 13)
