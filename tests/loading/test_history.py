"""A destination remembers its loads: what is skipped, appended, replaced and refused."""

import gzip
import json
import os
import random
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from cases import descriptor, table
from rowmill.cli import main
from rowmill.destinations import open_destination
from rowmill.loading import storing
from stores import quoted

RECORD = "_rowmill.parquet.loads"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("d.xml", descriptor(table("x", 'NODE="x"', 'NODE="v"')))


def save(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def log(*values):
    return f"<log>{''.join(f'<x><v>{value}</v></x>' for value in values)}</log>"


def orders(*skus_of_each, more=""):
    line = "<line><sku>{}</sku><n>1</n></line>".format
    each = (
        f"<order><no>1</no>{more}{''.join(map(line, s))}</order>" for s in skus_of_each
    )
    return f"<orders>{''.join(each)}</orders>"


def load(target, arguments, status=0):
    """What it said."""
    arguments = ["load", *arguments.split(), "-o", getattr(target, "target", target)]
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return " ".join(done.output.split())


def append(target, arguments, status=0):
    return load(target, f"{arguments} --if-exists append", status)


def values(store, name="x", column="v"):
    return [row[column] for row in store.tables()[name]]


def drop(store, name):
    if store.kind == "parquet":
        os.remove(f"{store.target}/{name}.parquet")
    else:
        store.run(f"DROP TABLE {quoted(name)}")


def forget(store):
    """Leaves the tables as a release that kept no record wrote them."""
    if store.kind == "parquet":
        os.remove(f"{store.target}/{RECORD}")
    else:
        store.run("DROP TABLE _rowmill_loads; DROP TABLE _rowmill_inputs")


def test_known_content_is_skipped_however_it_is_named_or_packed(store):
    load(store, f"-d d.xml {save('a.xml', log('a', 'b'))}")
    save("again.xml.gz", gzip.compress(log("a", "b").encode()))
    with zipfile.ZipFile("more.zip", "w") as archive:
        for name in ("c.xml", "twin.xml"):
            archive.writestr(name, log("c"))
    said = append(store, "-d d.xml again.xml.gz more.zip")
    assert "skipped 2 inputs" in said and "again.xml.gz, more.zip/twin.xml" in said
    assert "nothing new" in append(store, "-d d.xml a.xml more.zip")
    assert values(store) == ["a", "b", "c"]
    append(store, "-d d.xml a.xml --reload")
    assert values(store) == ["a", "b", "c", "a", "b"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "extension, spell",
    [
        ("xml", lambda texts: log(*texts)),
        ("jsonl", lambda texts: "".join(f'{{"v": "{text}"}}\n' for text in texts)),
        ("csv", lambda texts: "v,n\n" + "".join(f"{text},1\n" for text in texts)),
    ],
)
def test_large_inputs_that_differ_only_at_the_end_both_load(pack, extension, spell):
    start = [f"some text {n:030}" for n in range(3000)]
    for name, last in ("1a", "2b", "3a", "4b"):
        save(f"in/{name}.{extension}", pack(spell([*start, last]).encode()))
        append("out.parquet", "in")
    assert pq.read_table("out.parquet")["v"].to_pylist() == [*start, "a", *start, "b"]


def test_an_input_that_was_rejected_whole_is_not_remembered(store):
    save(
        "typed.xml",
        descriptor(table("x", 'NODE="x"', 'NODE="v" PATTERN="(.)" TYPE="integer"')),
    )
    save("a.xml", log(1)), save("b.xml", log(2, "x"))
    append(store, "-d typed.xml a.xml b.xml --rejects bad.jsonl --reject-files", 3)
    assert "skipped" not in append(store, "-d typed.xml b.xml --rejects bad.jsonl", 3)
    assert values(store) == [1, 2]


def test_the_memory_starts_afresh(store):
    save("a.xml", log("a")), save("b.xml", log("b"))
    load(store, "-d d.xml a.xml")
    append(store, "-d d.xml a.xml --table-prefix other_")
    assert values(store, "other_x") == ["a"]
    load(store, "-d d.xml b.xml --if-exists replace")
    append(store, "-d d.xml a.xml b.xml")
    assert values(store) == ["b", "a"]
    drop(store, "x")
    append(store, "-d d.xml a.xml")
    append(store, "-d d.xml b.xml")
    assert values(store) == ["a", "b"]
    assert "skipped" in append(store, "-d d.xml a.xml --table-prefix other_")


def test_an_emptied_table_starts_afresh(database):
    load(database, f"-d d.xml {save('a.xml', log('a'))}")
    database.run("DELETE FROM x")
    append(database, "-d d.xml a.xml")
    assert values(database) == ["a"]


def test_an_input_is_neither_skipped_nor_doubled_for_a_table_that_lacks_it():
    x, y = (table(name, f'NODE="{name}"', 'NODE="v"') for name in "xy")
    load("out", f"-d d.xml {save('a.xml', log('a'))}")
    save("both.xml", descriptor(x, y))
    assert "--reload" in append("out", "-d both.xml a.xml", 1)
    save("other.xml", descriptor(table("x", 'NODE="y"', 'NODE="v"')))
    assert "--reload" in append("out", "-d other.xml a.xml", 1)
    save("wider.xml", descriptor(table("x", 'NODE="x"', 'NODE="v"', 'NODE="w"')))
    assert "skipped" in append("out", "-d wider.xml a.xml")


def test_a_load_that_is_overtaken_by_the_same_input_skips_it(store, monkeypatch):
    save("a.xml", log("a"))
    read = storing.RecordedLoad.read

    def read_while_another_stores(self):
        monkeypatch.setattr(storing.RecordedLoad, "read", read)
        append(store, "-d d.xml a.xml")
        return read(self)

    monkeypatch.setattr(storing.RecordedLoad, "read", read_while_another_stores)
    assert "skipped" in append(store, "-d d.xml a.xml")
    assert values(store) == ["a"]


def test_a_newer_record_is_refused(store):
    load(store, f"-d d.xml {save('a.xml', log('a'))}")
    if store.kind == "parquet":
        save(f"{store.target}/{RECORD}", '{"format": 2}')
    else:
        store.run('UPDATE _rowmill_loads SET "format" = 2')
    assert "upgrade rowmill" in append(store, "-d d.xml a.xml", 1)


def test_the_record_names_each_input_and_damage_to_it_is_reported():
    load("out", f"-d d.xml {save('a.xml.gz', gzip.compress(log('a').encode()))}")
    [entry] = json.loads(Path("out", RECORD).read_text())["loads"]
    assert entry["rows"] == {"x.parquet": 1} and "<TABLE" in entry["descriptor"]
    [input] = entry["inputs"]
    assert (input["name"], input["size"]) == ("a.xml.gz", len(log("a")))
    save(f"out/{RECORD}", "{")
    assert "damaged" in append("out", "-d d.xml a.xml.gz", 1)


def test_a_drafted_append_keeps_its_tables_and_gains_new_paths(store):
    append(store, save("1.xml", orders("AB", "C")))
    append(store, save("2.xml", orders("D", "E", more="<by>Ann</by>")))
    notes = '<note k="a">1</note><note k="b">2</note>'
    append(store, save("3.xml", orders("F", more=notes).replace("<n>", "<m>5</m><n>")))
    assert values(store, "order_line", "sku") == list("ABCDEF")
    assert values(store, "order_line", "m") == [None] * 5 + [5]
    assert values(store, "order", "by") == [None, None, "Ann", "Ann", None]
    [added] = store.tables().keys() - {"order", "order_line"}
    assert values(store, added, "PARENT_ID") == [5, 5]
    assert "skipped 3" in append(store, "1.xml 2.xml 3.xml")


@pytest.mark.parametrize("more", ["", "--rejects bad.jsonl"])
def test_a_drafted_append_that_needs_another_shape_is_refused(more):
    load("out", save("1.xml", orders("A", "B")))
    said = append("out", f"{save('2.xml', orders('CD', 'E'))} {more}", 1)
    assert (
        "--if-exists replace" in said
        and pq.read_table("out/order.parquet").num_rows == 2
    )


DAYS = {
    "json": (
        '{"a": 1, "l": [{"k": 1}]}\n{"a": 2, "l": []}\n',
        '{"b": {"c": true}, "l": [{"k": 2, "j": "x"}]}\n',
        {"records": [{"a": 1}, {"a": 2}, {"b_c": True}], "l": [{"k": 1}, {"k": 2, "j": "x"}]},
    ),
    "csv": (
        "a,b\n01,x\n02,y\n",
        "c,a\nz,3\nw,4\n",
        {"records": [{"a": "01", "b": "x"}, {"a": "02", "b": "y"}, {"a": "3", "c": "z"}, {"a": "4", "c": "w"}]},
    ),
    "xml": (
        "<r><x><a_b>p</a_b></x><x><a_b>q</a_b></x></r>",
        '<r><x><a><b>s</b></a></x><x xmlns:m="urn:m"><m:a_b>t</m:a_b></x></r>',
        None,
    ),
}  # fmt: skip


@pytest.mark.parametrize("extension", DAYS)
def test_a_column_keeps_its_meaning_in_each_format(extension):
    *days, expected = DAYS[extension]
    for day, text in enumerate(days):
        append("out", save(f"{day}.{extension}", text))
    found = {
        file.stem: [
            {k: v for k, v in row.items() if v is not None and not k.endswith("ID")}
            for row in pq.read_table(file).to_pylist()
        ]
        for file in Path("out").glob("*.parquet")
    }
    if expected:
        assert found == expected
    else:
        assert [row.get("a_b") for row in found["x"]] == ["p", "q", None, None]
        assert [list(row.values()) for row in found["x"][2:]] == [["s"], ["t"]]


def test_a_drafted_append_follows_recursion_to_any_depth():
    def tree(depth):
        return f"<n><v>{depth}</v>{tree(depth - 1) * 2 if depth else ''}</n>"

    for depth in (3, 1, 4):
        append("out", save("a.xml", f"<r>{tree(depth) * 2}</r>"))
    [file] = Path("out").glob("*.parquet")
    assert pq.read_table(file)["v"].drop_null().length() == 2 * (15 + 3 + 31)


def test_a_new_path_far_into_an_append_is_typed_by_all_its_values():
    load("out", save("1.xml", log("a", "b")))
    records = "<x><v>a</v><w>1</w></x>" * 60_000 + "<x><w>01</w><z>late</z></x>"
    append("out", save("2.xml", f"<log>{records}</log>"))
    last = pq.read_table("out/x.parquet").to_pylist()[-1]
    assert (last["w"], last["z"]) == ("01", "late")


def test_other_documents_get_tables_of_their_own():
    append("out", save("1.xml", orders("AB", "C")))
    append("out", save("2.xml", log("a", "b")))
    append("out", save("3.xml", orders("D", "E")))
    rows = {f.stem: pq.read_table(f).num_rows for f in Path("out").glob("*.parquet")}
    assert rows == {"order": 4, "order_line": 5, "x": 2}


def test_an_empty_columnlist_may_not_move_a_value_on_an_append():
    row = '<TABLE NAME="o"><ROW NODE="order"><COLUMNLIST TYPE="BOTH"/></ROW></TABLE>'
    save("open.xml", descriptor(row, root='NODE="orders"'))
    append("out", f"-d open.xml {save('1.xml', orders('AB', 'C'))}")
    append("out", f"-d open.xml 1.xml {save('2.xml', orders('DE', more='<by>A</by>'))}")
    said = append("out", f"-d open.xml {save('3.xml', orders('F', 'G'))}", 1)
    assert "what is stored in o_line.sku would go to" in said


def test_a_drafted_append_onto_tables_without_a_record_needs_their_shape(store):
    load(store, save("1.xml", orders("AB", "C")))
    forget(store)
    for other in (
        orders("D", "E"),
        orders("", ""),
        orders("DE", "F", more="<by>A</by>"),
    ):
        assert "with -d" in append(store, save("2.xml", other), 1)
    append(store, save("2.xml", orders("DE", "F")))
    assert values(store, "order_line", "sku") == list("ABCDEF")


@pytest.mark.parametrize("is_recorded", [True, False])
def test_replace_removes_the_old_children_and_nothing_else(store, is_recorded):
    load(store, save("1.xml", orders("AB", "C")))
    load(store, f"-d d.xml {save('a.xml', log('a'))}")
    if not is_recorded:
        forget(store)
    said = load(store, f"{save('2.xml', orders('', ''))} --if-exists replace")
    assert "order_line" in said and set(store.tables()) == {"order", "x"}


@pytest.mark.parametrize("is_recorded", [True, False])
@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_replace_removes_the_old_children_among_text_files(format, is_recorded):
    load("out", f"{save('1.xml', orders('AB', 'C'))} --format {format}")
    if not is_recorded:
        os.remove(f"out/_rowmill.{format}.loads")
    load(
        "out", f"{save('2.xml', orders('', ''))} --format {format} --if-exists replace"
    )
    assert [file.stem for file in Path("out").glob(f"*.{format}")] == ["order"]


def test_replace_does_not_guess_whose_child_a_file_is():
    load("out", save("1.xml", orders("AB", "C")))
    load("out", f"-d d.xml {save('a.xml', log('a'))}")
    os.remove(f"out/{RECORD}")
    os.rename("out/order_line.parquet", "out/lines.parquet")
    assert "lines.parquet may join" in load(
        "out", "a.xml -d d.xml --if-exists replace", 1
    )


@pytest.mark.parametrize("bad", [log("x", "y"), log(1, 2)[:-9]])
def test_a_load_of_nothing_but_rejects_stores_nothing(store, bad):
    save("typed.xml", descriptor(table("x", 'NODE="x"', 'NODE="v" TYPE="integer"')))
    load(store, f"-d typed.xml {save('a.xml', log(7))}")
    options = (
        f"-d typed.xml {save('b.xml', bad)} --if-exists replace --rejects bad.jsonl"
    )
    assert "b.xml" in load(store, options, 1) and values(store) == [7]


def test_a_rejects_file_that_cannot_be_written_stores_nothing():
    save("a.xml", log("a")), save("cut.xml", "<log>")
    for rejects in ("a.xml/bad.jsonl", "out.jsonl"):
        load("out.jsonl", f"-d d.xml a.xml cut.xml --rejects {rejects}", 1)
    assert not os.path.exists("out.jsonl")


def test_rejects_that_lose_their_place_late_are_kept_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    save("a.xml", log("a")), save("cut.xml", "<log>")
    options = "--format jsonl --if-exists replace --rejects out/x.jsonl"
    said = load("out", f"-d d.xml a.xml cut.xml {options}", 3)
    assert json.loads(Path("out/x.jsonl").read_text())["v"] == "a"
    assert json.loads(Path(said.split()[-1]).read_text())["source"] == "cut.xml"


def test_whole_documents_count_as_records():
    save("a.xml", "<r><v>a</v></r>"), save("b.xml", "<r><v>b</v></r>")
    said = load("out", "a.xml b.xml --rejects bad.jsonl")
    assert "2 records read = 2 loaded" in said


@pytest.mark.parametrize("output", ["in", "in/out", "in/out.jsonl"])
def test_a_load_reads_neither_its_output_nor_its_rejects(output):
    save("in/a.jsonl", '{"a": 1}\n{"a": 2}\n{"a\n'), save("in/notes.pdf", "%PDF")
    for _ in range(2):
        options = "--format jsonl --if-exists replace --rejects in/bad.jsonl"
        said = load(output, f"in {options}", 3)
        assert "3 records read = 2 loaded" in said
        assert "passed over 1 file: 'in/notes.pdf'" in said


def test_the_record_is_undone_with_the_rows():
    save("keyed.xml", descriptor(table("x", 'NODE="x" KEY="v"', 'NODE="v"')))
    append("out.sqlite", f"-d keyed.xml {save('a.xml', log('a'))}")
    append("out.sqlite", f"-d keyed.xml {save('b.xml', log('b', 'a'))}", 1)
    with closing(sqlite3.connect("out.sqlite")) as connection:
        names = connection.execute("SELECT name FROM _rowmill_inputs").fetchall()
    assert names == [("a.xml",)]


@pytest.mark.parametrize("option, cell", [("", "'=1+1"), ("--formulas keep", "=1+1")])
def test_the_command_marks_formulas_in_csv(option, cell):
    said = load("out.csv", f"-d d.xml {save('a.xml', log('=1+1'))} {option}")
    assert cell in Path("out.csv").read_text().replace(",", " ").split()
    assert ("--formulas" in said) == (not option)


def test_a_folder_forgets_a_table_that_was_replaced_as_a_single_file():
    load("out", f"-d d.xml {save('a.xml', log('a'))}")
    load("out/x.parquet", f"-d d.xml {save('b.xml', log('b'))} --if-exists replace")
    append("out", "-d d.xml a.xml")
    assert pq.read_table("out/x.parquet")["v"].to_pylist() == ["b", "a"]


def test_replace_removes_the_children_of_a_table_that_was_dropped():
    load("out", save("1.xml", orders("AB", "C")))
    os.remove("out/order.parquet")
    load("out", f"{save('2.xml', orders('', ''))} --if-exists replace")
    assert not os.path.exists("out/order_line.parquet")


def test_a_drafted_append_keeps_the_zeros_of_a_decimal():
    days = ("1.10", "2.20"), ("3.10", "4.20"), ("5.5", "6.25")
    for day in days:
        append("out.sqlite", save("a.xml", log(*day)))
    with closing(sqlite3.connect("out.sqlite")) as connection:
        stored = [v for (v,) in connection.execute("SELECT v FROM x")]
    assert stored == [text for day in days for text in day]


def remove_parents(target, how):
    if target == "out":
        rows = pq.read_table("out/order.parquet")
        os.remove("out/order.parquet")
        if how != "DROP TABLE":
            pq.write_table(rows[:0], "out/order.parquet")
    else:
        with closing(sqlite3.connect(target)) as connection, connection:
            connection.execute(f'{how} "order"')


def column_of(target, name, column):
    if target == "out":
        return pq.read_table(f"out/{name}.parquet")[column].to_pylist()
    with closing(sqlite3.connect(target)) as connection:
        return [v for (v,) in connection.execute(f'SELECT {column} FROM "{name}"')]


def save_orders_descriptors(row=""):
    lines = table("line", 'NODE="line"', 'NODE="sku"')
    for name, children in (("both.xml", lines), ("parent.xml", "")):
        order = table("order", f'NODE="order" {row}', 'NODE="no"', children=children)
        save(name, descriptor(order, root='NODE="orders"'))


@pytest.mark.parametrize("how", ["DROP TABLE", "DELETE FROM"])
@pytest.mark.parametrize("target", ["out", "out.sqlite"])
@pytest.mark.parametrize("second", ["both.xml", "parent.xml"])
def test_rows_that_lost_their_parents_join_to_no_new_ones(target, how, second):
    save_orders_descriptors()
    load(target, f"-d both.xml {save('1.xml', orders('AB', 'C'))}")
    remove_parents(target, how)
    append(target, f"-d {second} {save('2.xml', orders('D'))}")
    assert column_of(target, "order", "ID") == [3]
    new = [3] if second == "both.xml" else []
    assert column_of(target, "line", "PARENT_ID") == [1, 1, 2, *new]


@pytest.mark.parametrize("target", ["out", "out.sqlite"])
@pytest.mark.parametrize("row, if_exists", [("", "fail"), ('KEY="no"', "append")])
def test_keys_that_cannot_avoid_rows_without_parents_are_refused(
    target, row, if_exists
):
    save_orders_descriptors(row)
    load(target, f"-d both.xml {save('1.xml', orders('AB'))}")
    remove_parents(target, "DROP TABLE")
    said = load(target, f"-d parent.xml 1.xml --if-exists {if_exists}", 1)
    assert "the old rows of line" in said


def rows_of_inputs(target):
    [entry] = open_destination(target, None, "append").history()
    return {
        input.name: {t.removesuffix(".parquet"): n for t, n in input.rows.items()}
        for input in entry.inputs
    }


def test_the_record_keeps_the_row_counts_of_each_input(store):
    save("a.xml", log("a", "b")), save("b.xml", log("c"))
    load(store, "-d d.xml a.xml b.xml")
    assert rows_of_inputs(store.target) == {"a.xml": {"x": 2}, "b.xml": {"x": 1}}


@pytest.mark.parametrize("engine", ["machine", "patterns", "scanner"])
def test_each_row_of_many_small_documents_is_known_by_its_input(engine):
    lines = table("line", 'NODE="line"', 'NODE="sku"', 'NAME="file" META="file"')
    order = table("order", 'NODE="order"', 'NODE="no"', children=lines)
    save("both.xml", descriptor(order, root='NODE="orders"'))
    rng, counts, skus = random.Random(1), {}, []
    for number in range(400):
        name = f"in/{number:03}.xml"
        own = [[name] * rng.randrange(3) for _ in range(rng.randrange(4))]
        odd = rng.choice(["", "", "", "", f"<n{number}/>", "<?pi?>", "<!-- -->"])
        save(name, orders(*own, more=odd) + " " * rng.choice([0, 20_000]))
        counts[name] = +Counter(order=len(own), line=sum(map(len, own)))
        skus += [name] * counts[name]["line"]
    said = load("out", f"-d both.xml in --engine {engine}")
    assert engine in said and rows_of_inputs("out") == counts
    stored = pq.read_table("out/line.parquet").to_pydict()
    assert stored["file"] == stored["sku"] == skus


def test_rejected_rows_are_not_counted_for_their_input():
    save("typed.xml", descriptor(table("x", 'NODE="x"', 'NODE="v" TYPE="integer"')))
    save("a.xml", log(1, "x", 2)), save("b.xml", log(3)[:-1]), save("c.xml", log(4))
    load("out", "-d typed.xml a.xml b.xml c.xml --rejects bad.jsonl", 3)
    assert rows_of_inputs("out") == {"a.xml": {"x": 2}, "c.xml": {"x": 1}}


def test_small_files_get_no_rows_of_a_larger_one_that_was_scanned_ahead():
    expected = []
    for number in range(90):
        own = [f"{number:0100}"] * (1300 if number % 30 == 29 else 200)
        save(f"in/{number:02}.xml", log(*own))
        expected += own
    load("out", "-d d.xml in --engine scanner --threads 2")
    assert pq.read_table("out/x.parquet")["v"].to_pylist() == expected


def test_replace_removes_an_old_parent_that_new_rows_would_join_to():
    load("out", save("1.jsonl", '{"no":1,"l":[{"s":"a"},{"s":"b"}]}\n{"no":2}\n'))
    save("2.json", '{"no":7,"l":[{"s":"x"},{"s":"y"}]}')
    assert "records.parquet is removed" in load("out", "2.json --if-exists replace")
    assert not os.path.exists("out/records.parquet")


def test_a_table_is_not_written_over_an_input():
    save("n/records.csv", "a,b\n1,2\n"), save("n/b.csv", "a,b\n3,4\n")
    assert "is an input" in load("n", "n --format csv --if-exists replace", 1)
    os.symlink("n/records.csv", "link.csv")
    assert "is an input" in load("n", "link.csv --format csv --if-exists replace", 1)
    assert Path("n/records.csv").read_text() == "a,b\n1,2\n"
