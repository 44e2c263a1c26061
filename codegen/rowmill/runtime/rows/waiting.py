"""Which raw rows may leave, and which must wait for a row that is still open."""

from typing import NamedTuple

from .mapping import Awaited, Needs
from .picking import RowFault
from .raw import Raw
from .view import View

TOO_LATE = (
    "this value stands far later than the schema allows, after rows that needed it"
    " had been delivered without it; move it before them"
)


class Seal(NamedTuple):
    """What an open row lacked when rows that depend on it left."""

    fields: list[str]
    counts: dict[str, int]  # a link -> the rows that its frame had


class Waiting:
    def __init__(self, raw: Raw, needs: Needs, patience: float) -> None:
        """`patience` is the bytes for which a value may come after its place."""
        self.raw = raw
        self.layout = raw.layout
        self.needs = needs
        self.patience = patience
        self.since: dict[tuple[int, int], int] = {}  # by frame and ordinal
        self.seals: dict[tuple[int, int], Seal] = {}

    def lacking(self, name: str, awaited: Awaited) -> dict[tuple[int, int], Seal]:
        frame, slot, found = self.layout.frames[name], self.layout.slot, {}
        for ordinal, row in self.raw.open_rows[frame]:
            fields = [f for f in awaited.fields if row[-slot(f).field] is None]
            if fields or awaited.links:
                counts = {k: self.raw.counts[slot(k).frame] for k in awaited.links}
                found[frame, ordinal] = Seal(fields, counts)
        return found

    def is_over(self, consumed: int) -> bool:
        """Whether rows may leave now; if so, they are expected to."""
        if any(self.lacking(*item) for item in self.needs.late.items()):
            return False
        seals: dict[tuple[int, int], Seal] = {}
        for item in self.needs.early.items():
            seals |= self.lacking(*item)
        self.since = {row: self.since.get(row, consumed) for row in seals}
        if any(consumed - since < self.patience for since in self.since.values()):
            return False
        self.seals = seals | self.seals
        return True

    def broken_seals(self, view: View) -> list[RowFault]:
        raw, vectors, faults = self.raw, view.vectors, []
        for (frame, ordinal), seal in list(self.seals.items()):
            row = ordinal - raw.first[frame]
            for field in seal.fields:
                if vectors.to_list(view.texts(field, frame)[row : row + 1]) != [None]:
                    faults.append(RowFault(frame, row, field, TOO_LATE))
            for link, count in seal.counts.items():
                items = self.layout.slot(link).frame
                start = count + 1 - raw.first[items]
                if row in (owners := vectors.to_list(view.link(link)[start:])):
                    item = start + owners.index(row)
                    faults.append(RowFault(items, item, "", TOO_LATE))
            if ordinal < raw.first_open(frame):
                del self.seals[frame, ordinal]
        return faults

    def first_to_keep(self, view: View, ends: list[int]) -> list[int]:
        """By frame: the rows from `ends` on, their items, and whatever those link to."""
        raw, vectors, layout = self.raw, view.vectors, self.layout
        keep, before = list(ends), None
        while keep != before:
            before = list(keep)
            for link, target in layout.targets.items():
                frame = layout.slot(link).frame
                if link in self.needs.held and keep[target] <= raw.counts[target]:
                    owners = vectors.shift(view.column(link), -keep[target])
                    if len(items := vectors.where(owners)):
                        keep[frame] = min(keep[frame], raw.first[frame] + int(items[0]))
                if keep[frame] <= raw.counts[frame]:
                    kept = view.column(link)[keep[frame] - raw.first[frame] :]
                    linked = filter(None, vectors.to_list(kept))
                    keep[target] = min([keep[target], *linked])
        return keep
