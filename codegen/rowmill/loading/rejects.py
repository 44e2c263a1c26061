"""The rejects file of a load into a destination."""

from __future__ import annotations

import shutil
from contextlib import suppress
from tempfile import NamedTemporaryFile

from ..runtime.errors import DestinationError
from ..runtime.options import Reject
from ..runtime.outputs.folders import IfExists, RejectsFile


class Rejects(RejectsFile):
    """It is put in place after the tables, when the load can no longer fail."""

    def __init__(self, path: str, if_exists: IfExists) -> None:
        super().__init__(path, if_exists)
        self.first: Reject | None = None
        self.whole_inputs: set[str] = set()
        self.notices: list[str] = []

    def __call__(self, reject: Reject) -> None:
        super().__call__(reject)
        self.first = self.first or reject
        if reject.record is None:
            self.whole_inputs.add(reject.source)

    def restart(self) -> None:
        super().restart()
        self.first, self.whole_inputs = None, set()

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
