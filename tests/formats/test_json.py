"""JSON: descriptors, drafts, faults and generated modules."""

import gzip
import io
import json
import runpy
import tracemalloc
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

import rowmill
from cases import command, saved, table

ROOT = Path(__file__).parents[2]
WAYS = [{"engine": "machine"}, {}, {"block_size": 1}, {"block_size": 30}]


@pytest.fixture
def parser(tmp_path):
    def make(*tables, root="", **options):
        text = f"<JSONLOADFORMAT {root}><TABLELIST>{''.join(tables)}</TABLELIST></JSONLOADFORMAT>"
        return rowmill.compile(descriptor=saved(tmp_path, "d.xml", text), **options)

    return make


def tables_of(parser, text):
    """The rows, once the machine, the lane and Arrow have agreed on them."""
    data = text.encode() if isinstance(text, str) else text
    found = []
    for way in WAYS:
        read = parser.read(data, **way)
        found.append({name: list(map(tuple, rows)) for name, rows in read.items()})
        found.append(
            {
                name: [(*r.values(),) for r in rows.to_pylist(maps_as_pydicts="strict")]
                for name, rows in parser.to_arrow(data, **way).items()
            }
        )
    assert all(each == found[0] for each in found), found
    return found[0]


def error_of(parser, text, **options):
    errors = []
    for way in WAYS:
        with pytest.raises(rowmill.ParseError) as caught:
            parser.read(
                text.encode() if isinstance(text, str) else text, **way, **options
            )
        errors.append(caught.value)
    assert len(set(map(str, errors))) == 1, errors
    return errors[0]


def drafted(text):
    parser = rowmill.compile(samples=text.encode())
    return {
        name: [dict(zip(parser.TABLES[name].columns, row, strict=True)) for row in rows]
        for name, rows in tables_of(parser, text).items()
    }


@pytest.mark.parametrize(
    "data",
    [
        b'[{"a":1},{"a":2}]',
        b'{"a":1}\r\n\r\n{"a":2}\r\n',
        b'{"a":1}\r{"a":2}',
        b'{\n"a": 1\n}{\n"a": 2\n}',
        b'[{"a":1}]\n[]\n[{"a":2}]\n',
        '[{"a":1},{"a":2}]'.encode("utf-8-sig"),
        '[{"a":1},{"a":2}]'.encode("utf-16"),
        gzip.compress(b'{"a":1}\n{"a":2}', mtime=0),
    ],
)
def test_each_top_level_record_is_the_root(parser, data):
    found = tables_of(parser(table("t", "", 'NODE="a" TYPE="integer"')), data)
    assert found == {"t": [(1, 1), (2, 2)]}


@pytest.mark.parametrize(
    "text, rows",
    [('[["x",[1,2]],["y"]]', 2), ('["x",[1,2]]\n["y"]', 2), ('["x",[1,2]]', 1)],
)
def test_records_that_are_arrays(parser, text, rows):
    load = table("t", "", 'NODE="[1]"', 'NODE="[2]" LIST="true"')
    assert (
        tables_of(parser(load), text)["t"]
        == [("x", ["1", "2"], 1), ("y", [], 2)][:rows]
    )


def test_numbers_stay_as_written(parser):
    columns = ['NODE="n"', 'NAME="d" NODE="n" TYPE="decimal"', 'NODE="w" TYPE="json"']
    text = '{"n": 0.10, "w": [1.0E+2, "1", {"é": true}, null]}'
    assert tables_of(parser(table("t", "", *columns)), text)["t"] == [
        ("0.10", Decimal("0.10"), '[1.0E+2,"1",{"é":true},null]', 1)
    ]


def test_null_markers_apply_to_a_value_that_is_taken_whole(parser):
    made = parser(table("t", "", 'NODE="a" TYPE="json" NULL="{}|[]"'))
    rows = tables_of(made, '{"a": {}}\n{"a": [1.0]}\n{"a": [ ]}')["t"]
    assert rows == [(None, 1), ("[1.0]", 2), (None, 3)]


