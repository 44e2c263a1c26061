"""`errors()`: every violation, and each fault only once."""

import io
import tracemalloc

import pytest

from cases import compiled, descriptor, element, schema, table
from strict_cases import constrained, constraint, errors_of

RECORD = element(
    "r*", "a:int", "b:int", "c?", "d", "e", attributes=["id:ID", "to:IDREF", "size:int"]
).replace('name="size"', 'name="size" use="required"')
LOG = constrained(
    element("log", "head", RECORD, "ref:decimal*"),
    constraint("key", "as", "r", "a"),
    constraint("keyref", "refs", "ref", ".", refer="as"),
)


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    load = descriptor(table("r", 'NODE="r"', 'NODE="a"'))
    return compiled(tmp_path_factory.mktemp("log"), schema(LOG), load, strict=True)


def record(number, children="abcde", attributes='size="1"'):
    inner = "".join(f"<{name}>{number}</{name}>" for name in children)
    return f"<r {attributes}>{inner}</r>"


def log(*lines, head="<head/>"):
    return "\n".join([f"<log>{head}", *lines, "</log>"]).encode()


@pytest.mark.parametrize(
    "faulty",
    [
        record(1, "abxcde"),
        record(1, "axcde"),
        record(1, "bcde"),
        record(1, "abcd"),
        record(1, "abe"),
        record(1, "bacde"),
        record(1, "bcdea"),
        record(1, "eabcd"),
        record(1, "abbbbde"),
        record(1, attributes='Size="1"'),
        record(1).replace("<a>1", "<a><x>1</x><y/>"),
        record(1).replace("<a>1", "<a>one"),
        record(1).replace("<b>", "stray " * 200 + "<b>"),
        '<r size="1">only text</r>',
        "<x><y><z/></y></x>",
        "<head/>",
    ],
)
def test_one_fault_is_one_error_and_hides_no_later_one(parser, faulty):
    lines = [faulty, *map(record, range(2, 60)), record(60, "abcd")]
    assert [line for line, _, _ in errors_of(parser, log(*lines))] == [2, 61]


def test_faults_in_one_element_are_all_listed(parser):
    faulty = record(1, "bxcd", 'id="1" colour="red"').replace("<b>1", "<b>one")
    assert [(path, why[:26]) for _, path, why in errors_of(parser, log(faulty))] == [
        ("/log/r/@id", "in the attribute id, '1' i"),
        ("/log/r/@colour", "the attribute colour is no"),
        ("/log/r", "the required attribute siz"),
        ("/log/r/b", "b is not allowed here; exp"),
        ("/log/r/b", "'one' is not an integer"),
        ("/log/r/x", "x is not allowed here; exp"),
        ("/log/r", "r ends too soon; expected "),
    ]


def test_records_after_a_missing_header_are_checked(parser):
    document = log(record(1), record(2), record(2), head="")
    assert [line for line, _, _ in errors_of(parser, document)] == [2, 4]


@pytest.mark.parametrize("faulty", [record(1.5), record(1.5, "xbde"), "<x>1.5</x>"])
def test_a_reference_to_a_faulty_key_is_no_second_fault(parser, faulty):
    found = errors_of(parser, log(faulty, "<ref>1.5</ref>", "<ref>7</ref>"))
    assert {line for line, _, _ in found} == {2, 4}


def test_each_reference_to_a_missing_id_has_its_line(parser):
    links = ['id="x" to="z"', 'to="y"', 'id="z" to="x"', 'to="y"']
    lines = [record(n, attributes=f'size="1" {each}') for n, each in enumerate(links)]
    found = errors_of(parser, log(*lines))
    assert [each[:2] for each in found] == [(3, "/log/r/@to"), (5, "/log/r/@to")]


def test_it_goes_on_after_an_input_that_cannot_be_read(parser, tmp_path):
    cut = log(record(1, "abcd"), record(2))[:-9]
    found = list(parser.errors([cut, tmp_path / "absent.xml", b"<other/>", log()]))
    assert [error.line for error in found] == [2, 3, 0, 1]
    assert "cut short" in found[1].reason and "absent.xml" in found[2].source


def test_it_streams_in_bounded_memory(tmp_path):
    parser = compiled(tmp_path, schema(element("log", "v:int*")), None, strict=True)

    def peak(count):
        stream = io.BytesIO(log(*[f"<v>x</v>{' ' * 500}"] * count, head=""))
        tracemalloc.start()
        errors = parser.errors(stream, engine="machine")
        assert next(errors).line == 2 and stream.tell() < 1 << 20
        assert sum(1 for _ in errors) == count - 1
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(2000) * 1.2 > peak(8000)


def test_only_a_strict_parser_has_it(parser, tmp_path):
    with pytest.raises(ValueError, match="strict=True"):
        compiled(tmp_path, schema(LOG), None).errors(log())
    with pytest.raises(ValueError, match="rejects"):
        parser.errors(log(), rejects=print)
