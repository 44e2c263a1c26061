"""`--if-exists merge`, and the options of a load that runs unattended."""

import json
import os
import shutil
from pathlib import Path

import pytest

import rowmill
from cases import descriptor, saved, table
from loads import in_empty_folder, run  # noqa: F401
from rowmill.destinations.files import parquet_merge

AUTHORS = table("authors", 'NODE="by"', 'NAME="name"')
ID = 'ATTR="id" TYPE="integer"'
ARTICLES = table("articles", 'NODE="a" KEY="id"', ID, 'ATTR="v"', children=AUTHORS)
RELEASED = Path(__file__).parents[1] / "destinations" / "released"


def deleting(target, row, *columns, **more):
    own = table("deleted", row, *columns, **more)
    return own.replace("<TABLE ", f'<TABLE DELETES="{target}" ', 1)


FEED = ARTICLES + deleting("articles", 'NODE="gone"', 'NAME="n"')


def article(id, version, *authors):
    return f'<a id="{id}" v="{version}">{"".join(f"<by>{n}</by>" for n in authors)}</a>'


def merge(target, tables, *bodies, if_exists="merge", **options):
    sources = [f"<log>{body}</log>".encode() for body in bodies]
    load = saved(Path(), "d.xml", descriptor(tables))
    return rowmill.load(
        sources, target, descriptor=load, if_exists=if_exists, **options
    )


def state(store):
    tables = store.tables()
    names = {row["id"]: [] for row in tables["articles"]}
    for row in sorted(tables["authors"], key=lambda row: row["ID"]):
        names[row["PARENT_ID"]].append(row["name"])
    return sorted(
        (row["id"], row["v"], *names[row["id"]]) for row in tables["articles"]
    )


def test_revisions_and_deletes_apply_in_input_order(store):
    first = article(1, "a", "Ann", "Bo") + article(2, "a", "Cy") + article(3, "a", "Di")
    merge(store.target, ARTICLES, first, if_exists="fail")  # which makes foreign keys
    night = [
        article(1, "b", "Ann") + "<gone>2</gone><gone>99</gone>" + article(5, "a", "X"),
        article(1, "c", "Ed") + "<gone>4</gone>" + article(4, "a") + "<gone>5</gone>",
    ]
    result = merge(store.target, FEED, *night)
    assert result.rows == {"articles": 2, "authors": 1}
    assert result.deleted == {"articles": 1}
    assert merge(store.target, FEED, *night).skipped == ["<bytes>"] * 2
    assert state(store) == [(1, "c", "Ed"), (3, "a", "Di"), (4, "a")]
    assert "deleted" not in store.tables()


def test_a_failed_merge_changes_nothing_and_remembers_nothing(store):
    merge(store.target, FEED, article(1, "a", "Ann"))
    for bad in "<a", "<gone/>":
        with pytest.raises(rowmill.ParseError):
            merge(store.target, FEED, article(1, "b", "Bo"), bad)
    assert state(store) == [(1, "a", "Ann")]
    merge(store.target, FEED, article(1, "b", "Bo"))
    assert state(store) == [(1, "b", "Bo")]


def test_tables_that_a_merge_empties_remember_their_inputs(store):
    merge(store.target, FEED, article(1, "a", "Ann"))
    merge(store.target, FEED, "<gone>1</gone>")
    assert merge(store.target, FEED, article(1, "a", "Ann")).skipped
    assert state(store) == []


def test_keys_match_by_value_however_they_are_spelled(store):
    for kind, nights in {
        "decimal": [["1.5", "2"], ["1.50", "2.0"]],
        "datetime": [["2031-01-01T01:00:00+01:00"], ["2031-01-01T00:00:00Z"]],
        "double": [["-0", "NaN"], ["NaN", "0", "NaN"]],
    }.items():
        columns = f'ATTR="id" TYPE="{kind}"', 'ATTR="v"'
        keyed = table(f"by_{kind}", 'NODE="a" KEY="id"', *columns)
        for version, keys in zip("ab", nights, strict=True):
            merge(store.target, keyed, "".join(article(key, version) for key in keys))
        versions = [row["v"] for row in store.tables()[f"by_{kind}"]]
        assert versions == ["b"] * len(nights[0])