def test_ancestors_predicates_and_alternatives(parser):
    columns = [
        'NODE="sku|code"',
        'NODE="../shop"',
        "NAME='net' NODE=\"price[kind='net']/amount\"",
        'NAME="second" NODE="tags[2]"',
        'NAME="all" NODE="sku|tags" LIST="true"',
    ]
    text = """{"items": [
        {"tags": ["p", "q"], "sku": "a", "price": [{"amount": 2, "kind": "gross"}, {"amount": 1, "kind": "net"}], "on": true},
        {"code": "b", "on": false}, {"code": "c", "on": true}], "shop": "late"}"""
    load = table("t", "NODE=\"items[on='true']\"", *columns)
    assert tables_of(parser(load), text)["t"] == [
        ("a", "late", "1", "q", ["p", "q", "a"], 1),
        ("c", "late", None, None, [], 2),
    ]


def test_maps(parser):
    columns = [
        'NAME="a" NODE="sizes/*" MAP="." TYPE="integer"',
        'NAME="b" NODE="labels/*/text" MAP=".."',
        'NAME="c" NODE="tags/v" MAP="../k"',
    ]
    text = """{"sizes": {"s": 1, "m": null}, "labels": {"en": {"text": "Tea"}},
        "tags": [{"v": "x", "k": "one"}, {"k": "two", "v": "y"}]} {}"""
    assert tables_of(parser(table("t", "", *columns)), text)["t"] == [
        ({"s": 1, "m": None}, {"en": "Tea"}, {"one": "x", "two": "y"}, 1),
        ({}, {}, {}, 2),
    ]


def test_quoted_keys(parser):
    nodes = ["'a/b'", "'*'", "''", r"'it\'s\n'", "first name", "@id", "a.b", "'..'"]
    keys = ["a/b", "*", "", "it's\n", "first name", "@id", "a.b", ".."]
    columns = [f'NAME="c{n}" NODE="{node}"' for n, node in enumerate(nodes)]
    text = json.dumps(dict(zip(keys, keys, strict=True)))
    assert tables_of(parser(table("t", "", *columns)), text)["t"] == [(*keys, 1)]


def test_ref_follows_recursion(parser):
    load = table("t", "", 'NODE="n"', children='<TABLE REF="t" NODE="kids"/>')
    text = '{"kids": [{"kids": [{"n": "c"}], "n": "b"}, {"n": "d"}], "n": "a"}'
    assert tables_of(parser(load), text)["t"] == [
        ("a", 1, None),
        ("b", 2, 1),
        ("c", 3, 2),
        ("d", 4, 1),
    ]


