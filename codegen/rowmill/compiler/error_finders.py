"""Compiles schemas alone, with no descriptor, for `rowmill validate`."""

from pathlib import Path
from typing import Any

from ..diagnostics import Report
from ..runtime.strict.error_finder import ErrorFinder
from .cache import CacheEntry
from .compiler import with_absolute_paths
from .options import CompileOptions


def error_finder_for(options: CompileOptions, report: Report) -> ErrorFinder:
    """Any global element may be a document's root. Raises CompileError.

    The rules are cached as source, since reading an XSD can take longer than the inputs.
    """
    settings = with_absolute_paths(options)
    folders = list(map(Path, settings.schema_dirs))
    entry = CacheEntry(Path(settings.schema[0]), folders, ("validate", settings))
    if (source := entry.source()) is None:
        source, files = compiled_rules(options, report)
        if not report.diagnostics:
            entry.keep(source, files)
    namespace: dict[str, Any] = {}
    exec(compile(source, "<rowmill>", "exec", dont_inherit=True), namespace)
    return ErrorFinder(namespace["schema_rules"])


def compiled_rules(
    options: CompileOptions, report: Report
) -> tuple[str, tuple[Path, ...]]:
    """The source of `schema_rules`, and the files that it is made from."""
    from ..emit import rules_source  # these are slow to import
    from ..formats.xml import XmlFormat
    from ..plan.envelopes import spelled_paths
    from ..plan.validation.versions import rules_of_versions

    format = XmlFormat(options, report)
    assert format.schema
    envelope = spelled_paths(format.envelope)
    rules = rules_of_versions(format.schema, lambda _: True, report, envelope)
    return rules_source(rules), format.schema.files
