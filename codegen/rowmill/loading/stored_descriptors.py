"""What a destination's earlier loads mean for a new one: its descriptor and its inputs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.dom import minidom
from xml.etree import ElementTree

from ..compiler.options import CompileOptions
from ..destinations.history import HistoryEntry, StoredInput
from ..runtime.names import local_name

ROW_SETTINGS = ("NODE", "TAG", "WHERE", "UNIT")  # they say which rows a table has


class EarlierLoads(NamedTuple):
    descriptors: list[str]  # of the job's tables, the latest first
    inputs: list[StoredInput]  # whose rows are in any of them
    partly_stored: set[
        str
    ]  # the digests of those that are not in all, as the same rows


def written_text(content: bytes) -> str:
    """A descriptor's file as text, whatever its encoding."""
    return minidom.parseString(content).toxml()


def root_name(descriptor: str) -> str:
    return local_name(ElementTree.fromstring(descriptor).tag)


def settings_of(job: CompileOptions, descriptor: str) -> dict[str, str]:
    return {
        "root": root_name(descriptor),
        "descriptor": os.fsdecode(job.descriptor or ""),
        "table_prefix": job.table_prefix,
        "record_unit": job.record_unit or "",
        "row": job.row or "",
        "names": job.names or "",
    }


def row_paths(descriptor: str, prefix: str) -> list[list[str]]:
    """Each table's name, and where its rows are. One with no NAME goes by the latter."""

    def below(
        element: ElementTree.Element, path: str, name: str
    ) -> Iterator[list[str]]:
        kind = local_name(element.tag)
        steps = (element.get(setting, ".") for setting in ROW_SETTINGS)
        path += "".join(f"/{step}" for step in steps if step != ".")
        if kind == "TABLE":
            name = element.get("NAME") or element.get("REF", "")
        elif kind == "ROW":
            yield [prefix + (name or path), path]
        for child in element:
            yield from below(child, path, name)

    return sorted(below(ElementTree.fromstring(descriptor), "", ""))


def earlier_loads_for_draft(
    job: CompileOptions, root: str, loads: Sequence[HistoryEntry]
) -> EarlierLoads:
    """`root` is that of the descriptors for the inputs' format."""
    wanted = {"root": root, "table_prefix": job.table_prefix}
    chosen = {"record_unit": job.record_unit, "row": job.row, "names": job.names}
    wanted |= {name: value for name, value in chosen.items() if value}
    own = [load for load in loads if wanted.items() <= load.settings.items()]
    descriptors = [load.descriptor for load in reversed(own) if load.descriptor]
    return EarlierLoads(
        descriptors, [input for load in own for input in load.inputs], set()
    )


def earlier_loads_for_descriptor(
    job: CompileOptions, written: str, loads: Sequence[HistoryEntry]
) -> EarlierLoads:
    paths, root = row_paths(written, job.table_prefix), root_name(written)
    names = {name for name, _ in paths}
    own = [load for load in loads[::-1] if names & {n for n, _ in load.row_paths}]
    whole = [load for load in own if all(path in load.row_paths for path in paths)]
    inputs = [input for load in own for input in load.inputs]
    return EarlierLoads(
        [e.descriptor for e in own if e.descriptor and e.settings["root"] == root],
        inputs,
        {i.digest for i in inputs} - {i.digest for e in whole for i in e.inputs},
    )
