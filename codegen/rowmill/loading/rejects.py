"""The rejects file of a load into a destination."""

from __future__ import annotations

import shutil
from contextlib import suppress
from tempfile import NamedTemporaryFile

from ..arrow.input_rows import number_of
from ..runtime.errors import DestinationError, ParseError
from ..runtime.options import Reject
from ..runtime.outputs.folders import RejectsFile
from .options import LoadOptions


class Rejects(RejectsFile):
    """It is put in place after the tables, when the load can no longer fail."""

    def __init__(self, path: str, options: LoadOptions) -> None:
        super().__init__(
            path, "append" if options.keeps_stored_rows else options.if_exists
        )
        self.options = options
        self.first: Reject | None = None
        self.whole_inputs: set[int | str] = set()  # by number, or else by name
        self.notices: list[str] = []

    def __call__(self, reject: Reject) -> None:
        super().__call__(reject._replace(source=str(reject.source)))
        self.first = self.first or reject
        if reject.record is None:
            number = number_of(reject.source)
            self.whole_inputs.add(reject.source if number < 0 else number)

    def restart(self) -> None:
        super().restart()
        self.first, self.whole_inputs = None, set()

    def check_count(self, loaded: int | None = None) -> None:
        """Raises if there are too many. `loaded` are the other records, at the end."""
        if not self.first:
            return
        if loaded == 0:
            why = "everything was rejected"
        elif self.options.has_too_many(self.count, loaded):
            among = "" if loaded is None else f" of {self.count + loaded:,}"
            limit = f"--max-rejects {self.options.max_rejects}"
            why = f"the rejects come to {self.count:,}{among}, which is over {limit}"
        else:
            return
        source, line, path, reason, _ = self.first
        raise ParseError(source, line, path, f"{reason} ({why}, so nothing is stored)")

    def _commit(self) -> None:
        try:
            RejectsFile(self.path, "replace")  # refuses a table that now has this name
            super()._commit()
        except (OSError, DestinationError) as error:
            self.notices.append(f"the rejects could not go to {self.path}: {error}")
            with (
                suppress(OSError),
                open(self._staged, "rb") as staged,
                NamedTemporaryFile(suffix=".jsonl", delete=False) as copy,
            ):
                shutil.copyfileobj(staged, copy)
                self.path = copy.name
