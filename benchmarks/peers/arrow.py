"""The xml2arrow peer, with what it needs around it to give the same types.

As a process that writes Parquet: python arrow_peer.py CONFIG INPUT FOLDER
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
from xml2arrow import XmlToArrowParser

CASTS = {
    "decimal": pa.decimal128(38, 18),
    "date": pa.date32(),
    "datetime": pa.timestamp("us", "UTC"),
}
BATCH_ROWS = 1 << 16


class ArrowPeer:
    def __init__(self, config: Path) -> None:
        self.parser = XmlToArrowParser(config)
        settings = json.loads(config.read_bytes())
        self.encoding: str = settings["encoding"]
        self.casts = {
            table["name"]: {
                field["name"]: CASTS[field["cast"]]
                for field in table["fields"]
                if field["cast"] in CASTS
            }
            for table in settings["tables"]
        }

    def parse(self, path: Path, in_memory: bool = False) -> dict[str, pa.Table]:
        """On one core. Reading the file whole is quicker for some inputs."""
        if path.is_dir():
            return self._parse_folder(path, in_memory)
        source = self._whole(path) if in_memory else self._streamed(path)
        batches = self.parser.parse(source).items()
        return {name: self._typed(name, batch) for name, batch in batches}

    def write_parquet(self, path: Path, folder: Path) -> None:
        """On two cores: parsing goes on while a batch is written, with rowmill's codec."""
        import pyarrow.parquet as pq

        folder.mkdir()
        writers: dict[str, pq.ParquetWriter] = {}
        with ExitStack() as opened:
            for name, rows in self._batches(path):
                if name not in writers:
                    file = folder / f"{name}.parquet"
                    writer = pq.ParquetWriter(
                        file, rows.schema, compression="snappy", use_dictionary=False
                    )
                    writers[name] = opened.enter_context(writer)
                writers[name].write_table(rows)

    def _batches(self, path: Path) -> Iterator[tuple[str, pa.Table]]:
        if path.is_dir():
            yield from self._parse_folder(path, in_memory=False).items()
            return
        source = self._streamed(path)
        for name, rows in self.parser.parse_batches(
            source, max_rows_per_batch=BATCH_ROWS
        ):
            yield name, self._typed(name, rows)

    def _streamed(self, path: Path) -> Any:
        if path.suffix == ".gz":
            return pa.input_stream(path, buffer_size=1 << 20)
        if self.encoding != "UTF-8":
            return pa.transcoding_input_stream(
                pa.OSFile(str(path)), self.encoding, "UTF-8"
            )
        return path

    def _whole(self, path: Path) -> bytes:
        with pa.input_stream(path) as file:
            data: bytes = file.read()
        return data if self.encoding == "UTF-8" else data.decode(self.encoding).encode()

    def _parse_folder(self, folder: Path, in_memory: bool) -> dict[str, pa.Table]:
        """Its indexes start again in each document, so a column tells those apart."""
        import numpy as np

        parts = defaultdict(list)
        for path in sorted(folder.iterdir()):
            source = path.read_bytes() if in_memory else path
            for name, batch in self.parser.parse(source).items():
                parts[name].append(batch)
        tables = {}
        for name, batches in parts.items():
            rows = pa.concat_batches(batches)
            numbers = np.repeat(np.arange(len(batches)), list(map(len, batches)))
            buffers = [None, pa.py_buffer(numbers)]  # pa.array would import pandas
            documents = pa.Array.from_buffers(pa.int64(), len(rows), buffers)
            tables[name] = self._typed(name, rows.add_column(0, "<file>", documents))
        return tables

    def _typed(self, name: str, batch: pa.RecordBatch) -> pa.Table:
        rows = pa.Table.from_batches([batch])  # pa.table would import pandas
        for column, type in self.casts[name].items():
            index = rows.schema.get_field_index(column)
            rows = rows.set_column(index, column, rows[index].cast(type))
        return rows


if __name__ == "__main__":
    config, source, output = map(Path, sys.argv[1:])
    ArrowPeer(config).write_parquet(source, output)
