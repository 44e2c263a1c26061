"""The rules for several versions of a schema, or for a document in an envelope."""

from collections.abc import Callable

from ...diagnostics import Report
from ...runtime.strict.rules import Rules
from ...runtime.xml.envelopes import EnvelopePaths
from ...schema.model import Schema
from .rules import rules_for, with_watchers


def rules_of_versions(
    schema: Schema,
    is_root: Callable[[str], object],
    report: Report,
    envelope: EnvelopePaths,
) -> Rules:
    """Each version has rules of its own, since two may define one name differently."""
    found = []
    for named in (version.named for version in schema.versions if version.named):
        roots = tuple(filter(is_root, named.elements))
        found.append((roots, rules_for(named, roots, report)))
    if len(found) == 1 and not envelope:
        return found[0][1]
    versions = tuple(rules._replace(roots=roots) for roots, rules in found if roots)
    return with_watchers(Rules(versions=versions, envelope=envelope))
