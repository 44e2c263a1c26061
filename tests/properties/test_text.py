"""Damaged text and JSON: the same rows, or a refusal, wherever a read ends, in Python and Arrow."""

import random
import re
import runpy
from pathlib import Path

import pytest

import rowmill
from random_cases.cases import seeds
from random_cases.engines import Refusal, Way, assert_same, outcome

EXAMPLES = Path(__file__).parents[2] / "generated_examples"
SAMPLES = {
    "papers": "txt",
    "statement": "ofx",
    "stock_list": "txt",
    "photos_json": "json",
}
NAMES = tuple(SAMPLES)
HARMFUL = (*b'\n\r\t ,;:"<>/&-{}[]\\\0\xc3\xef.0',)


def sample_of(name):
    return (EXAMPLES / name / f"{name}.{SAMPLES[name]}").read_bytes()


def damaged(rng, data):
    pieces = re.split(rb"(\W)", data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(pieces))
        pieces[at] = rng.choice(
            (b"", bytes([rng.choice(HARMFUL)]) + pieces[at], rng.choice(pieces))
        )
    return b"".join(pieces)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", seeds(12))
def test_block_sizes_and_interfaces_agree(seed):
    rng, name = random.Random(seed), NAMES[seed % len(NAMES)]
    parser = rowmill.compile(descriptor=EXAMPLES / name / f"{name}.load.xml")
    sample, options = sample_of(name), {}
    if (rules := EXAMPLES / name / "rules.py").exists():
        options["is_new_record"] = runpy.run_path(str(rules))["is_new_record"]
    for _ in range(20):
        data = damaged(rng, sample)
        whole = outcome(parser, data, Way("read", "auto"), **options)
        if isinstance(whole, Refusal) and "beyond Python's" in whole.reason:
            continue  # Arrow widens that column instead
        for method in ("read", "to_arrow"):
            for size in (None, rng.randint(1, 200)):
                got = outcome(parser, data, Way(method, "auto", size), **options)
                # Of several faults, a smaller block may come upon another one first.
                if not (size and type(got) is type(whole) is Refusal):
                    assert_same(got, whole, (method, size, data))


@pytest.mark.parametrize("name", ["photos_json", "papers"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_bad_bytes_line_is_the_same_wherever_a_read_ends(name, end):
    parser = rowmill.compile(descriptor=EXAMPLES / name / f"{name}.load.xml")
    for size in range(1, 12):
        refusal = outcome(parser, b" " + end * 4 + b"\xff", Way("read", "auto", size))
        assert (refusal.line, refusal.reason[:12]) == (5, "the bytes FF")
