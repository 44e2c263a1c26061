"""Features work together, or are refused by name before any input is read.

Each pair of features takes some outlets and engines in turn. ROWMILL_SEEDS=14 gives it all
the outlets.
"""

from itertools import combinations

import pytest

from feature_cases import MODULE_FORMS, Case, Refused
from random_cases.cases import seeds
from stores import DATABASES

FEATURES = (
    *("versions", "envelope", "unit", "snake", "strict"),
    *("repair", "rejects", "cells", "nested", "merge"),
)
READERS = (*MODULE_FORMS, "read", "to_arrow")
DESTINATIONS = ("parquet", "csv", "jsonl", "xlsx", *DATABASES, "s3")
OUTLETS = (*READERS, *DESTINATIONS)
# What does not go together, and the words that the refusal must have.
REFUSALS = {
    ("lean", "strict"): "--lean.*--strict",
    ("lean", "repair"): "lean module takes no repair=",
    ("lean", "rejects"): "lean module takes no rejects=",
    ("lean", "nested"): "records",
    ("nested", "merge"): "--nested does not go with --if-exists merge",
    **{(kind, "merge"): f"merge into {kind}" for kind in ("csv", "jsonl", "xlsx")},
    **{
        (kind, "nested"): f"--nested needs .*{kind} holds flat tables"
        for kind in ("csv", "xlsx", "sqlite", "postgresql")
    },
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def can_take(outlet, features):
    """A reader stores nothing, so it has nothing to merge into."""
    is_refused = any({outlet, *features}.issuperset(pair) for pair in REFUSALS)
    return not is_refused and not (outlet in READERS and "merge" in features)


def engines_of(outlet):
    if outlet == "lean":
        return ("machine",)
    has_scanner = outlet in ("to_arrow", *DESTINATIONS)
    return ("machine", "patterns", "scanner")[: 2 + has_scanner]


def pair_cases():
    for number, pair in enumerate(combinations(FEATURES, 2)):
        outlets = [outlet for outlet in OUTLETS if can_take(outlet, pair)]
        for turn in seeds(2)[: len(outlets)]:
            yield pair, outlets[(2 * number + turn) % len(outlets)], number + turn


def crowded_cases():
    """Each outlet with all that it takes at once, so that it meets every feature."""
    for outlet in OUTLETS:
        most = [f for f in FEATURES[:-2] if can_take(outlet, [f])]
        extras = [[f] for f in FEATURES[-2:] if can_take(outlet, [f])]
        for turn, extra in enumerate([[], *extras]):
            yield (*most, *extra), outlet, OUTLETS.index(outlet) + turn


def case_name(value):
    return "+".join(value) if isinstance(value, tuple) else None


@pytest.mark.parametrize(
    "features, outlet, turn", [*pair_cases(), *crowded_cases()], ids=case_name
)
def test_features_work_together(features, outlet, turn, request):
    case, engines = Case(features, request), engines_of(outlet)
    assert case.through(outlet, engines[turn % len(engines)]) == case.expected()


@pytest.mark.parametrize("pair", REFUSALS, ids=case_name)
def test_a_pair_is_refused_before_any_input_is_read(pair, request, monkeypatch):
    case = Case(pair, request)
    monkeypatch.setattr(case, "documents", lambda: ["\0 no XML"] * 3)
    outlet = pair[0] if pair[0] in OUTLETS else "parquet"
    with pytest.raises((Refused, TypeError, AttributeError), match=REFUSALS[pair]):
        case.through(outlet)
