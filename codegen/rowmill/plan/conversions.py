"""How a column's text becomes its value: from its COLUMN, and from the schema's types."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..descriptor.date_formats import has_clock, has_day, type_mismatch
from ..descriptor.model import ColumnSpec
from ..descriptor.settings import MOMENTS, OFX_FORMAT
from ..diagnostics import Report
from ..drafting.exact import (
    ANY_FRACTION,
    JSON_SPELLINGS,
    exact_fraction,
    exact_spelling,
)
from ..drafting.readings import InferredType
from ..runtime.conversion import value_types
from ..runtime.conversion.extracts import Extract
from ..runtime.conversion.formats import Formats
from ..runtime.conversion.json_text import JsonText
from ..runtime.conversion.markers import AnyCase, NullMarkers
from ..runtime.conversion.numbers import Digits, Separators
from ..runtime.conversion.ofx import OfxMoment
from ..runtime.conversion.values import STRING, Conversion, TextStep
from ..runtime.conversion.zones import Zone
from ..runtime.xml.canonical import Canonical
from ..schema.model import NUMBERS, SimpleType
from .doubts import note_doubt

VALUE_TYPES = {
    "string": STRING,
    "integer": value_types.INTEGER,
    "decimal": value_types.DECIMAL,
    "double": value_types.DOUBLE,
    "boolean": value_types.BOOLEAN,
    "date": value_types.DATE,
    "time": value_types.TIME,
    "datetime": value_types.DATETIME,
    "binary": value_types.BASE64,
    "base64": value_types.BASE64,
    "hex": value_types.HEX,
    "xml": STRING,
    "json": STRING,
}
DECIMAL128_DIGITS = 38


def common_type(types: Sequence[SimpleType]) -> SimpleType:
    """Return one type for the values of all these types: text, if they disagree."""
    if not types:
        return SimpleType()
    spaces = {type_.whitespace for type_ in types}
    whitespace = next(w for w in ("preserve", "replace", "collapse") if w in spaces)
    if len({(type_.kind, type_.is_list, type_.spelling) for type_ in types}) > 1:
        is_inferred = any(type_.spelling for type_ in types)
        return SimpleType() if is_inferred else SimpleType(whitespace=whitespace)
    merged = replace(types[0], whitespace=whitespace, bits=max(t.bits for t in types))
    if len({(type_.total_digits, type_.fraction_digits) for type_ in types}) > 1:
        return replace(merged, total_digits=None, fraction_digits=None)
    return merged


def stored_digits(simple: SimpleType) -> tuple[int, int] | None:
    """Return a precision and scale of decimal128 for all that the facets allow."""
    total, fraction = simple.total_digits, simple.fraction_digits
    limits = [n for n in (total, fraction) if n is not None]
    scale = min(limits, default=DECIMAL128_DIGITS)
    if total is not None and total + scale <= DECIMAL128_DIGITS:
        return total + scale, scale
    return (DECIMAL128_DIGITS, scale) if fraction is not None and scale <= 18 else None


def type_of(column: ColumnSpec, simple: SimpleType) -> str:
    """TYPE, or else what the COLUMN's other attributes or the schema imply."""
    if column.type:
        return "hex" if (column.type, simple.kind) == ("binary", "hex") else column.type
    if column.decimal or column.thousands:
        is_declared = simple.kind in NUMBERS and not simple.spelling
        return simple.kind if is_declared else "decimal"
    if column.formats or column.zone:
        return moment_type(column, simple)
    return "string" if column.pattern else simple.kind


def moment_type(column: ColumnSpec, simple: SimpleType) -> str:
    """Return the date or time type that keeps what FORMAT reads, and invents no day."""
    if column.zone or column.formats == OFX_FORMAT:
        return "datetime"
    if not any(map(has_day, column.formats)):
        return "time"
    is_timed = simple.kind == "datetime" or any(map(has_clock, column.formats))
    return "datetime" if is_timed else "date"