@pytest.mark.parametrize("store", ["duckdb"], indirect=True)
def test_a_key_that_cannot_be_widened_is_named(store):
    merge(store.target, ARTICLES, article(1, "a"))
    with pytest.raises(rowmill.DestinationError, match="column id .* give the column"):
        merge(store.target, ARTICLES, article(10**25, "a"))


def test_a_night_says_what_it_did(store):
    os.mkdir("in")
    load = saved(Path(), "d.xml", descriptor(FEED))
    job = {"if_exists": "merge", "allow_empty": True, "rejects": "bad.jsonl"}

    def night(**more):
        return rowmill.load("in", store.target, descriptor=load, **job, **more)

    assert night().loaded == []
    saved(
        Path("in"), "a.xml", f'<log>{article(1, "a", "Ann")}{article("x", "a")}</log>'
    )
    saved(Path("in"), "notes.pdf", "%PDF")
    with pytest.raises(rowmill.ParseError, match="over --max-rejects"):
        night(max_rejects=0)
    result = night(max_rejects=1)
    assert (result.rows, result.rejected) == ({"articles": 1, "authors": 1}, 1)
    assert (result.loaded, result.passed_over) == (["in/a.xml"], ["in/notes.pdf"])
    assert night().skipped == ["in/a.xml"]
    assert state(store) == [(1, "a", "Ann")]


def test_a_key_of_two_columns(store):
    columns = 'ATTR="org"', ID, 'ATTR="v" REQUIRED="true"'
    plain = table("t", 'NODE="a"', *columns, children=AUTHORS)
    keyed = plain.replace('NODE="a"', 'NODE="a" KEY="org id"')
    keyed += deleting("t", 'NODE="gone"', 'ATTR="id"', 'ATTR="org"')
    old = '<a org="{}" id="1" v="old"><by>{}</by></a>'
    merge(
        store.target, plain, "".join(old.format(o, o) for o in "abc"), if_exists="fail"
    )
    merge(store.target, keyed, '<a org="a" id="1" v="new"/><gone org="c" id="1"/>')
    assert sorted(row[:3] for row in store.tuples("t")) == [
        ("a", 1, "new"),
        ("b", 1, "old"),
    ]
    assert [row[0] for row in store.tuples("authors")] == ["b"]
    with pytest.raises(rowmill.DestinationError):
        merge(store.target, keyed, old.format("b", "again"), if_exists="append")
    if store.kind != "parquet":
        with pytest.raises(Exception, match="(?i)not.null"):
            store.run('UPDATE t SET "v" = NULL')


def test_rows_below_go_in_recursive_tables_and_in_those_of_earlier_loads(store):
    inner = '<TABLE REF="articles"><ROW NODE="a"/></TABLE>'
    tree = table(
        "articles", 'NODE="a" KEY="id"', ID, 'ATTR="v"', children=inner + AUTHORS
    )
    deep = (
        f'<a id="1"><a id="2">{article(3, "a", "Ann")}</a></a>{article(4, "a", "Bo")}'
    )
    merge(store.target, tree, deep)
    revised = '<a id="1"><a id="5"><a id="6"/></a></a><a id="1" v="b"/>'
    merge(store.target, tree.replace(AUTHORS, ""), revised)
    assert state(store) == [(1, "b"), (4, "a", "Bo")]


