"""Documents that stand in an envelope, such as SOAP's."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from ..names import local_name, qualified
from ..rows.batch import Batch, RowFault
from ..rows.raw import target_of
from ..rows.waiting import WaitingRules

# The paths to the element that holds the document. A step may be `{*}local` or `*`.
EnvelopePaths: TypeAlias = tuple[tuple[str, ...], ...]


def paths_within(paths: EnvelopePaths, name: str) -> EnvelopePaths:
    """What is left of the paths inside an element of this name."""
    tests = name, qualified("*", local_name(name)), "*"
    return tuple(path[1:] for path in paths if path and path[0] in tests)


class EnvelopeRules(WaitingRules):
    """Flush rules that also refuse an envelope without a document.

    `document_link` leads from the raw row of each document to that of its envelope.
    `expected` says in words what an envelope must have.
    """

    def __init__(self, document_link: str, expected: str, **rules: Any) -> None:
        super().__init__(**rules)
        self.document_link, self.expected = document_link, expected

    def check(self, batch: Batch, ends: Mapping[str, int]) -> None:
        super().check(batch, ends)
        documents, _, link = self.document_link.partition(".")
        table, vectors = target_of(link), batch.vectors
        gone = batch.raw.released[table]
        closed = range(batch.state.delivered[table] - gone, ends[table] - gone)
        if not closed:
            return
        rows = vectors.to_list(vectors.pick(batch.standing(table), closed))
        filled = set(vectors.to_list(batch.follow(documents, link)))
        reason = f"the envelope holds no document; expected {self.expected}"
        if empty := [row for row in rows if row >= 0 and row not in filled]:
            batch.faults.append(
                [RowFault(table, n, "", reason, "widen") for n in empty]
            )
