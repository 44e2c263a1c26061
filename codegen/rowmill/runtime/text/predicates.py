"""`--predicate rules.py:f`: the user's own function, for a descriptor's PREDICATE."""

import os
from collections.abc import Callable, Iterable

from ..errors import MissingPredicate


def predicate_from(spec: str) -> tuple[str, Callable[[str], object]]:
    """From `FILE:FUNCTION`."""
    import runpy

    path, _, function = spec.rpartition(":")
    if not os.path.isfile(path):
        raise MissingPredicate(
            f"--predicate needs FILE.py:FUNCTION; {spec} has no file"
        )
    try:
        found = runpy.run_path(path).get(function)
    except Exception as error:
        raise MissingPredicate(f"running {path} raised {error!r}") from error
    if not callable(found):
        raise MissingPredicate(f"{path} has no function {function}")
    return function, found


def predicates_from(specs: Iterable[str]) -> dict[str, Callable[[str], object]]:
    found = dict(map(predicate_from, specs))
    return {"": found.popitem()[1]} if len(found) == 1 else found
