"""Validates an Arrow column of texts, by showing the runtime's checks as few as will do."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..runtime.conversion.value_types import DIGITS_AS_ZERO
from ..runtime.strict.facets import NUMERIC, TEXTUAL, ValueCheck, extremes
from ..runtime.strict.validators import ValueValidator
from ..runtime.xml.scopes import Scope
from .casts import TextBytes, cast, with_whitespace

FEW_TEXTS = 64
EXACT_DIGITS = 15  # in a double
CASTS = {
    "date": [pa.date32()],
    "dateTime": [pa.timestamp("us", "UTC"), pa.timestamp("us")],
}


def accepts_column(validator: ValueValidator, texts: pa.Array, scope: Scope) -> bool:
    if len(texts) > FEW_TEXTS:
        is_plain = validator.fixed is None and validator.default is None
        if is_plain and is_proved(validator.check, texts, scope):
            return True
        texts = texts.unique()
    return validator.accepts_column(texts.to_pylist(), scope)


def is_proved(check: ValueCheck, texts: pa.Array, scope: Scope) -> bool:
    """Whether all are valid, without a look at each. False means only "not proved"."""
    type_ = check.type
    if type_.enumeration or type_.patterns or check.assertions:
        return False
    if type_.primitive in NUMERIC:
        shapes = numeral_shapes(texts)
        return check.accepts_shapes(shapes, partial(extreme_numerals, texts), scope)
    if type_.primitive in TEXTUAL:
        texts = with_whitespace(texts, type_.whitespace)
        return check.accepts(ends_of(texts, pc.utf8_length(texts)), scope)
    casts = CASTS.get(type_.primitive, ()) if check.quick_conversion else ()
    return any(cast(texts, to) is not None for to in casts)


def numeral_shapes(texts: pa.Array) -> set[str]:
    """The distinct texts, with a 0 for each digit."""
    found = TextBytes(texts)
    zeros = found.own.tobytes().translate(DIGITS_AS_ZERO)
    offsets = np.append(found.starts, found.ends[-1]) - found.starts[0]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(zeros)]
    shapes = pa.Array.from_buffers(pa.string(), len(texts), buffers)
    return set(shapes.unique().to_pylist())


def extreme_numerals(texts: pa.Array, longest: int) -> tuple[str, str]:
    values = cast(texts, pa.float64()) if longest <= EXACT_DIGITS else None
    if values is None:
        return extremes(texts.to_pylist(), longest)
    return ends_of(texts, values)


def ends_of(texts: pa.Array, measures: pa.Array) -> tuple[str, str]:
    """The texts that have the least and the greatest measure."""
    numbers = np.from_dlpack(measures)
    return texts[int(numbers.argmin())].as_py(), texts[int(numbers.argmax())].as_py()
