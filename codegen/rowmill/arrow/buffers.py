"""Large arrays for kernels. Arrow's pool keeps its pages, where malloc would give them back."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..scanner.layout import WIDTH


def pooled(size: int, dtype: Any) -> Any:
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


def padded(data: bytes | memoryview) -> Any:
    """A copy with the zeros after it that a kernel may read."""
    copy = pooled(len(data) + 2 * WIDTH, np.uint8)
    copy[: len(data)], copy[len(data) :] = np.frombuffer(data, np.uint8), 0
    return copy
