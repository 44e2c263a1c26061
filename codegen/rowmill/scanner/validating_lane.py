"""The scanner lane of a strict parser."""

from functools import cache
from typing import Any

from ..runtime.rows.chunks import ChunkedRows
from ..runtime.strict.content_states import ContentState
from ..runtime.strict.extraction import validator_of
from ..runtime.strict.validation import Validator
from ..runtime.xml.lanes import ScanRequest, ScanResult
from .lane import Scanner
from .read_ahead import ScannedBlock
from .validating_worker import ValidatingWorker
from .worker import ScannedRun, ScanSettings, Workers


class ValidatingScanner(Scanner):
    """Takes a valid run if it may also follow what the document's validator has seen.

    It declines what a key or an assertion concerns, which its `fallback` is then offered.
    """

    worker: ValidatingWorker

    def __init__(self, workers: Workers, threads: int, document: Validator) -> None:
        super().__init__(workers, threads)
        self.document = document
        # The declarations of parents in which a key concerns some of the children of a run.
        # Finding each such child would take many scans, so the fallback gets them all.
        self.mixed_parents: set[object] = set()
        self.state_after_run = document.state  # of the last run that may follow

    def take(self, request: ScanRequest, raw: ChunkedRows) -> ScanResult | None:
        document = self.document
        if (
            validator_of(request.parent) is not document.element
            or document.needs_each_event()
            or document.is_watching(request.child.name)
            or document.element.declared in self.mixed_parents
        ):
            return None
        return super().take(request, raw)

    def may_follow(self, run: ScannedRun) -> bool:
        document, (children, identities) = self.document, run.open_checks
        if any(map(document.is_watching, {name for name, _ in children})):
            self.mixed_parents.add(document.element.declared)
            return False
        state: ContentState | None = document.state
        after = cache(document.element.after)
        for name, times in children:
            state = state and after(state, name, times)
        if not state:
            return False
        self.state_after_run = state
        # Each document has its own IDs.
        are_documents = run.children > 1 and not document.ancestors
        return not identities or (
            not are_documents and document.could_record_ids(identities)
        )

    def next_scanned_ahead(
        self, request: ScanRequest, settings: ScanSettings
    ) -> tuple[ScannedBlock | None, int]:
        block, start = super().next_scanned_ahead(request, settings)
        if block and start == request.start and not self.may_follow(block.runs[0]):
            block.runs.popleft()
            return super().next_scanned_ahead(request, settings)
        return block, start

    def scan(
        self, settings: ScanSettings, request: ScanRequest, stop: int
    ) -> ScannedRun | None:
        data, start, end = request.data, request.start, request.end
        return self.worker.run(settings, data, start, stop, end, self.may_follow)

    def accept(
        self,
        cells: Any,
        run: ScannedRun,
        request: ScanRequest,
        raw: ChunkedRows,
        offset: int,
    ) -> None:
        self.document.pass_over(self.state_after_run, run.open_checks.identities)
        super().accept(cells, run, request, raw, offset)
