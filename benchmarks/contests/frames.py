"""`rowmill.read_table` against `pandas.read_xml`, each given only the file and its row."""

import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pyarrow as pa

import rowmill

from ..inputs.files import ShapeFiles
from ..report.results import Comparison, Finding, Note
from ..timing import Failure, best_of, seconds_of, usage_of
from .xml import RunSettings, timed

READ_TABLE = Comparison("read_table", "pandas.read_xml", 20)
IN_A_PROCESS = "import rowmill, sys; rowmill.read_table(*sys.argv[1:])"


def frames(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    if not find_spec("pandas"):
        yield Note("pandas is not installed, and was skipped.")
        return
    pandas = import_module("pandas")
    (table,) = case.shape.tables()
    input, row = case.input(settings.size), table.path.split("/")[-1]
    rows = rowmill.read_table(input.path, row)
    check_frame(rows, pandas.read_xml(input.path))
    peak = usage_of([sys.executable, "-c", IN_A_PROCESS, input.path, row])
    memory = f"{peak.peak_megabytes:.0f} MB, for a table of {rows.nbytes / 1e6:.0f} MB"
    del rows
    ours, theirs = best_of(
        settings.repeat,
        lambda: seconds_of(lambda: rowmill.read_table(input.path, row), cores=2),
        lambda: seconds_of(lambda: pandas.read_xml(input.path)),
    )
    yield timed(READ_TABLE, case, input, ours, theirs, Memory=memory)


def check_frame(ours: pa.Table, theirs: Any) -> None:
    """pandas guesses types of its own and trims texts, so values are compared loosely."""
    if sorted(ours.column_names) != sorted(theirs) or len(ours) != len(theirs):
        raise Failure(f"rowmill has the shape {ours.shape}, and pandas {theirs.shape}")
    step = len(ours) // 1000 + 1
    for name in ours.column_names:
        pairs = zip(ours[name][::step].to_pylist(), theirs[name][::step], strict=True)
        for our, their in pairs:
            if not is_alike(our, their):
                raise Failure(f"{name}: rowmill has {our!r}, and pandas {their!r}")


def is_alike(our: Any, their: Any) -> bool:
    if import_module("pandas").isna(their):
        return our is None or not str(our).strip()
    if isinstance(their, str):
        return str(our).strip() == their.strip()
    return bool(abs(float(our) - their) <= abs(their) * 1e-9)
