"""`diff` over random pairs of schemas, judged by libxml2 and by loading every short document."""

import json
import random

import pytest
from click.testing import CliRunner

import rowmill
from cases import descriptor, saved, table
from content_models import random_model, spelled, valid_words, validator, xsd_of
from random_cases.cases import seeds
from rowmill.cli import main

MARKS = ["", "", "", "?", "?", "*", "+"]
PATHS = ["a", "b", "c", "a[1]", "b[2]", "a|b", "c|a", "a[1]|c[1]"]
SETTINGS = ["", "", "", 'LIST="true"', 'REQUIRED="true"']
LONGEST = 5


def mutated(chance, model):
    """The model with another mark, separator, name or order in one place."""
    head, mark, parts = model
    if parts and chance.random() < 0.7:
        at = chance.randrange(len(parts))
        return head, mark, (*parts[:at], mutated(chance, parts[at]), *parts[at + 1 :])
    if chance.random() < 0.6:
        return head, chance.choice([each for each in MARKS if each != mark]), parts
    leaf = "d", chance.choice(MARKS), ()
    others = [(head, mark, parts[::-1]), ("|" if head == "," else ",", mark, parts)]
    return chance.choice(
        [leaf, (chance.choice(",|"), "", (model, leaf)), *others[: 2 * bool(parts)]]
    )


def documents_of(model):
    """A document of one row for each short word that is valid."""
    names = [name for name in "abcd" if name in model]
    for word in valid_words(validator(xsd_of(model)), names, LONGEST):
        children = "".join(f"<{name}>1</{name}>" for name in word)
        yield f"<log><r>{children}</r></log>".encode()


def outcomes(parser, documents):
    """What happens to the column in any of them: value, empty or error."""
    found = set()
    for document in documents:
        try:
            (row,) = parser.read(document)["t"]
        except rowmill.ParseError:
            found.add("error")
        else:
            found.add("value" if row.v else "empty")
    return found


@pytest.mark.parametrize("seed", seeds(25))
def test_if_nothing_breaks_no_column_is_newly_empty(seed, tmp_path):
    chance, has_passed = random.Random(seed), False
    while not has_passed:  # so that each seed checks a change that `diff` lets through
        tree = random_model(chance, "".join(chance.sample("abc", 3)), MARKS)
        models = [spelled((",", "", (t,))) for t in (tree, mutated(chance, tree))]
        column = f'NAME="v" NODE="{chance.choice(PATHS)}" {chance.choice(SETTINGS)}'
        load = saved(tmp_path, "d.xml", descriptor(table("t", 'NODE="r"', column)))
        old, new = (
            saved(tmp_path, name, xsd_of("(r*)", r=model))
            for name, model in zip(("old.xsd", "new.xsd"), models, strict=True)
        )
        arguments = ["diff", str(old), str(new), "-d", str(load), "--format", "json"]
        done = CliRunner().invoke(main, arguments, catch_exceptions=False)
        has_passed = done.exit_code == 0
    olds, news = (set(documents_of(model)) for model in models)
    before = outcomes(rowmill.compile(old, load), olds)
    for schema in (old, new):  # the parser that is in use, and the one generated again
        after = outcomes(rowmill.compile(schema, load), news)
        assert after - {"value"} <= before, (models, column)
        assert "value" in after or "value" not in before, (models, column)
    strict = CliRunner().invoke(main, [*arguments, "--strict"], catch_exceptions=False)
    assert bool(json.loads(strict.stdout)) == bool(news - olds), models
