"""Several versions of one input, as one `Schema`.

Its roots are those of all versions, and each element knows the version that declares it.
So a path resolves once, to the elements that it reaches in every version.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..diagnostics import Report
from .model import Element, Schema


def read_versions(
    paths: Iterable[Path], report: Report, schema_dirs: Sequence[Path]
) -> Schema:
    """Read each XSD or WSDL on its own. A file that is named twice counts once."""
    from .xsd import read_schema  # xmlschema is slow to import

    distinct: dict[Path, Path] = {}
    for path in paths:
        distinct.setdefault(path.resolve(), path)
    numbered = enumerate(distinct.values())
    return united([read_schema(path, report, schema_dirs, n) for n, path in numbered])


def united(versions: Sequence[Schema]) -> Schema:
    """Where several versions declare a root, the first of them is the one to be found."""
    if len(versions) == 1:
        return versions[0]
    roots: dict[str, Element] = {}
    for version in versions:
        roots |= {
            name: root for name, root in version.roots.items() if name not in roots
        }
    return Schema(
        roots,
        versions[0].inferred,
        tuple(dict.fromkeys(file for version in versions for file in version.files)),
        parts=tuple(versions),
    )
