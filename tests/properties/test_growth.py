"""The work of compiling, validating and writing grows with a job's width, and no faster. Calls are counted."""

import cProfile
import io
import pstats

import pytest

from cases import compiled, descriptor, element, saved, schema, table
from content_models import xsd_of
from rowmill.analysis.checking import check_parser
from rowmill.compiler.compiler import Compiler
from rowmill.compiler.options import CompileOptions
from rowmill.content.order import ContentOrder
from rowmill.schema.model import Element, Group, Particle, Type
from rowmill.schema.occurrence import fewest_children


def each(template, width):
    return "".join(template.format(n) for n in range(width))


def sampled(record):
    return CompileOptions(samples=f"<log>{record}{record}</log>".encode())


def namesake_attributes(folder, width):
    return sampled("<r" + each(' xmlns:p{0}="urn:{0}" p{0}:a="1"', width) + "/>")


def namesake_elements(folder, width):
    return sampled("<r>" + each('<a xmlns="urn:{}">1</a>', width) + "</r>")


def child_tables(folder, width):
    return sampled("<r>" + each('<w{0}><a x="1"/><a x="2"/></w{0}>', width) + "</r>")


def optional_children(folder, width):
    root = element("log", *(f"c{n}?" for n in range(width)))
    return CompileOptions(saved(folder, "s.xsd", schema(root)), record_unit="2")


def rounds_of_a_unit(folder, width):
    model = f"(first{each(', c{}?', width)})*"
    return CompileOptions(saved(folder, "s.xsd", xsd_of(model)), record_unit="2")


def undeclared_children(folder, width):
    xsd = saved(folder, "s.xsd", schema(element("log", "c?")))
    return CompileOptions(
        xsd, samples=f"<log>{each('<u{0}>1</u{0}>', width)}</log>".encode()
    )


def namesake_headers(folder, width):
    lines = [",".join([cell] * width) for cell in ("a b", "1", "2")]
    return CompileOptions(samples=saved(folder, "a.csv", "\n".join(lines)))


def calls_to_check(job):
    profile = cProfile.Profile()
    assert profile.runcall(check_parser, job).plan
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "job_of",
    [
        namesake_attributes,
        namesake_elements,
        child_tables,
        optional_children,
        rounds_of_a_unit,
        undeclared_children,
        namesake_headers,
    ],
)
def test_three_times_the_width_is_three_times_the_work(tmp_path, job_of):
    _, narrow, wide = (calls_to_check(job_of(tmp_path, n)) for n in (3, 120, 360))
    assert wide < 3.2 * narrow


def calls_to_write(folder, width):
    names = [f"c{n}" for n in range(width)]
    xsd = schema(element("log", element("r*", *names)))
    load = descriptor(table("r", 'NODE="r"', *(f'NODE="{name}"' for name in names)))
    parser, out = compiled(folder, xsd, load), io.BytesIO()
    profile = cProfile.Profile()
    profile.runcall(parser.write, [dict.fromkeys(names, "x")], out)
    assert out.getvalue().count(b">x<") == width
    return pstats.Stats(profile).total_calls


def test_a_writer_of_three_times_the_width_is_three_times_the_work(tmp_path):
    _, narrow, wide = (calls_to_write(tmp_path, n) for n in (3, 120, 360))
    assert wide < 3.2 * narrow


# Each has the form of a member, what stands between members, and the group's bounds.
WIDE_MODELS = {
    "optional elements": ("c{0}?", ",", ""),
    "counted elements": ("c{0}{{0,5}}", ",", ""),
    "optional groups": ("(c{0}, d{0}?)?", ",", ""),
    "repeated sequence": ("c{0}?", ",", "*"),
    "repeated choice": ("c{0}+", "|", "*"),
    "all group": ("c{0}?", "&", ""),
}


def wide_parser(folder, kind, width, first=""):
    """Records `r` of that model, and a column for each `c`."""
    member, between, bounds = WIDE_MODELS[kind]
    model = f"({between.join(map(member.format, range(width)))}){bounds}"
    xsd = xsd_of("(r*)", r=model)
    xsd = xsd.replace('<xs:element name="c0"', first + '<xs:element name="c0"')
    names = [f"c{n}" for n in range(width)] + ["head"] * bool(first)
    columns = (f'NODE="{name}" LIST="false"' for name in names)
    load = descriptor(table("r", 'NODE="r"', *columns))
    return compiled(folder, xsd, load, strict=True)