@pytest.mark.parametrize(
    "member, path, words",
    [
        ('"a": "x"', "/r/a", "'x' is not an integer"),
        ('"a": [1, 2]', "/r/a", 'LIST="true"'),
        ('"a": {"b": 1}', "/r/a", 'TYPE="json"'),
        ('"z": 1, "z": 1', "/r/z", "twice"),
        (r'"y": "\\\": :", "z" : {"\\": 1}, "z": "12:30"', "/r/z", "twice"),
        ('"z": [NaN]', "/r/z", "NaN is not JSON"),
        ('"z": -Infinity', "/r/z", "-Infinity is not JSON"),
        (r'"z": "\ud83d"', "/r/z", "surrogate"),
        (r'"z": "\\ud83d\ude00"', "/r/z", "surrogate"),
        ('"z": 01', "/r", "expected a comma or }"),
        ('"z": 1,', "/r", "trailing comma stands before this }"),
        ('"z": [1, ]', "/r/z", "trailing comma stands before this ]"),
        ('"z": 1,,', "/r", "expected a key"),
        ("'z': 1", "/r", "double quotes"),
        ('"z": "\t"', "/r/z", "control character"),
        ('"z": ' + "[" * 20_000, "/r/z", "--max-depth"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_has_its_line_and_path(parser, member, path, words):
    text = '{"r": [{"a": 1},\n{"a": 2},\n{' + member + '},\n{"a": 3}]}'
    error = error_of(parser(table("t", 'NODE="r"', 'NODE="a" TYPE="integer"')), text)
    assert (error.line, error.path) == (3, path) and words in error.reason


@pytest.mark.parametrize(
    "data, words",
    [
        (b"", "empty"),
        (b'[{"a": 1}', "cut short"),
        (b'{"a": "x', "unterminated string"),
        (b'{"a": 1}]', "expected a value"),
        (b'[{"a": 1},\n]', "trailing comma stands before this ]"),
        (b'{"a": 1},\n{"a": 2},', "trailing comma follows a record"),
        (b'// saved\n{"a": 1}', "no comments"),
        (b'{"a": 1 /* one */}', "no comments"),
        (b'```json\n{"a": 1}\n```', "Markdown fence"),
        (b"{'a': 1}", "straight double quotes"),
        ('{"a": \u201cx\u201d}'.encode(), "straight double quotes"),
        (b'{"a": None}', "true, false or null"),
        (b"2031-01-02", "expected one value"),
        (b'{"a": "\xe9"}', "E9 are not valid"),
        (b'[{"a": 1}, [{"a": 2}]]', "an array stands here"),
        (b'[%s{"a": {}}]' % (b"{}," * 100), "at character 308"),
    ],
)
def test_bad_inputs(parser, data, words):
    assert words in error_of(parser(table("t", "", 'NODE="a"')), data).reason


def test_limits(parser):
    load = parser(table("t", "", 'NODE="a"'))
    deep = '{"a": "x", "b": ' + "[" * 3000 + "]" * 3000 + "}"
    assert load.read(deep.encode())["t"] == [("x", 1)]
    assert "3 deep" in error_of(load, '{"b":[[[]]]}', limits=rowmill.Limits(3)).reason
    long = json.dumps({"a": "x" * 99})
    assert "50 bytes" in error_of(load, long, limits=rowmill.Limits(value=50)).reason


def test_unmapped_data_is_an_error_if_the_descriptor_says_so(parser):
    columns = ["NODE=\"p[k='a']/v\""]
    load = parser(table("t", "", *columns, 'NODE="p[1]/k"'), root='UNMAPPED="error"')
    assert tables_of(load, '{"p": {"k": "a", "v": "x"}}')["t"] == [("x", "a", 1)]
    assert error_of(load, '{"q": 1}').path == "/q"
    assert "malformed" in error_of(load, "// a note\n{}").reason
    assert error_of(load, '{"p": 1}').path == "/p"
    text = '{"p": [{"k": "a", "v": "x"},\n{"k": "b", "v": "y"}]}'
    assert error_of(load, text).line == 2


@pytest.mark.parametrize("way", WAYS)
def test_a_bad_line_goes_whole_and_the_rest_is_loaded(parser, way):
    lines = table("l", 'NODE="l"', 'TYPE="integer"')
    load = parser(table("t", 'KEY="k"', 'NODE="k"', children=lines))
    bad = ['{"k":"b","l":[1,"x"]}', '{"k":"a"}', '{"k":"c","l":[1', "oops", '{"k":NaN}']
    text = "\n".join(['{"k":"a","l":[1]}', *bad, '{"k":"z","l":[2]}'])
    rejects = []
    found = load.read(text.encode(), rejects=rejects.append, **way)
    assert found == {"t": [("a",), ("z",)], "l": [(1, 1, "a"), (2, 2, "z")]}
    assert [reject.record for reject in rejects] == [
        "\n".join(bad[:1]),
        bad[1],
        "\n".join(bad[2:4]),
        bad[4],
    ]


@pytest.mark.parametrize("way", WAYS)
def test_in_one_value_the_records_are_the_items_that_repeat(parser, way):
    load = parser(table("t", 'NODE="r"', 'NODE="a" TYPE="integer"'))
    good, broken = b'{"r": [{"a": 1}, {"a": "x"}, {"a": 3}]}', b'{"r": [{"a": 4}, {'
    rejects = []
    found = load.read([broken, good], rejects=rejects.append, **way)
    assert found == {"t": [(1, 1), (3, 2)]}
    assert [reject.record for reject in rejects] == [None, '{"a": "x"}']


def test_an_array_under_a_key_streams(parser):
    def peak(count):
        record = b'{"a": "%s"},' % (b"x" * 200)
        source = io.BytesIO(b'{"data": {"items": [%s{}]}}' % (record * count))
        tracemalloc.start()
        assert sum(len(rows) for _, rows in load.batches(source)) == count + 1
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    load = parser(table("t", 'NODE="data/items"', 'NODE="a"'))
    assert peak(60_000) < 1.2 * peak(15_000)


def test_a_draft_types_cautiously():
    text = """[
      {"n": 1, "d": 1, "s": "12", "day": "2031-01-02", "mix": 1, "odd": {"a": 1}, "none": null, "hollow": {}, "one": "x"},
      {"n": 2, "d": 0.5, "s": "13", "day": null, "mix": "n/a", "odd": 2, "late": true, "one": ["y", "z"]}]"""
    first, second = drafted(text)["records"]
    assert first == {
        **{"n": 1, "d": Decimal(1), "s": 12, "day": date(2031, 1, 2), "mix": "1"},
        **{"odd": '{"a":1}', "none": None, "hollow": "{}", "one": ["x"]},
        **{"late": None, "ID": 1},
    }
    assert (second["mix"], second["odd"], second["late"]) == ("n/a", "2", True)


def test_a_draft_finds_keys_that_are_data():
    text = """{"stock": {"1001": {"n": 5}, "1002": {"n": 6}}, "rates": {"2031-01-02": 1.5},
        "days": {"1": [], "2": ["x"]}, "grid": [[1, 2], [3]]}"""
    assert drafted(text) == {
        "root": [
            {
                "rates": {"2031-01-02": Decimal("1.5")},
                "days": {"1": "[]", "2": '["x"]'},
                "ID": 1,
            }
        ],
        "stock": [
            {"key": "1001", "n": 5, "ID": 1, "PARENT_ID": 1},
            {"key": "1002", "n": 6, "ID": 2, "PARENT_ID": 1},
        ],
        "grid": [
            {"value": [1, 2], "ID": 1, "PARENT_ID": 1},
            {"value": [3], "ID": 2, "PARENT_ID": 1},
        ],
    }


def test_an_empty_columnlist_takes_what_no_listed_table_does(parser):
    load = table("t", "", children=table("l", 'NODE="lines"', 'NODE="a"'))
    text = b'{"to": {"city": "Bergen"}, "lines": [{"a": 1, "skipped": 2}]}'
    made = parser(load, samples=text)
    assert made.TABLES["t"].columns == ("to_city", "ID")
    assert tables_of(made, text) == {"t": [("Bergen", 1)], "l": [("1", 1, 1)]}
    assert error_of(made, '{"to": {"zip": 1}}').path == "/to/zip"


@pytest.mark.parametrize(
    "column, words",
    [
        ('NODE="a=b"', "in quotes"),
        ('NODE="[0]"', "from 1"),
        ('ATTR="a"', "no attribute ATTR"),
        ('TYPE="xml"', 'TYPE="json"'),
        ('META="type"', "is for XML alone"),
    ],
)
def test_descriptor_faults(parser, column, words):
    with pytest.raises(rowmill.CompileError, match=words):
        parser(table("t", "", column))


def test_load_needs_no_descriptor_and_sees_late_paths(tmp_path):
    lines = ['{"n": 1, "pad": "%s"}' % ("x" * 1000)] * 1200 + [
        '{"n": 0.5, "late": "x"}'
    ]
    done = command(
        "load", "-", "-o", tmp_path, "--format", "csv", stdin="\n".join(lines).encode()
    )
    assert done.returncode == 0, done.stderr
    rows = (tmp_path / "records.csv").read_text().splitlines()
    assert (rows[0], rows[-1]) == ("n,pad,late,ID", "0.5,,x,1201")


def test_the_photo_catalogue_reads_alike_from_xml_and_json():
    def photos(kind):
        stem = ROOT / "generated_examples" / f"photos_{kind}" / f"photos_{kind}"
        return runpy.run_path(f"{stem}.py")["read"](f"{stem}.{kind}")["photos"]

    assert photos("xml") == photos("json")
    assert [(photo.albums, photo.tags) for photo in photos("json")] == [
        (["coast", "2031"], ["boats", "fog", "dawn"]),
        (["hills"], []),
        ([], ["unsorted"]),
    ]