def test_a_child_with_a_key_can_be_deleted_and_cannot_repeat():
    keyed = ARTICLES.replace('NODE="by"', 'NODE="by" KEY="name"')
    keyed += deleting("authors", 'NODE="gone"', 'NAME="name"')
    merge("out", keyed, article(1, "a", "Ann", "Bo"), article(1, "b", "Ann", "Bo"))
    moved = (
        f'{article(2, "a", "Cy")}<gone>Cy</gone><gone>Bo</gone>{article(3, "a", "Bo")}'
    )
    result = merge("out", keyed, moved)
    assert (result.rows["authors"], result.deleted) == (1, {"authors": 1})
    assert merge(
        "out", keyed, article(7, "a", "X", "X") + article(8, "a"), rejects="bad"
    ).rejected
    with pytest.raises(rowmill.DestinationError, match="'Y' in two rows"):
        merge("out", keyed, article(4, "a", "Y") + article(5, "a", "Y"))


def test_tables_with_generated_keys_say_how_to_get_a_key(store):
    merge(
        store.target,
        ARTICLES.replace(' KEY="id"', ""),
        article(7, "a"),
        if_exists="fail",
    )
    with pytest.raises(rowmill.DestinationError, match='KEY="id".*new destination'):
        merge(store.target, ARTICLES, article(1, "b"))


@pytest.mark.parametrize("store", ["parquet", "sqlite", "duckdb"], indirect=True)
def test_the_first_releases_tables_take_a_merge(store):
    shutil.unpack_archive(RELEASED / "outputs.tar.xz", "old", filter="data")
    name = "tables" if store.kind == "parquet" else f"shop.{store.kind}"
    if store.kind == "duckdb":
        pytest.importorskip("duckdb", "2.0")
    os.rename(f"old/described/{name}", store.target)
    before = {name: len(rows) for name, rows in store.tables().items()}

    def merge_by(key):
        text = (RELEASED / "shop.load.xml").read_text()
        load = saved(
            Path(), "d.xml", text.replace('NODE="order"', f'NODE="order" KEY="{key}"')
        )
        job = {
            "schema": RELEASED / "shop.xsd",
            "descriptor": load,
            "if_exists": "merge",
        }
        return rowmill.load(RELEASED / "first.xml", store.target, **job)

    with pytest.raises(rowmill.DestinationError, match="new destination"):
        merge_by("placed")
    assert merge_by("placed total").rows == before
    assert {name: len(rows) for name, rows in store.tables().items()} == before


@pytest.mark.parametrize("store", ["sqlite", "postgresql"], indirect=True)
def test_a_join_column_gets_one_index(store):
    for version in "ab":
        merge(store.target, FEED, article(1, version, "Ann"))
    listing = "SELECT indexdef FROM pg_indexes WHERE tablename = 'authors'"
    if store.kind == "sqlite":
        listing = "SELECT sql FROM sqlite_master WHERE type = 'index'"
    with store.connected() as connection:
        indexes = connection.execute(listing).fetchall()
    assert sum("PARENT_ID" in (sql or "") for (sql,) in indexes) == 1


@pytest.mark.parametrize("format", ["JSON", "TEXT"])
def test_json_and_text_keep_the_order_of_deletes(format):
    events = [("put", 1), ("drop", 1), ("drop", 2), ("put", 2), ("put", 3)], [
        ("drop", 3)
    ]
    if format == "JSON":
        load = table("t", 'NODE="put" KEY="id"', 'NAME="id"')
        load += deleting("t", 'NODE="drop"', 'NAME="id"')
        line = '{{"{}": {}}}\n'
    else:
        row, id, fields = (
            'DELIMITER="{EOL}" WHERE="^%s"',
            'NAME="id" INDEX="2"',
            'SEPARATOR=","',
        )
        load = table("t", row % "put" + ' KEY="id"', id, fields=fields)
        load += deleting("t", row % "drop", id, fields=fields)
        line = "{},{}\n"
    saved(Path(), "d.xml", descriptor(load, root="").replace("XML", format))
    sources = ["".join(line.format(*e) for e in each).encode() for each in events]
    result = rowmill.load(sources, "t.parquet", descriptor="d.xml", if_exists="merge")
    assert result.rows == {"t": 1}
    assert (
        pytest.importorskip("pyarrow.parquet").read_table("t.parquet")["id"][0].as_py()
        == "2"
    )