def calls_of(function, *arguments, **options):
    profile = cProfile.Profile()
    result = profile.runcall(function, *arguments, **options)
    return result, pstats.Stats(profile).total_calls


@pytest.mark.parametrize("kind", WIDE_MODELS)
@pytest.mark.parametrize("engine", ["machine", "patterns"])
def test_validation_is_linear_in_a_models_width(tmp_path, kind, engine):
    def calls(width):
        full = each("<c{0}>x</c{0}>", width)
        document = f"<log><r>{full}</r><r/><r>{full}</r></log>".encode()
        parser = wide_parser(tmp_path, kind, width)
        tables, count = calls_of(parser.read, document, engine=engine)
        assert [row.count("x") for row in tables["r"]] == [width, 0, width]
        return count

    _, narrow, wide = map(calls, (3, 60, 180))
    assert wide < 3.3 * narrow


@pytest.mark.parametrize("kind", WIDE_MODELS)
def test_writing_is_linear_in_a_models_width(tmp_path, kind):
    def calls(width):
        has_nil = not WIDE_MODELS[kind][2]
        head = '<xs:element name="head" type="xs:int" nillable="true"/>' * has_nil
        row = {f"c{n}": "x" for n in range(width)} | ({"head": None} if head else {})
        parser, out = wide_parser(tmp_path, kind, width, head), io.BytesIO()
        _, count = calls_of(parser.write, [row, dict.fromkeys(row) | {"c0": "y"}], out)
        assert out.getvalue().count(b">x<") == width
        assert out.getvalue().count(b"<head ") == 2 * has_nil
        return count

    _, narrow, wide = map(calls, (3, 60, 180))
    assert wide < 3.3 * narrow


def test_a_group_that_is_used_many_times_is_read_once(tmp_path):
    """Unfolded, the content model would have 2**40 particles."""
    a, b = (Particle(Element(name, Type)) for name in "ab")
    content = Particle(Group("sequence", (a, b)))
    for _ in range(40):
        content = Particle(Group("sequence", (content, content)))
    order = ContentOrder(content)
    assert order.may_follow({"b"}, {"a"}) and not order.conflicts()
    assert not order.rounds() and fewest_children(content) == 2**41


def test_a_units_module_and_reading_grow_as_its_sequence_does(tmp_path):
    def costs(width):
        xsd = xsd_of(f"(first{each(', c{}?', width)})*")
        load = descriptor(table("t", 'UNIT="2"', 'NODE="first"'))
        parser = compiled(tmp_path, xsd, load)
        record = "<first>x</first>" + each("<c{}/>", width)
        tables, calls = calls_of(parser.read, f"<log>{record * 3}</log>".encode())
        assert len(tables["t"]) == 3 and not parser.diagnostics
        options = CompileOptions(tmp_path / "schema.xsd", tmp_path / "load.xml")
        return calls, len(Compiler(options).build().source)

    _, narrow, wide = map(costs, (3, 150, 450))
    assert wide[0] < 3.3 * narrow[0] and wide[1] < 3.3 * narrow[1]


def test_checks_read_a_shared_group_once(tmp_path):
    group = '<xs:group name="g{}"><xs:choice>{}</xs:choice></xs:group>'.format
    groups = [group(n, f'<xs:group ref="g{n + 1}"/>' * 2) for n in range(40)]
    root = element("log", element("r*", "c:int", '<xs:group ref="g0"/>'))
    xsd = saved(tmp_path, "s.xsd", schema(root, *groups, group(40, element("z:int"))))
    load = descriptor(table("t", 'NODE="r"', 'NODE="c" TYPE="boolean"'))
    options = CompileOptions(xsd, saved(tmp_path, "d.xml", load))
    (unfilled,) = check_parser(options, writer=True).diagnostics
    assert unfilled.message == "log/r requires the element z, which no COLUMN fills"
    assert check_parser(options).plan


def test_a_finding_whose_example_is_too_deep_goes_without_one(tmp_path):
    holder = '<xs:complexType name="t{}"><xs:sequence>{}</xs:sequence></xs:complexType>'
    inner = '<xs:element name="e" type="t{}"/>'.format
    types = [holder.format(n, inner(n + 1) * (n < 1200)) for n in range(1201)]
    xsd = saved(tmp_path, "s.xsd", schema(element("log", "k?", inner(0)), *types))
    load = saved(tmp_path, "d.xml", descriptor(table("t", 'KEY="k"', 'NODE="k"')))
    (found,) = check_parser(CompileOptions(xsd, load)).diagnostics
    assert (found.code, found.proof) == ("key-may-be-absent", "")
