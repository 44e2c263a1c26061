"""FORMAT="ofx": the dates of bank statements."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .value_types import invalid
from .values import XML_SPACE


class OfxMoment(NamedTuple):
    """FORMAT="ofx": 20311231, and as much of 235900.000[-5:EST] as is given."""

    kind: str

    def __call__(self, text: str) -> str:
        found = re.fullmatch(
            r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(?:(\d\d)(?:[.:](\d+))?)?)?"
            r" ?(?:\[([+-]?)(\d\d?)(?:\.(00?|50?|30|45|75))?(?::[^\]]*)?\])?",
            text.strip(XML_SPACE),
        )
        if not found:
            raise invalid(text, "an OFX date like 20311231235900.000[-5:EST]")
        year, month, day, hour, minute, second, fraction = found.groups("00")[:7]
        sign, hours, part = found.groups("")[7:]
        # Half an hour is written both as .5 and as .30.
        minutes = {"": "00", "0": "00", "5": "30", "50": "30", "75": "45"}.get(
            part, part
        )
        zone = f"{sign or '+'}{hours:0>2}:{minutes}" if hours else ""
        date, time = (
            f"{year}-{month}-{day}",
            f"{hour}:{minute}:{second}.{fraction}{zone}",
        )
        return {"date": date, "time": time}.get(self.kind, f"{date}T{time}")

    def each(self, texts: Sequence[str]) -> Sequence[str]:
        return list(map(cache(self.__call__), texts))
