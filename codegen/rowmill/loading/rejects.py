"""The rejects file of a load into a destination."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from tempfile import NamedTemporaryFile

from ..arrow.input_rows import number_of
from ..destinations.urls import shown
from ..runtime.errors import DestinationError, ParseError
from ..runtime.options import Reject
from ..runtime.outputs.folders import RejectsFile, append_to_file, writing_to
from ..runtime.outputs.stages import WRITING_STAGE
from .options import LoadOptions


class Rejects(RejectsFile):
    """It is put in place after the tables, when the load can no longer fail.

    A load may die between the two, and the next would skip its inputs. So until then a
    copy waits beside the file, named after one of those inputs.
    """

    def __init__(self, path: str, options: LoadOptions) -> None:
        super().__init__(
            path, "append" if options.keeps_stored_rows else options.if_exists
        )
        self.options = options
        self.first: Reject | None = None
        self.whole_inputs: set[int | str] = set()  # by number, or else by name
        self.notices: list[str] = []
        job = ascii([os.path.basename(path), shown(options.output)]).encode()
        name = f"{WRITING_STAGE}rejects-{sha256(job).hexdigest()[:12]}-"
        self._copy_prefix, self._copy = os.path.join(self._folder, name), ""

    def __exit__(self, failure: object, *details: object) -> None:
        super().__exit__(failure, *details)
        # After these, the tables may be stored all the same.
        if self._copy and failure not in (KeyboardInterrupt, DestinationError):
            with suppress(OSError):
                os.remove(self._copy)

    def keep_copy(self, new_digests: Collection[str]) -> None:
        """Call it before the tables are stored, with the inputs that they will gain."""
        if self.count and new_digests and self.options.keeps_stored_rows:
            self._copy = self._copy_prefix + max(new_digests)
            draft = os.path.join(self._stage, "copy")
            with writing_to(self.path):
                shutil.copyfile(self._staged, draft)
                if os.path.isfile(self.path):
                    self._keep_permissions(self.path, draft)
                os.makedirs(self._folder, exist_ok=True)
                os.replace(draft, self._copy)

    def recover(self, stored_digests: Collection[str]) -> None:
        """Add the copies of loads that were stored, and remove those of the others."""
        for copy in glob.glob(glob.escape(self._copy_prefix) + "*"):
            with writing_to(self.path), suppress(FileNotFoundError):
                if copy.removeprefix(self._copy_prefix) in stored_digests:
                    with open(copy, "rb") as lines:
                        for line in lines:
                            append_to_file(self.path, line)
                    self.notices.append(
                        f"added the rejects of an interrupted load to {self.path}"
                    )
                os.remove(copy)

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
