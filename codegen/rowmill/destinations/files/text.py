"""A table as a CSV or a JSON Lines file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

import pyarrow as pa

from ...runtime.errors import DestinationError
from ...runtime.outputs.cells import CSV_EMPTY_TEXT, csv_lines
from ...runtime.outputs.folders import append_to_file
from ...runtime.outputs.formulas import FormulaMarker, formula_notices
from ..fitting import with_its_zeros
from ..spelling import (
    concatenated,
    csv_fields,
    json_object_parts,
    text_bytes,
)

# Column names repeat on each line of JSON, so text can far outgrow its Arrow form.
_CELLS_AT_A_TIME = 1 << 19


class _TextFile(ABC):
    chunk_bytes: ClassVar[int] = 4 << 20

    def __init__(self, path: str, schema: pa.Schema) -> None:
        self._path = path
        self._schema = schema
        self._unwritten_header = self._header()

    def write(self, rows: pa.Table) -> None:
        append_to_file(self._path, self._unwritten_header.encode())
        self._unwritten_header = ""
        step = max(1, _CELLS_AT_A_TIME // len(self._schema.names))
        for batch in rows.combine_chunks().to_batches(step):
            try:
                lines = concatenated(*self._line_parts(batch.columns), "\n")
            except pa.ArrowCapacityError:
                reason = (
                    "a row would take more than 2 GB as text: write Parquet instead"
                )
                raise DestinationError(reason) from None
            append_to_file(self._path, text_bytes(lines))

    def close(self, metadata: dict[bytes, bytes]) -> None:
        return  # nothing is held open

    def _header(self) -> str:
        return ""

    @abstractmethod
    def _line_parts(self, columns: list[pa.Array]) -> Iterator[pa.Array | str]: ...


class CsvFile(_TextFile):
    extension: ClassVar[str] = ".csv"
    marks_formulas: ClassVar[bool] = True

    def __init__(self, path: str, schema: pa.Schema) -> None:
        self.marker = FormulaMarker() if self.marks_formulas else None
        super().__init__(path, schema)

    def _header(self) -> str:
        return csv_lines([tuple(self._schema.names)], self.marker)

    def _line_parts(self, columns: list[pa.Array]) -> Iterator[pa.Array | str]:
        columns = list(map(with_its_zeros, columns, self._schema))
        if len(columns) == 1:  # readers skip a blank line
            yield csv_fields(columns[0], self.marker).fill_null(CSV_EMPTY_TEXT)
            return
        for index, column in enumerate(columns):
            if index:
                yield ","
            yield csv_fields(column, self.marker).fill_null("")


class CsvFileWithFormulas(CsvFile):
    marks_formulas: ClassVar[bool] = False


def notices_of(files: Iterable[object]) -> list[str]:
    """What the summary says about these table files, once they are written."""
    markers = (file.marker for file in files if isinstance(file, CsvFile))
    return formula_notices(sum(marker.count for marker in markers if marker))


class JsonLinesFile(_TextFile):
    extension: ClassVar[str] = ".jsonl"

    def _line_parts(self, columns: list[pa.Array]) -> Iterator[pa.Array | str]:
        return json_object_parts(self._schema.names, columns)