def test_what_cannot_be_merged_is_refused_before_any_input_is_read():
    with pytest.raises(rowmill.DestinationError, match="articles has no KEY"):
        merge("out", ARTICLES.replace(' KEY="id"', ""), "<a")
    with pytest.raises(rowmill.DestinationError, match="cannot merge into csv"):
        merge("out", ARTICLES, "<a", format="csv")
    with pytest.raises(rowmill.CompileError, match="cannot-delete"):
        merge(
            "out",
            ARTICLES + deleting("articles", 'NODE="g"', 'NAME="d" TYPE="date"'),
            "",
        )
    assert merge("out", FEED, "<gone>1</gone>", if_exists="fail").rows["deleted"] == 1


def test_inputs_with_one_name_are_counted_and_remembered_apart():
    bodies = article(1, "a"), "<a", article(2, "a") + article(3, "a")
    merge("out", ARTICLES, *bodies, rejects="bad.jsonl")
    [load] = json.loads(Path("out/_rowmill.parquet.loads").read_text())["loads"]
    assert [input["rows"] for input in load["inputs"]] == [
        {"articles.parquet": 1},
        {"articles.parquet": 2},
    ]


def test_too_many_rejects_store_nothing():
    body = "".join(article(id, "a") for id in [*range(8), "x", "y"])
    for limit in 1, "19.9%":
        with pytest.raises(rowmill.ParseError, match="over --max-rejects"):
            merge("out", FEED, body, rejects="bad", max_rejects=limit)
    assert not os.path.exists("out")
    assert merge("out", FEED, body, rejects="bad", max_rejects="20%").rejected == 2
    for options in {"max_rejects": 1}, {"rejects": "bad", "max_rejects": "many"}:
        with pytest.raises(ValueError, match="--max-rejects"):
            merge("out", FEED, body, **options)


def test_a_night_with_no_input_writes_only_its_summary():
    saved(Path(), "d.xml", descriptor(FEED))
    os.mkdir("in")
    saved(Path("in"), "notes.pdf", "%PDF")
    words = [
        "load",
        "-d",
        "d.xml",
        "in",
        "none/*.xml",
        "-o",
        "out",
        "--rejects",
        "bad",
        "--summary",
        "s.json",
    ]
    run(*words, status=1)
    run(*words, "--allow-empty")
    assert sorted(os.listdir()) == ["d.xml", "in", "s.json"]
    assert json.loads(Path("s.json").read_text())["passed_over"] == ["in/notes.pdf"]
    run(*words, "typo", "--allow-empty", status=1)
    assert "no summary" in run(*words[:-1], "d.xml", status=1)


def test_one_line_of_json_lines_is_drafted_as_many_are():
    result = rowmill.load(saved(Path(), "a.jsonl", '{"v": 1}\n'), "out")
    assert result.rows == {"records": 1}


def test_parquet_with_no_record_shows_another_key_by_its_children():
    merge("out", ARTICLES, article(1, "a", "Ann"), if_exists="fail")
    os.remove("out/_rowmill.parquet.loads")
    with pytest.raises(rowmill.DestinationError, match='KEY="v"'):
        merge("out", ARTICLES.replace('KEY="id"', 'KEY="v"'), article(1, "b"))
    assert merge("out", ARTICLES, article(1, "b")).rows["articles"] == 1


@pytest.mark.parametrize("store", ["parquet"], indirect=True)
@pytest.mark.parametrize("revised", [1, 4, 9, 20])
def test_parquet_keys_are_found_across_batches(store, monkeypatch, revised):
    monkeypatch.setattr(parquet_merge, "_ROWS_AT_ONCE", 4)
    merge(store.target, ARTICLES, "".join(article(n, "a", n) for n in range(41)))
    keys = range(40, 40 - 2 * revised, -2)
    merge(store.target, ARTICLES, "".join(article(n, "b") for n in keys))
    wanted = [(n, "b") if n in keys else (n, "a", str(n)) for n in range(41)]
    assert state(store) == wanted
