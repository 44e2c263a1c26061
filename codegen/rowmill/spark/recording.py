"""The record of loads on Spark, where no one process reads all the inputs."""

import os
from collections import Counter
from typing import cast

from ..destinations.base import Destination
from ..loading.load import Load
from ..loading.storing import RecordedLoad
from ..loading.summary import Summary
from ..object_storage import StorePath
from ..runtime.errors import ParseError
from ..runtime.inputs.files import FileFinder
from .cutting import paths_of
from .digests import digests_of
from .runner import SparkRunner


class RecordedSparkLoad(RecordedLoad):
    """Tasks digest the inputs in a pass of its own: first, if that may skip some."""

    def __init__(self, load: Load, runner: SparkRunner) -> None:
        # Of a destination it needs only `history` and `record`.
        folder = cast(Destination, runner.folder)
        super().__init__(load, runner.storing, folder, runner.rejects)
        self.runner, self.selection = runner, load.inputs.source.items
        self.sources = self.selection.items
        self.selection.admits = lambda _: True
        load.inputs.before_pass = lambda: None

    def finder(self) -> FileFinder:
        return FileFinder(self.compiler.extensions, self.selection.is_output)

    def has_new_input(self) -> bool:
        """It also gives the runner the files that hold a new input."""
        runner, finder = self.runner, self.finder()
        runner.paths = paths_of(self.sources, finder)
        self.passed_over += finder.passed_over.values()
        self.versions = {path: version_of(path) for path in runner.paths}
        if self.filter.stored:
            runner.folder.check_earlier_tables(self.earlier.descriptors)
            runner.paths = self.paths_with_new_input()
        self.selection.items = runner.paths
        return bool(runner.paths)

    def paths_with_new_input(self) -> list[str]:
        """Has tasks digest each input, and admits or skips it."""
        runner, stored, paths = self.runner, self.filter.stored, []
        self.load.inputs.progress.begin("Digesting", lambda: None)
        found = digests_of(
            runner.paths, self.compiler.extensions, runner.cluster.spread
        )
        for path, inputs in found.items():
            names_met, skipped = Counter[str](), set()
            for input in inputs:
                names_met[input.name] += 1
                input.number = names_met[input.name]
                if stored and input.digest in stored.digests:
                    self.filter.skipped.append(input)
                    skipped.add((input.name, input.number))
                else:
                    self.filter.admitted.append(input)
                    if stored and input.digest:
                        stored.add(input)
            if not skipped or len(skipped) < len(inputs):
                paths.append(path)
                runner.skipped |= skipped
        return paths

    def read(self) -> Summary:
        summary, lost = super().read(), self.runner.lost
        if not self.filter.stored:
            self.paths_with_new_input()
        self.refuse_changed_files()
        if self.rejects:  # an archive may have several members of one name
            admitted = self.filter.admitted
            self.filter.admitted = [
                i for i in admitted if (i.name, i.number) not in lost
            ]
            self.rejects.whole_inputs = {name for name, number in lost if number < 0}
        return summary

    def refuse_changed_files(self) -> None:
        """Its tasks, and its digest, may each have seen other content."""
        now = {path: version_of(path) for path in paths_of(self.sources, self.finder())}
        for path in self.runner.paths:
            if now.get(path) != self.versions[path]:
                reason = (
                    "it changed during the load, so nothing is stored: load it again"
                )
                raise ParseError(str(path), 0, "", reason)


def version_of(path: str) -> object:
    if isinstance(path, StorePath):
        return path.size, path.mtime_ns
    try:
        status = os.stat(path)
    except OSError:  # the task that reads it reports that
        return None
    return status.st_size, status.st_mtime_ns
