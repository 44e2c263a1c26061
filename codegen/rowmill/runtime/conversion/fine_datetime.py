"""Datetimes that are finer than a microsecond."""

from collections.abc import Callable
from datetime import datetime
from typing import Any


def counting_finer(compare: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """One of datetime's comparisons, where the finer digits settle a tie."""

    def method(self: Any, other: Any) -> Any:
        if datetime.__eq__(self, other) is True:
            return getattr(self.finer, compare.__name__)(getattr(other, "finer", ""))
        return compare(self, other)

    return method


def keeping_finer(change: Callable[..., Any]) -> Callable[..., Any]:
    """One of datetime's methods that give a new datetime, with the finer digits."""

    def method(self: Any, *args: Any, **fields: Any) -> Any:
        result = change(self, *args, **fields)
        if isinstance(result, datetime):
            result = type(self).combine(result.date(), result.timetz())
            result.finer = "" if "microsecond" in fields else self.finer
        return result

    return method


class FineDatetime(datetime):
    """A datetime that also keeps, prints and compares the digits after its microseconds."""

    finer = ""  # with no zero at the end, so that they compare as text

    __eq__ = counting_finer(datetime.__eq__)
    __ne__ = counting_finer(datetime.__ne__)
    __lt__ = counting_finer(datetime.__lt__)
    __le__ = counting_finer(datetime.__le__)
    __gt__ = counting_finer(datetime.__gt__)
    __ge__ = counting_finer(datetime.__ge__)
    __add__ = __radd__ = keeping_finer(datetime.__add__)
    __sub__ = keeping_finer(datetime.__sub__)
    astimezone = keeping_finer(datetime.astimezone)
    replace = __replace__ = keeping_finer(datetime.replace)

    def __hash__(self) -> int:
        coarse = super().__hash__()
        return hash((coarse, self.finer)) if self.finer else coarse

    def __reduce_ex__(self, protocol: Any) -> Any:
        return *super().__reduce_ex__(protocol)[:2], vars(self)

    def __repr__(self) -> str:
        return f"FineDatetime({self.isoformat()!r})"

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        if timespec != "auto":
            return super().isoformat(sep, timespec)
        text = super().isoformat(sep, "microseconds")
        return text[:26] + self.finer + text[26:]
