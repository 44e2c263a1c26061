"""`rowmill validate` against xmllint and xmlschema. All must find the input valid."""

import gzip
import shutil
from collections.abc import Iterator
from pathlib import Path

import xmlschema

import rowmill

from ..inputs.files import Input, ShapeFiles
from ..report.results import Comparison, Finding, Note
from ..timing import ROWMILL, Failure, best_of, seconds_of, usage_of
from .xml import RunSettings, timed

XMLLINT = Comparison(
    "rowmill validate, whole process", "xmllint --stream --schema", 3, 1.5
)
ITER_ERRORS = Comparison("errors()", "xmlschema's iter_errors", 10)


def validate(case: ShapeFiles, settings: RunSettings) -> Iterator[Finding]:
    if not (case.shape.is_valid and case.schema):
        yield Note(f"validate skips {case.shape.name}: no XSD is given that it meets.")
        return
    yield _against_xmllint(case, case.schema, settings)
    yield _against_iter_errors(case, case.schema, settings)


def _files(input: Input) -> list[Path]:
    return sorted(input.path.iterdir()) if input.path.is_dir() else [input.path]


def _against_xmllint(case: ShapeFiles, schema: Path, settings: RunSettings) -> Finding:
    if not (xmllint := shutil.which("xmllint")):
        return Note("validate is not timed against xmllint, which is not installed.")
    input = case.input(settings.size)
    own = [*ROWMILL, "validate", "-s", schema, input.path]
    peer = [
        xmllint,
        "--noout",
        "--nonet",
        "--stream",
        "--schema",
        schema,
        *_files(input),
    ]
    ours, theirs = best_of(
        settings.repeat, lambda: usage_of(own), lambda: usage_of(peer)
    )
    peaks = {
        "rowmill, peak MB": f"{ours.peak_megabytes:,.0f}",
        "Peer, peak MB": f"{theirs.peak_megabytes:,.0f}",
    }
    return timed(XMLLINT, case, input, ours.seconds, theirs.seconds, **peaks)


def _against_iter_errors(
    case: ShapeFiles, schema: Path, settings: RunSettings
) -> Finding:
    input = case.input(settings.size / 20)
    parser = rowmill.compile(schema, case.descriptor, strict=True)
    peer = xmlschema.XMLSchema(str(schema), allow="local")

    def errors() -> None:
        for error in parser.errors(input.path):
            raise Failure(str(error))

    def iter_errors() -> None:
        for path in _files(input):
            data = path.read_bytes()
            is_packed = path.suffix == ".gz"
            for error in peer.iter_errors(gzip.decompress(data) if is_packed else data):
                raise Failure(str(error))

    ours, theirs = best_of(
        settings.repeat, lambda: seconds_of(errors), lambda: seconds_of(iter_errors)
    )
    return timed(ITER_ERRORS, case, input, ours, theirs)
