"""Drafts that survive stray text, lone inner records and several roots."""

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import rowmill
from cases import compiled, descriptor, element, saved, schema, table, tables_of
from rowmill.cli import main


def drafted(*documents):
    sources = [document.encode() for document in documents]
    return tables_of(rowmill.compile(samples=sources), sources)


def posts(count, strays):
    items = (
        f"<item><title>Post {n}</title>{strays.get(n, '')}\n<n>{n}</n></item>\n"
        for n in range(count)
    )
    return f"<log>{''.join(items)}</log>"


@pytest.mark.parametrize("stray", ["'", "oops", "a  long   one " * 40 + "."])
def test_stray_text_gets_a_column_beside_the_others(stray):
    strays = {3: stray, 250: stray}
    assert drafted(posts(300, strays)) == {
        "item": [(strays.get(n), f"Post {n}", n, n + 1) for n in range(300)]
    }


def test_an_element_may_hold_text_here_and_children_there():
    document = "<r><x><at><zip>10</zip></at></x><x><at> unknown </at></x><x/></r>"
    assert drafted(document) == {
        "x": [(None, 10, 1), ("unknown", None, 2), (None, None, 3)]
    }


def test_text_between_records_leaves_their_table_as_it_is():
    document = f"<r>Orders: {'<x><a>1</a></x>' * 200},<x><a>2</a></x></r>"
    tables = drafted(document)
    assert tables["r"] == [("Orders: ,", 1)] and tables["x"][-2:] == [
        (1, 200),
        (2, 201),
    ]


@pytest.mark.parametrize(
    "titles",
    [
        ["On <i>E. coli</i> today"],
        ["Plain", "Also plain", "<i>E. coli</i>."],
        ["<i>Whole</i>", "H<sub>2</sub>O"],
    ],
)
def test_prose_stays_prose(titles):
    records = "".join(f"<x><t>{title}</t></x>" for title in titles * 2)
    rows = drafted(f"<r>{records}</r>")["x"]
    assert [row[1] for row in rows] == [f"<t>{title}</t>" for title in titles * 2]


def test_stray_text_against_a_schema_is_taken_without_that_of_the_children(tmp_path):
    xsd = schema(element("log", element("item*", "title", "n:int")))
    document = posts(2, {1: "oops"})
    parser = compiled(tmp_path, xsd, None, samples=document.encode())
    assert tables_of(parser, document)["item"][1] == ("oops", "Post 1", 1, 2)


def test_a_load_finds_stray_text_after_what_it_samples(tmp_path):
    data = saved(tmp_path, "a.xml", posts(30_000, {29_999: "'"}))
    arguments = ["load", str(data), "-o", str(tmp_path / "out"), "--format", "csv"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    lines = (tmp_path / "out/item.csv").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("item,title,n,ID", "',Post 29999,29999,30000")


@pytest.mark.parametrize("order", [1, -1])
def test_an_append_keeps_one_column_for_an_elements_text(tmp_path, order):
    plain = "<r><x><at>here</at></x><x><at>there</at></x></r>"
    either = "<r><x><at><zip>10</zip></at></x><x><at>unknown</at></x></r>"
    out = tmp_path / "out"
    for document in [plain, either][::order]:
        data = saved(tmp_path, "a.xml", document)
        arguments = ["load", str(data), "-o", str(out), "--if-exists", "append"]
        assert CliRunner().invoke(main, arguments).exit_code == 0
    stored = pq.read_table(out / "x.parquet").to_pydict()
    assert {"here", "there", "unknown"} <= set(stored["at"]) and 10 in stored["at_zip"]


def test_own_text_is_refused_inside_what_is_taken_whole(tmp_path):
    columns = 'NAME="own" META="text"', 'NAME="all" TYPE="xml"'
    with pytest.raises(rowmill.CompileError, match="takes it whole"):
        compiled(tmp_path, None, descriptor(table("t", 'NODE="item"', *columns)))


def test_a_single_inner_element_of_its_parents_name_is_a_row():
    document = '<r><task n="a"/><task n="b"><task n="c"/></task><task n="d"/></r>'
    rows = drafted(document)["task"]
    assert [(row[0], row[-1]) for row in rows] == [
        *(("a", None), ("b", None), ("c", 2), ("d", None))
    ]


def test_tables_that_two_roots_would_name_alike_are_named_after_them():
    roots = {"posts": "row", "users": "row", "tags": "tag"}
    documents = (f'<{r}><{e} k="1"/><{e} k="2"/></{r}>' for r, e in roots.items())
    assert list(drafted(*documents)) == ["posts_row", "users_row", "tag"]
