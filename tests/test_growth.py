"""The compiler's work grows with a job's width, and no faster. Calls are counted."""

import cProfile
import io
import pstats

import pytest

from cases import compiled, descriptor, element, saved, schema, table
from rowmill.checking import check_job
from rowmill.compiler import Job


def each(template, width):
    return "".join(template.format(n) for n in range(width))


def sampled(record):
    return Job(samples=f"<log>{record}{record}</log>".encode())


def namesake_attributes(folder, width):
    return sampled("<r" + each(' xmlns:p{0}="urn:{0}" p{0}:a="1"', width) + "/>")


def namesake_elements(folder, width):
    return sampled("<r>" + each('<a xmlns="urn:{}">1</a>', width) + "</r>")


def child_tables(folder, width):
    return sampled("<r>" + each('<w{0}><a x="1"/><a x="2"/></w{0}>', width) + "</r>")


def optional_children(folder, width):
    root = element("log", *(f"c{n}?" for n in range(width)))
    return Job(saved(folder, "s.xsd", schema(root)), record_unit="2")


def undeclared_children(folder, width):
    xsd = saved(folder, "s.xsd", schema(element("log", "c?")))
    return Job(xsd, samples=f"<log>{each('<u{0}>1</u{0}>', width)}</log>".encode())


def namesake_headers(folder, width):
    lines = [",".join([cell] * width) for cell in ("a b", "1", "2")]
    return Job(samples=saved(folder, "a.csv", "\n".join(lines)))


def calls_to_check(job):
    profile = cProfile.Profile()
    assert profile.runcall(check_job, job).plan
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "job_of",
    [
        namesake_attributes,
        namesake_elements,
        child_tables,
        optional_children,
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
