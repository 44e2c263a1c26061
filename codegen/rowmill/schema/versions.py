"""Several versions of one input, as one `Schema`.

Its roots are those of all versions, and each element knows the version that declares it.
So a path resolves once, to the elements that it reaches in every version.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..diagnostics import Report
from .model import Element, Globals, Schema, Type


def read_versions(
    paths: Iterable[Path], report: Report, schema_dirs: Sequence[Path] = ()
) -> Schema:
    """Read each XSD or WSDL on its own. A file that is named twice counts once."""
    from .xsd import read_schema  # xmlschema is slow to import

    distinct: dict[Path, Path] = {}
    for path in paths:
        distinct.setdefault(path.resolve(), path)
    numbered = enumerate(distinct.values())
    return united([read_schema(path, report, schema_dirs, n) for n, path in numbered])


def united(versions: Sequence[Schema]) -> Schema:
    """Where several versions define a name, the first of them is the one to be found."""
    if len(versions) == 1:
        return versions[0]
    named = [version.named for version in versions if version.named]
    return Schema(
        _first_of_each(version.roots.values() for version in versions),
        versions[0].inferred,
        tuple(dict.fromkeys(file for version in versions for file in version.files)),
        _united_globals(named) if named else None,
        tuple(versions),
    )


def _first_of_each(versions: Iterable[Iterable[Element]]) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for elements in versions:
        for element in elements:
            found.setdefault(element.name, element)
    return found


def _united_globals(versions: Sequence[Globals]) -> Globals:
    def type_called(name: str) -> Type | None:
        return next(filter(None, (version.type(name) for version in versions)), None)

    return Globals(
        _first_of_each(version.elements.values() for version in versions),
        lambda: {n: a for each in versions[::-1] for n, a in each.attributes().items()},
        type_called,
        lambda base: [name for each in versions for name in each.subtypes(base)],
        {what: at for each in versions[::-1] for what, at in each.unchecked.items()},
    )
