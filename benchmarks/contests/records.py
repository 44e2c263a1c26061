"""The nested forms: records() against xsdata's parser, and each against the flat tables."""

from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import rowmill

from ..inputs.files import Input, ShapeFiles
from ..report.results import Comparison, Finding, Measurement, Note
from ..timing import Failure, best_of, drain, seconds_of
from .other_libraries import xsdata_peer
from .xml import RunSettings, timed

XSDATA = Comparison("generated records()", "xsdata", 10)
MOST_COST = 1.5  # of nesting, as a multiple of the flat tables' time


def records(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    input, module = case.input(settings.size), case.module
    parser = rowmill.compile(case.schema, case.descriptor)
    small = case.input(settings.size / 10)
    check_records(module, small)
    (nested,) = parser.to_arrow(small.path, nested=True).values()
    if nested.to_pylist() != list(map(as_dict, module.records(small.path))):
        raise Failure("the nested table differs from the records")
    rivals = {
        "records() over rows()": (
            lambda: drain(module.records(input.path)),
            lambda: drain(module.rows(input.path)),
        ),
        "to_arrow(nested=True) over to_arrow()": (
            partial(parser.to_arrow, input.path, 1, nested=True),
            partial(parser.to_arrow, input.path, 1),
        ),
    }
    for what, calls in rivals.items():
        calls[0]()  # so that neither pays for compiling a lane
        ours, flat = best_of(settings.repeat, *(partial(seconds_of, c) for c in calls))
        yield Measurement(what, case.shape.name, ours / flat, "x", at_most=MOST_COST)
    if find_spec("xsdata"):
        yield against_xsdata(case, small, settings.repeat)
    else:
        yield Note("xsdata is not installed, and was skipped.")


def against_xsdata(case: ShapeFiles, input: Input, repeat: int) -> Finding:
    """Both sides keep all their objects."""
    module, peer = case.module, xsdata_peer(case, case.shape.tables()[0])
    found = peer.records(peer.parse(input.path))
    for record, fields in zip(module.records(input.path), found, strict=True):
        shared = fields.keys() & record._fields
        plain = [name for name in shared if isinstance(fields[name], str | int | float)]
        if not plain or any(getattr(record, name) != fields[name] for name in plain):
            raise Failure(f"xsdata has other values than {record!r:.200}")
    ours, theirs = best_of(
        repeat,
        lambda: seconds_of(lambda: list(module.records(input.path))),
        lambda: seconds_of(lambda: peer.parse(input.path)),
    )
    return timed(XSDATA, case, input, ours, theirs)


def check_records(module: ModuleType, input: Input) -> None:
    """Taken apart, the records must be the rows."""
    flat = module.read(input.path)
    found: dict[str, list[Any]] = {name: [] for name in flat}

    def take_apart(table: str, own: Iterable[Any]) -> None:
        for record in own:
            values = record._asdict()
            for child in values.keys() & flat.keys():
                take_apart(child, values.pop(child))
            found[table].append(tuple(values.values()))

    take_apart(next(iter(flat)), module.records(input.path))
    for name, rows in flat.items():
        if found[name] != [row[: len(found[name][0])] for row in rows]:
            raise Failure(f"the records of {name} differ from its rows")


def as_dict(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(as_dict, value))
    if hasattr(value, "_asdict"):
        return {name: as_dict(each) for name, each in value._asdict().items()}
    return value
