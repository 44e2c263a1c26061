"""Counts that a notice gives for a whole load, and that tasks therefore add up."""

from collections import Counter
from dataclasses import dataclass, field

from ..runtime.full_program import unmapped_notices
from ..runtime.mends import Mend, report_mends
from ..runtime.rows.chunks import MOST_UNMAPPED_PATHS, OTHER_PATHS


@dataclass
class Tallies:
    mends: Counter[Mend] = field(default_factory=Counter)
    unmapped: Counter[str] = field(default_factory=Counter)  # by path

    def add(self, other: "Tallies") -> None:
        self.mends += other.mends
        for path, count in other.unmapped.items():
            has_room = path in self.unmapped or len(self.unmapped) < MOST_UNMAPPED_PATHS
            self.unmapped[path if has_room else OTHER_PATHS] += count

    def notices(self) -> list[str]:
        repairs: list[str] = []
        report_mends(self, repairs.append)
        return [*repairs, *unmapped_notices(self.unmapped)]
