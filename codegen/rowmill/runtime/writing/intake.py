"""Input columns, matched to a writer's by name and spelled as XSD spells values."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from operator import countOf
from types import NoneType
from typing import Any, TypeAlias

from ..conversion.kinds import (
    ATTRIBUTES,
    BASE64,
    BOOLEAN,
    DATE,
    DATETIME,
    DECIMAL,
    DOUBLE,
    EXACTLY,
    HEX,
    INTEGER,
    are_numerals,
    invalid,
)
from ..conversion.values import (
    SPACE_RUN,
    STRING,
    XML_SPACE,
    Form,
    Kind,
    Unfit,
    convert_quickly,
)
from ..outputs.cells import spell_binary, spell_decimal, spell_double, spell_json
from ..tables import is_field_name
from .blueprint import Cells, Inlet, Layer, WriteError, once_each

ColumnBatch: TypeAlias = Mapping[str, Sequence[Any]]

ROWS_AT_A_TIME = 2000
NATIVE_SPELLINGS: dict[tuple[str, type], Callable[[Any], str]] = {
    ("string", int): repr,
    ("integer", int): repr,
    ("decimal", int): repr,
    ("double", float): spell_double,
    ("boolean", bool): ("false", "true").__getitem__,
    ("date", date): date.isoformat,
    ("datetime", datetime): datetime.isoformat,
}


def column_batches(
    rows: Iterable[Any], table: str = "", order: Sequence[str] = ()
) -> Iterator[ColumnBatch]:
    """From mappings or named tuples, which must all have the same columns.

    `order` has the columns of the table whose own row type they may have.
    """
    remaining, done = iter(rows), 0
    names: list[str] = []
    while batch := list(islice(remaining, ROWS_AT_A_TIME)):
        if hasattr(batch[0], "_asdict"):
            fields = columns_of_fields(batch[0]._fields, order)
            batch = [dict(zip(fields, row, strict=True)) for row in batch]
        if not done and isinstance(batch[0], Mapping):
            names = list(batch[0])
        try:
            if set(map(len, batch)) != {len(names)}:
                raise KeyError
            columns = {name: [row[name] for row in batch] for name in names}
        except (KeyError, TypeError):
            numbered = enumerate(batch, done + 1)
            batch = [with_names(row, names, table, n) for n, row in numbered]
            columns = {name: [row[name] for row in batch] for name in names}
        done += len(batch)
        yield columns


def columns_of_fields(fields: Sequence[str], order: Sequence[str]) -> Sequence[str]:
    """A row type renames the columns whose names cannot be fields."""
    is_own = len(fields) == len(order) and all(
        field == name or field not in order and not is_field_name(name)
        for field, name in zip(fields, order, strict=True)
    )
    return order if is_own else fields


def with_names(row: Any, names: list[str], table: str, number: int) -> dict[str, Any]:
    if not isinstance(row, Mapping):
        reason = f"a row is a mapping from column to value, not {row!r:.60}"
        raise WriteError(reason, table, number)
    own = {str(name).casefold(): name for name in row}
    known = {str(name).casefold(): name for name in names}
    if odd := sorted(own.keys() ^ known.keys()):
        reason = "either this row or the first lacks it; use None for a null"
        raise WriteError(reason, table, number, str((known | own)[odd[0]]))
    if len(own) < len(row):
        raise WriteError("two columns differ only in letter case", table, number)
    return {name: row[own[folded]] for folded, name in known.items()}


def matched_names(
    given: Iterable[str], wanted: Iterable[str], optional: Iterable[str], table: str
) -> dict[str, str]:
    """For each of a writer's columns that the input has, the input's name for it."""
    wanted = list(wanted)
    known = {name.casefold(): name for name in (*wanted, *optional)}
    found: dict[str, str] = {}
    unused = []
    for name in given:
        own = known.get(str(name).casefold())
        if own in found:
            raise WriteError("the input has it twice", table, column=name)
        if own is None:
            unused.append(repr(name))
        else:
            found[own] = name
    missing = [name for name in wanted if name not in found]
    faults = [f"the input lacks {', '.join(missing)}"] * bool(missing)
    faults += [f"no COLUMN takes the input's {', '.join(unused)}"] * bool(unused)
    if faults:
        hint = "make the input's columns and the descriptor's agree"
        raise WriteError(f"{', and '.join(faults)}: {hint}", table)
    return found


def lexical_text(value: Any, kind: Kind, is_stored: bool) -> str | None:
    """`is_stored`: the value is one that `load` stored, so binary text is base64."""
    if value is None:
        return None
    if isinstance(value, bytes | bytearray | memoryview):
        if kind not in (BASE64, HEX):
            raise ValueError("bytes fit only a binary column")
        return value.hex().upper() if kind is HEX else spell_binary(bytes(value))
    text = str.__str__(value) if isinstance(value, str) else typed_text(value, kind)
    if kind is STRING:
        return text
    text = text.strip(XML_SPACE)
    if not text and kind not in (BASE64, HEX):
        return None
    if kind is BOOLEAN:
        text = text.lower()  # spreadsheets write TRUE
    elif kind is DATETIME:
        text = text.replace(" ", "T", 1)  # as SQL writes it
    try:
        parsed = (BASE64 if is_stored and kind is HEX else kind).parse(text)
    except Unfit:
        return text
    except ValueError as error:  # its hint is about reading
        raise ValueError(re.sub(r" \(for other [^()]*\)$", "", str(error))) from None
    if kind in (BOOLEAN, BASE64, HEX) or (kind is DECIMAL and "e" in text.lower()):
        return (
            lexical_text(parsed, kind, False)
            if kind.name == "binary"
            else typed_text(parsed, kind)
        )
    return text


def typed_text(value: Any, kind: Kind) -> str:
    if isinstance(value, float):
        value = float(value)  # a subclass may print otherwise
        if kind is INTEGER and abs(value) > 2**53:
            raise ValueError(f"the float {value} is too large to be an exact integer")
        value = Decimal(repr(value)) if kind in (INTEGER, DECIMAL) else value
    if isinstance(value, Decimal):
        if abs(value.adjusted()) > 10_000:
            raise ValueError(f"{value} is too long to write without an exponent")
        text = f"{value:f}"
        return re.sub(r"\.0*$", "", text) if kind is INTEGER else text
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float):
        return spell_double(value)
    if isinstance(value, int):
        return spell_json(value if isinstance(value, bool) else int(value))
    raise ValueError(f"{value!r:.60} is a {type(value).__name__}, not a single value")


def collection_in(value: Any, wanted: type[Any]) -> Any:
    """CSV holds lists and maps as JSON."""
    if isinstance(value, str):
        try:
            value = json.loads(value, parse_float=Decimal) if value else wanted()
        except (ValueError, RecursionError):
            raise invalid(
                value, f"a JSON {'array' if wanted is list else 'object'}"
            ) from None
    if not isinstance(value, (list, tuple) if wanted is list else Mapping):
        raise ValueError(
            f"{value!r:.60} is not a {'list' if wanted is list else 'map'}"
        )
    return value


def is_one_item(value: Any) -> bool:
    """Where an element may repeat, a plain value is a list of one."""
    if isinstance(value, str):
        return not re.match(
            r'\[\s*(["[]|(-?[0-9][^\]]*|null.*|true.*|false.*)?\]$)|\Z', value
        )
    return not isinstance(value, list | tuple)


def item_text(value: Any, inlet: Inlet, is_stored: bool) -> str | None:
    form = inlet.form
    if inlet.role == "json" and isinstance(value, list | dict):
        return spell_json(value)
    if form.steps and isinstance(value, str) and not form.is_list:
        value = form.lexical(value)
    if not form.is_list or value is None:
        kind = STRING if form.kind is ATTRIBUTES else form.kind
        return lexical_text(value, kind, is_stored)
    is_spaced = isinstance(value, str) and not value.startswith("[")
    items = value.split() if is_spaced else collection_in(value, list)
    texts = [lexical_text(item, form.kind, is_stored) or "" for item in items]
    if not all(texts) or SPACE_RUN.search("".join(texts)):
        raise ValueError("an item of an xs:list cannot be empty or hold a space")
    return " ".join(texts)


def cell_of(value: Any, inlet: Inlet, is_stored: bool) -> Any:
    """A text, a tuple of texts, or a tuple of (key, text). What says nothing is None."""
    if value is None:
        return None
    if inlet.shape == "one":
        text = item_text(value, inlet, is_stored)
        return None if inlet.role == "present" and text == "false" else text
    if inlet.shape == "list":
        items = [value] if is_one_item(value) else collection_in(value, list)
        return tuple(item_text(item, inlet, is_stored) for item in items) or None
    pairs = collection_in(value, dict).items()
    return (
        tuple((typed_key(k), item_text(v, inlet, is_stored)) for k, v in pairs) or None
    )


def typed_key(key: Any) -> str:
    return key if isinstance(key, str) else typed_text(key, STRING)


def texts_quickly(values: Sequence[Any], kind: Kind) -> Sequence[str | None] | None:
    """A whole column in a few calls, if its values are of one usual type."""
    types = set(map(type, values[:1]))
    if not values or countOf(map(type, values), *types) < len(values):
        types = set(map(type, values))
    if types <= {NoneType} or (kind is STRING and types <= {str, NoneType}):
        return values
    if types == {int, NoneType} and (kind.name, int) in NATIVE_SPELLINGS:
        spelled = NATIVE_SPELLINGS[kind.name, int]
        return once_each(lambda n: None if n is None else spelled(n), values)
    if NoneType in types:
        texts = texts_quickly([value for value in values if value is not None], kind)
        take = iter(texts or ()).__next__
        return texts and [None if value is None else take() for value in values]
    if len(types) > 1:
        return None
    type_ = types.pop()
    if spell := NATIVE_SPELLINGS.get((kind.name, type_)):
        return list(map(spell, values))
    if type_ is Decimal and kind is DECIMAL:
        numerals = list(map(EXACTLY.to_sci_string, values))
        return numerals if are_numerals("\0".join(numerals)) else None
    if type_ is str and kind is BOOLEAN:
        return values if set(values) <= {"true", "false"} else None
    is_plain = type_ is str and kind in (INTEGER, DECIMAL, DOUBLE, DATE, DATETIME)
    return values if is_plain and convert_quickly(values, Form(kind)) else None


def column_cells(
    values: Sequence[Any], inlet: Inlet, table: str, first: int, is_stored: bool
) -> Sequence[Any]:
    is_plain = inlet.shape == "one" and inlet.role != "present"
    is_plain &= not (inlet.form.is_list or inlet.form.steps)
    try:
        texts = texts_quickly(values, inlet.form.kind) if is_plain else None
    except ValueError:  # an int too long to print; its row is found below
        texts = None
    if texts is not None:
        return texts
    cells = []
    for number, value in enumerate(values, first):
        try:
            cells.append(cell_of(value, inlet, is_stored))
        except ValueError as error:
            raise WriteError(str(error), table, number, inlet.name) from None
    return cells


def comparable(texts: Sequence[Any], inlet: Inlet) -> Sequence[Any]:
    """The same for 1.5 and 01.50, so that they are one key."""
    if (
        inlet.form.kind not in (INTEGER, DECIMAL)
        or inlet.shape != "one"
        or inlet.form.is_list
    ):
        return texts
    joined = "\0" + "\0".join(filter(None, texts))
    if not any(map(joined.__contains__, (".", "+", "-0", "\0" "0"))):
        return texts
    return [text and spell_decimal(Decimal(text)) for text in texts]


class Intake:
    """Turns the batches of one input into cells."""

    def __init__(
        self,
        inlets: Sequence[Inlet],
        constants: Mapping[str, Any],
        table: str = "",
    ) -> None:
        """`table` is given for a table that `load` made, and not for flat rows."""
        self.table = table
        self.constants = constants
        self.inlets = {inlet.name: inlet for inlet in inlets}
        self.count = 0
        ignored = ("ignored", "total") if table else ("ignored",)
        self.optional = [
            inlet.name
            for inlet in inlets
            if inlet.role in ignored
            or inlet.value is not None
            or (inlet.name in constants and table)
            or (inlet.role == "position" and not table)
        ]
        self.taken = [
            inlet for inlet in inlets if inlet.role not in ("ignored", "total")
        ]
        self.taken = [inlet for inlet in self.taken if inlet.name not in constants]

    def cells(self, batch: ColumnBatch) -> Cells:
        wanted = (inlet.name for inlet in self.taken if inlet.name not in self.optional)
        optional = [*self.optional, *self.constants.keys() & self.inlets.keys()]
        names = matched_names(batch, wanted, optional, self.table)
        size = len(next(iter(batch.values()), ()))
        cells = Cells(range(self.count + 1, self.count + size + 1), self.table)
        for name, inlet in self.inlets.items():
            if name in names and inlet.role not in ("ignored", "total"):
                texts = column_cells(
                    batch[names[name]],
                    inlet,
                    self.table,
                    self.count + 1,
                    bool(self.table),
                )
                if name in self.constants:
                    self.check_constant(texts, inlet, cells)
                else:
                    cells[name] = texts
        self.count += size
        return cells

    def check_constant(self, texts: Sequence[Any], inlet: Inlet, cells: Cells) -> None:
        constant = self.constants[inlet.name]
        *given, wanted = comparable([*texts, constant], inlet)
        for index, text in enumerate(given):
            if text is not None and text != wanted:
                reason = (
                    f"it is set to {constant!r:.60}, but the input has {text!r:.60}"
                )
                raise cells.fault(index, inlet.name, reason)


def constant_cells(
    layers: Iterable[Layer], settings: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """By table, the columns that VALUE or the caller fills. `table/column` settles a tie."""
    layers = list(layers)
    given = {
        (layer.name, inlet): inlet.value
        for layer in layers
        for inlet in layer.inlets
        if inlet.value is not None
    }
    for name, value in settings.items():
        found = [
            (layer.name, inlet)
            for layer in layers
            for inlet in layer.inlets
            if name.casefold()
            in (inlet.name.casefold(), f"{layer.name}/{inlet.name}".casefold())
        ]
        if len(found) > 1:
            reason = f"several tables have it: set {found[0][0]}/{name}, or another"
            raise WriteError(reason, column=name)
        if not found or found[0][1].role == "total":
            raise WriteError("the descriptor has no such column to set", column=name)
        given[found[0]] = value
    constants: dict[str, dict[str, Any]] = {layer.name: {} for layer in layers}
    for (table, inlet), value in given.items():
        try:
            constants[table][inlet.name] = cell_of(value, inlet, False)
        except ValueError as error:
            raise WriteError(str(error), column=inlet.name) from None
    return constants
