"""Rejects all through a long input: each is found and placed, whatever read it."""

import cProfile
import json
import pstats
import random
import sys

import pytest

import rowmill
from cases import compiled, descriptor, readers, saved, table

JSON = """<JSONLOADFORMAT><TABLELIST><TABLE NAME="t"><ROW NODE="{}"><COLUMNLIST>
<COLUMN NODE="a" TYPE="integer"/><COLUMN NODE="b" TYPE="integer" LIST="true"/>
</COLUMNLIST></ROW></TABLE></TABLELIST></JSONLOADFORMAT>"""


@pytest.mark.parametrize("type_", ["integer", "string"])
def test_keys_that_come_back_are_rejected_but_not_those_of_a_bad_file(tmp_path, type_):
    load = descriptor(table("t", 'NODE="v" KEY="k"', f'NAME="k" TYPE="{type_}"'))
    parser, rng = compiled(tmp_path, None, load), random.Random(1)
    # Some differ only in their high bits, and some have one hash.
    pool = [n << 40 * (n % 2) for n in range(-300, 300)] + [1 << 40 ^ 0x9E3779B97F, 0]
    files = [rng.choices(pool, k=300) for _ in range(4)]
    texts = ["<log>" + "".join(f"<v>{key}</v>\n" for key in keys) for keys in files]
    source = [(text + "</log>" * (n != 1)).encode() for n, text in enumerate(texts)]
    wanted = list(dict.fromkeys(map(str, files[0] + files[2] + files[3])))
    for read in readers(parser):
        rejects = []
        rows = read(source, rejects=rejects.append, block_size=300)["t"]
        assert [str(key) for (key,) in rows] == wanted
        assert len(rejects) == 900 - len(wanted) + 1


@pytest.mark.parametrize("shape", ["lines", "array", "keyed"])
def test_json_records_are_placed_as_the_machine_places_them(tmp_path, shape):
    rng = random.Random(2)

    def value():
        return "x" if rng.random() < 0.05 else 1

    records = [
        {"b": [value() for _ in range(rng.randrange(3))], "a": value()}
        for _ in range(300)
    ]
    text, node = {
        "lines": ("\n".join(map(json.dumps, records)), "."),
        "array": (json.dumps({"r": records}, indent=1), "r"),
        "keyed": (json.dumps({f"k{n}": r for n, r in enumerate(records)}), "*"),
    }[shape]
    load = JSON.format(node).replace(' NODE="."', "")
    parser = rowmill.compile(descriptor=saved(tmp_path, "d.xml", load))
    found = []
    for options in ({"engine": "machine"}, {}, {"block_size": 300}):
        rejects = []
        tables = parser.read(text.encode(), rejects=rejects.append, **options)
        found.append((tables, rejects))
    assert found[0] == found[1] == found[2]
    bad = [record for record in records if "x" in (record["a"], *record["b"])]
    assert [json.loads(reject.record) for reject in found[0][1]] == bad


def test_a_bad_value_is_placed_beside_one_that_nearly_fills_the_stack(tmp_path):
    load = JSON.replace(' NODE="{}"', "")
    parser = rowmill.compile(descriptor=saved(tmp_path, "d.xml", load))
    limit = sys.getrecursionlimit()
    for depth in range(limit - 120, limit):
        text = f'{{"a":1}}\n{{"z":{"[" * depth}{"]" * depth}}}\n{{"a":"x"}}\n'
        with pytest.raises(rowmill.ParseError, match="not an integer") as caught:
            parser.read(text.encode())
        assert caught.value.line == 3


FIELDS = """<TEXTLOADFORMAT><TABLELIST><TABLE NAME="t"><ROW DELIMITER="{{EMPTYLINE}}">
<COLUMNLIST ASSIGN="="><COLUMN FIELD="a" TYPE="integer" LIST="{}"/></COLUMNLIST>
</ROW></TABLE></TABLELIST></TEXTLOADFORMAT>"""


@pytest.mark.parametrize("is_list", ["true", "false"])
def test_many_faults_in_one_record_cost_no_more_than_their_count(tmp_path, is_list):
    load = saved(tmp_path, "d.xml", FIELDS.format(is_list))
    parser = rowmill.compile(descriptor=load)

    def calls(count):
        text = "".join(f"a=x{n}\n" for n in range(count)) + "\na=1\n\na=y\n"
        profile, rejects = cProfile.Profile(), []
        tables = profile.runcall(parser.read, text.encode(), rejects=rejects.append)
        assert len(tables["t"]) == 1
        assert [r.line for r in rejects] == [1 if is_list == "true" else 2, count + 4]
        return pstats.Stats(profile).total_calls

    _, few, many = map(calls, (3, 50, 200))
    assert many < 6 * few
