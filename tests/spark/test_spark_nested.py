"""Nested tables on Spark. The tasks run in this process."""

import pytest

from cases import saved
from rowmill.api import Parser
from rowmill.compiler.compiler import Compiler
from spark_cases import (
    KEYED,
    UNDER_A_ROOT,
    XSD,
    InProcess,
    job_in,
    load_with,
    log,
    stored,
)


def nested_rows(job, paths):
    tables = Parser(Compiler(job)).to_arrow(paths, nested=True)
    return {name: rows.to_pylist() for name, rows in tables.items()}


@pytest.mark.parametrize("load, is_cut", [(KEYED, True), (UNDER_A_ROOT, False)])
def test_a_file_is_cut_only_between_outermost_rows(tmp_path, load, is_cut):
    job, cluster = job_in(tmp_path, XSD, load), InProcess()
    paths = [str(saved(tmp_path, "a.xml", log()))]
    load_with(cluster, job, paths, tmp_path / "out", 4000, nested=True)
    assert stored(tmp_path / "out") == nested_rows(job, paths)
    assert (cluster.rounds[-1] > 1) == is_cut
