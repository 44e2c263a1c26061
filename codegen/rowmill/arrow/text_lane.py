"""The scanner lane for delimited text, which takes over from Arrow's reader in a large input."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from ..runtime.inputs.streams import Input
from ..runtime.options import Options
from ..runtime.text.grids import Grid, GridColumns, GridLane
from ..runtime.text.program import Splitting, TextSplitter
from ..scanner.choice import KernelChoice
from ..scanner.layout import WIDTH, FieldBuffers
from ..scanner.native import Kernel, PackedArguments
from .buffers import padded, pooled
from .grids import ARROW_GRIDS, LF, lane_of

WORTH_SPLITTING = 16 << 20  # bytes of input

split_fields = Kernel("fields.split_fields")
gather_fields = Kernel("fields.gather_fields")


def split_by_kernel(grid: Grid, data: bytearray, end: int) -> GridColumns | None:
    codes = padded(memoryview(data)[:end])
    marks = grid.separator * WIDTH + (grid.quote or grid.separator) * WIDTH
    buffers = FieldBuffers(
        data=codes,
        marks=marks.encode(),
        heap=pooled(len(codes), np.uint8),
        offsets=pooled(len(codes), np.int32),
        sizes=np.zeros(grid.width, np.int64),
        count=np.zeros(1, np.int64),
    )
    if not (size := split_fields(buffers, end, ord(grid.quote) if grid.quote else -1)):
        return None
    rows, arguments = int(buffers.count[0]) // grid.width, PackedArguments(buffers)
    columns = []
    for place in grid.places.values():
        bounds = pa.allocate_buffer(4 * (rows + 1))
        texts = pa.allocate_buffer(buffers.sizes[place] + WIDTH)
        gather_fields(arguments, place, texts, bounds)
        columns.append(pa.Array.from_buffers(pa.string(), rows, [None, bounds, texts]))
    return GridColumns(columns, size, int(np.count_nonzero(codes[:size] == LF)))


KERNEL_GRIDS = lane_of("scanner", split_by_kernel)


class ArrowTextSplitter(TextSplitter):
    def __init__(self, splitting: Splitting, options: Options) -> None:
        super().__init__(splitting, options)
        self.kernels = KernelChoice(options, WORTH_SPLITTING)
        self.input_size = 0

    def read(self, input: Input) -> Iterator[None]:
        self.input_size = input.size or 0
        return super().read(input)

    def grid_lanes(self) -> list[GridLane]:
        size = max(self.consumed, self.input_start + self.input_size)
        first = KERNEL_GRIDS if self.kernels.load_if_worth(size) else ARROW_GRIDS
        return [first, *super().grid_lanes()]
