"""What a load asks of a database. Each kind of database subclasses `Database`."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from ...runtime.outputs.folders import IfExists, StagedFolder, writing_to
from ...runtime.tables import Table
from ..locks import locked_folder
from ..spool import SpooledTable
from .dialects import Dialect
from .sql import SqlTable, Statements, quoted


class StoredColumn(NamedTuple):
    name: str
    type: str
    is_key: bool
    comment: str | None


def index_prefix(columns: Sequence[str]) -> str:
    """How the name of rowmill's index on these columns begins."""
    return f"_rowmill_{sha256(repr(list(columns)).encode()).hexdigest()[:8]}_"


def serves(indexed: Sequence[str], columns: Sequence[str], is_unique: bool) -> bool:
    """Whether an index on the columns `indexed` does the work of one on `columns`."""
    if is_unique:
        return set(indexed) == set(columns)
    return list(indexed[: len(columns)]) == list(columns)


class Database(ABC):
    """One kind of database: an open connection, inside the transaction of one load."""

    dialect: ClassVar[Dialect]
    errors: ClassVar[type[Exception]]
    chunk_bytes: ClassVar[int]
    schema = ""  # where names need one

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    @property
    def statements(self) -> Statements:
        return Statements(self.dialect, self.schema)

    @classmethod
    @abstractmethod
    def transaction(
        cls, target: str, long_row_bytes: int
    ) -> AbstractContextManager["Database"]:
        """Commits on a clean exit. `long_row_bytes` is that of the tables to be stored."""

    @classmethod
    def is_absent(cls, target: str) -> bool:
        return False

    @abstractmethod
    def table_names(self) -> list[str]: ...

    @abstractmethod
    def columns(self, table: SqlTable) -> list[StoredColumn]: ...

    @abstractmethod
    def references(self) -> list[tuple[str, str]]:
        """For each foreign key, its table and the table that it refers to."""

    @abstractmethod
    def insert(self, table: SqlTable, batches: Iterable[pa.RecordBatch]) -> None: ...

    @abstractmethod
    def has_index(self, table: str, columns: Sequence[str], is_unique: bool) -> bool:
        """Whether one begins with these columns or, if `is_unique`, is unique in them."""

    def index(
        self, table: str, columns: Sequence[str], is_unique: bool = False
    ) -> None:
        """Give a stored table an index, unless it has one or needs none."""
        is_needed = is_unique or self.dialect.indexes_joins
        if is_needed and not self.has_index(table, columns, is_unique):
            kind = "UNIQUE INDEX" if is_unique else "INDEX"
            name = index_prefix(columns) + os.urandom(4).hex()
            path, listed = self.statements.prefix + quoted(table), map(quoted, columns)
            self.run([f"CREATE {kind} {name} ON {path} ({', '.join(listed)})"])

    def allow_deletes(self, tables: Collection[str]) -> None:
        """Make it possible to delete rows of these tables, with the rows below them."""
        return

    @contextmanager
    def by_index(self) -> Iterator[None]:
        """Within it, queries look for few rows in large tables."""
        yield

    def holds_zones(self, table: SqlTable, column: str) -> bool | None:
        """Whether its datetimes are zoned, if it has any and its type does not say."""
        return None

    def check_rights(self, table: SqlTable, if_exists: IfExists | None) -> None:
        """Refuse what the user may not do. `if_exists` is None for a new table."""
        return

    def try_row(self, table: Table, row: pa.RecordBatch) -> None:
        """Refuse a row that is too long, and store nothing."""
        return

    def suited(self, field: pa.Field, source: SpooledTable, name: str) -> pa.Field:
        """The field, marked if the source's values need a special column type."""
        return field

    def widen(
        self, table: SqlTable, name: str, stored: pa.Field, source: SpooledTable
    ) -> pa.Field:
        """The stored column, altered if the source needs that and no value changes."""
        return stored

    def wait_for(self, names: Collection[str]) -> None:
        """Keep other loads from these tables, if the transaction does not already."""
        return

    def drop(self, paths: Sequence[str]) -> None:
        self.run(f"DROP TABLE {path}" for path in paths)

    def end_inserts(self) -> None:
        return

    def run(self, statements: Iterable[str]) -> None:
        for statement in statements:
            self.connection.execute(statement)

    def query(self, statement: str, *values: object) -> list[Any]:
        arguments = [values] if values else []  # with none, a % is just a character
        return list(self.connection.execute(statement, *arguments).fetchall())


class FileDatabase(Database):
    journals: ClassVar[tuple[str, ...]]  # what their names add to the database's

    @staticmethod
    @abstractmethod
    def begin(path: str, long_row_bytes: int) -> Any:
        """A connection with a transaction begun, which closing rolls back."""

    @classmethod
    def is_absent(cls, target: str) -> bool:
        return not os.path.exists(target)

    @classmethod
    @contextmanager
    def transaction(cls, target: str, long_row_bytes: int) -> Iterator[Database]:
        path = os.path.realpath(target)
        folder, name = os.path.split(path)
        with locked_folder(folder), ExitStack() as opened:
            if cls.is_absent(path):  # then a failure leaves no file
                # Those of a deleted database would be played back into the new one.
                for journal in cls.journals:
                    with writing_to(path + journal), suppress(FileNotFoundError):
                        os.remove(path + journal)
                path = opened.enter_context(StagedFolder(folder, "fail")).path_for(name)
            connection = cls.begin(path, long_row_bytes)
            opened.callback(connection.close)
            yield cls(connection)
            connection.execute("COMMIT")
