"""Finds the document, perhaps inside an envelope, and validates it by its own version."""

from ..xml.caches import Caches
from ..xml.envelopes import EnvelopePaths, paths_within
from ..xml.scopes import Scope
from .rules import AnyName, Declared, Rules
from .validators import UNCHECKED, CompiledRules, ElementValidator, StartTag


def compiled_rules_of(rules: Rules, caches: Caches | None = None) -> CompiledRules:
    """With versions, only `document` is of use: each element knows its own version's."""
    compiled = CompiledRules(rules, caches)
    if rules.versions:
        versions = [CompiledRules(own, compiled.caches) for own in rules.versions]
        roots = {root: own for own in versions[::-1] for root in own.rules.roots}
        paths = ((), *rules.envelope)
        compiled.document = OuterValidator(compiled, roots, paths, "", Scope())
    return compiled


class OuterValidator(ElementValidator):
    """Stands for the input itself if it has no name, or else for a part of the envelope.

    Nothing of an envelope is checked. `paths` lead from here to where a document may be.
    """

    def __init__(
        self,
        compiled: CompiledRules,
        roots: dict[str, CompiledRules],
        paths: EnvelopePaths,
        name: str,
        scope: Scope,
    ) -> None:
        term = UNCHECKED if name else None
        super().__init__(compiled, term, name, scope, frozenset())
        self.roots, self.paths = roots, paths

    def child(self, tag: StartTag, term: Declared | AnyName) -> ElementValidator:
        if term not in tag.validators:
            name, scope = tag.name, tag.scope
            if () in self.paths and name in self.roots:
                tag.validators[term] = self.roots[name].element_validator(
                    AnyName("strict"), name, scope, tag.specials
                )
            elif inner := paths_within(self.paths, name):
                tag.validators[term] = OuterValidator(
                    self.compiled, self.roots, inner, name, scope
                )
        return super().child(tag, term)