def conversion_of(
    column: ColumnSpec, simple: SimpleType, is_drafted: bool, report: Report
) -> Conversion:
    """Return the text steps that turn a column's text into its value.

    A COLUMN option that changes values adds its step here. `is_drafted` says that TYPE
    is only what the samples suggested.
    """
    simple, is_drafted = column.sampled or simple, is_drafted or bool(column.sampled)
    is_typed_by_user = column.type and not is_drafted
    has_separators = column.decimal or column.thousands
    is_respelled = column.pattern or column.formats or has_separators
    is_as_inferred = is_drafted or not (column.type or is_respelled)
    if not (is_typed_by_user or is_respelled or column.nulls):
        note_doubt(column, simple, report)
    if is_as_inferred and isinstance(simple, InferredType) and simple.formats:
        column = replace(column, formats=simple.formats)
    name = type_of(column, simple)
    steps: list[TextStep] = []
    if name == "xml":
        steps.append(Canonical())
    if column.pattern:
        steps.append(Extract(column.pattern))
    if name in NUMBERS and has_separators:
        steps.append(Separators(point_of(column), column.thousands or ""))
    if name in MOMENTS and column.formats == OFX_FORMAT:
        steps.append(OfxMoment(name))
    elif name in MOMENTS and column.formats:
        for format_ in column.formats:
            if problem := type_mismatch(format_, name):
                report.error("contradiction", problem, column.place)
        steps.append(Formats(column.formats, name, column.zone or ""))
    if name in ("time", "datetime") and column.zone:
        steps.append(Zone("Z" if column.zone == "UTC" else column.zone))
    if column.digits:
        steps.append(Digits(*column.digits))
    if name == "json":
        steps.append(JsonText())
    is_as_declared = is_as_inferred if simple.spelling else not steps
    is_from_schema = name == simple.kind and is_as_declared and not is_typed_by_user
    is_only_parsed = VALUE_TYPES[name] is not STRING and not steps
    keeps_space = simple.spelling or name == "xml" or is_only_parsed
    digits = stored_digits(simple) if is_from_schema and name == "decimal" else None
    conversion = Conversion(
        VALUE_TYPES[name],
        "preserve" if keeps_space else simple.whitespace,
        tuple(steps),
        is_list=simple.is_list and not steps and column.type != "string",
        spelling=simple.spelling if is_from_schema else "",
        bits=simple.bits if is_from_schema else 64,
        digits=column.digits or digits,
    )
    if column.exact and not conversion.spelling:
        conversion = with_exact_spelling(conversion, column, report)
    is_declared = simple.kind == name and not simple.spelling
    if name == "boolean" and not (is_declared or conversion.is_list):
        conversion = conversion._replace(steps=(*conversion.steps, AnyCase()))
    if column.default is not None:
        conversion = with_default(conversion, column, report)
    return with_nulls(conversion, column.nulls) if column.nulls else conversion


def point_of(column: ColumnSpec) -> str:
    return column.decimal or ("," if column.thousands == "." else ".")


def with_nulls(conversion: Conversion, markers: tuple[str, ...]) -> Conversion:
    """Add NULL, which goes before all other steps, and which EXACT lets through."""
    spelling = conversion.spelling
    if spelling:
        spelling += rf"|\s*(?:{'|'.join(map(re.escape, markers))})\s*"
    steps = (NullMarkers(markers), *conversion.steps)
    return conversion._replace(steps=steps, spelling=spelling)


def with_exact_spelling(
    conversion: Conversion, column: ColumnSpec, report: Report
) -> Conversion:
    if conversion.kind is STRING:
        return conversion  # text is always exact
    kind, is_grouped = conversion.kind.name, bool(column.decimal or column.thousands)
    is_by_value = not column.places and (column.digits or kind == "double")
    fraction = ANY_FRACTION if is_by_value else exact_fraction(column.places)
    spelling = exact_spelling(kind, fraction, point_of(column), is_grouped)
    if column.pattern or column.formats or conversion.is_list or not spelling:
        report.warn(
            "exact-unused",
            "EXACT has no effect here: it is for a number, boolean, date or datetime"
            " without PATTERN or FORMAT",
            column.place,
            "remove EXACT",
        )
        return conversion
    if kind == "decimal" and column.places and not column.digits:
        conversion = conversion._replace(digits=(DECIMAL128_DIGITS, column.places))
    return conversion._replace(spelling=spelling)


def for_json(conversion: Conversion) -> Conversion:
    """Widen an EXACT spelling for JSON, where `1e3` is a number too."""
    wider = JSON_SPELLINGS.get(conversion.kind.name)
    if not (conversion.spelling and wider):
        return conversion
    if conversion.steps:  # they read other texts as well, such as NULL's markers
        wider += f"|{conversion.spelling}"
    return conversion._replace(spelling=wider)


def with_default(
    conversion: Conversion, column: ColumnSpec, report: Report
) -> Conversion:
    """Add DEFAULT, which may be spelled as XSD does, or as the column's values are."""
    steps = conversion.steps
    kept = tuple(s for s in steps if isinstance(s, Zone | Digits))
    spelled = tuple(s for s in steps if not isinstance(s, Extract | Canonical))
    for attempt in (spelled, kept):
        reader = conversion._replace(steps=attempt, spelling="")
        try:
            reader.value(column.default)
        except ValueError as error:
            problem = str(error)
        else:
            return conversion._replace(default=reader.lexical(column.default))
    message = f"DEFAULT does not fit its column: {problem}"
    report.error("bad-default", message, column.place)
    return conversion


def type_label(conversion: Conversion, column: ColumnSpec) -> str:
    if conversion.kind is value_types.ATTRIBUTES:
        return "map<string>"
    label = column.type if column.type in ("xml", "json") else conversion.kind.name
    if conversion.digits:
        label += "({},{})".format(*conversion.digits)
    return f"list<{label}>" if conversion.is_list else label
