"""Whether the values in rows are of the types that their annotations promise."""

from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints


def fits(value, annotation):
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return any(fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in (list, dict) and isinstance(value, origin):
        items = value.values() if origin is dict else value
        return all(fits(item, parts[-1]) for item in items)
    return origin is None and isinstance(value, annotation)


def assert_fit(tables):
    for rows in filter(None, tables.values()):
        hints = get_type_hints(type(rows[0]))
        for row in rows:
            for name, value in row._asdict().items():
                assert fits(value, hints[name]), (name, value, hints[name])
