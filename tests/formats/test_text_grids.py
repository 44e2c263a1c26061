"""Lines that are read as a grid give what they give when they are cut into records."""

import csv
import io
import random
from collections import Counter
from xml.sax.saxutils import quoteattr

import pytest

import rowmill
from cases import saved
from random_cases.cases import seeds

FIELDS = ["a", "b c", "", " d ", "é\u2003", "\x1c", '"q"', '""', '" "', '"1|2"']
FIELDS += ['"x""y"', '"' + "long, " * 11 + '"', '"two\nlines"', '"\r\n"']
ODD = [
    ' "s"|',
    '\t "t"|',
    "|",
    "\n",
    '"',
    ' "',
    '" ',
    "\n||\n",
    "\n \n",
    "\ufeff",
    "\0",
    "\r",
    "x",
    "\udcff",  # a byte that no UTF-8 has
    "\n\n",
    "\udced\udca0\udc80",  # half of a surrogate pair
    "\nTotal|12|\n",
    "\r\r\n",
    '5"',
]
LANES = {"auto": "arrow", "scanner": "scanner"}  # for a small input, by engine


def parser_of(folder, separator, quote, is_headed, is_whole, has_footer=False):
    picks = [f'FIELD="{n}"' if is_headed else f'INDEX="{n}"' for n in (1, 3, 2)]
    picks[2] += ' TYPE="integer"'
    columns = [f'<COLUMN NAME="c{n}" {pick}/>' for n, pick in enumerate(picks)]
    fields = f"SEPARATOR={quoteattr(separator)}" + " QUOTE='\"'" * quote
    fields += ' HEADER="true"' * is_headed + ' FOOTER="true"' * (
        is_headed and has_footer
    )
    text = f"""<TEXTLOADFORMAT UNMAPPED="{'error' if is_whole else 'skip'}"><TABLELIST>
        <TABLE NAME="t"><ROW DELIMITER="{{EOL}}"><COLUMNLIST {fields}>
        {''.join(columns[not is_whole:])}
        </COLUMNLIST></ROW></TABLE></TABLELIST></TEXTLOADFORMAT>"""
    return rowmill.compile(descriptor=saved(folder, "d.xml", text))


def outcome(read, data, has_rejects, size, **options):
    rejects, notices = [], []
    options |= {"rejects": rejects.append} if has_rejects else {}
    try:
        rows = read(data, block_size=size, notices=notices.append, **options)["t"]
    except rowmill.ParseError as error:
        return str(error)
    if not isinstance(rows, list):
        rows = [row.values() for row in rows.to_pylist()]
    return list(map(tuple, rows)), sorted(map(repr, rejects)), notices


@pytest.mark.parametrize("seed", seeds(12))
def test_a_grid_is_as_its_records(tmp_path, seed):
    rng = random.Random(seed)
    separator, quote = ",\t|"[seed % 3], seed % 4 > 0
    has_footer = seed % 5 == 1
    is_headed, is_whole = has_footer or rng.random() < 0.5, rng.random() < 0.5
    parser = parser_of(tmp_path, separator, quote, is_headed, is_whole, has_footer)
    fields = FIELDS if quote else FIELDS[:9]
    taken = Counter()
    for _ in range(30):
        numbers = range(150 if has_footer else 30)
        rows = [(rng.choice(fields), str(n), rng.choice(fields)) for n in numbers]
        text = "1|2|3\n" + "\n".join(map("|".join, rows))
        text += rng.choice(["", "\n", "\n\nTotal|1|\n"])
        at = rng.randrange(6, len(text))
        text = text[:at] + rng.choice(ODD) + text[at:]
        text = text.replace("|", separator)
        data = text.encode(errors="surrogateescape")
        if rng.random() < 0.3:
            data = data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        how = data, rng.random() < 0.5, rng.choice([20, 70, 200])
        wanted = outcome(parser.read, *how, engine="machine")
        assert outcome(parser.read, *how) == wanted, data
        if isinstance(wanted, str):  # of two faults, the batches decide which is first
            wanted = outcome(parser.to_arrow, *how, engine="machine")
        for engine in LANES:
            assert outcome(parser.to_arrow, *how, engine=engine) == wanted, data
            taken += {} if isinstance(wanted, str) else parser.engine_bytes
    assert all(taken[lane] for lane in LANES.values())


@pytest.mark.parametrize("engine", LANES)
@pytest.mark.parametrize("seed", seeds(12))
def test_a_lane_takes_what_the_csv_module_wrote(tmp_path, seed, engine):
    rng = random.Random(seed)
    separator, end = ",\t;"[seed % 3], rng.choice(["\n", "\r\n"])
    parser = parser_of(tmp_path, separator, True, True, True, seed % 2)

    def text():
        return "".join(rng.choices('ab é\u2003😀,;\t"\n\\', k=rng.randrange(9)))

    def letters():
        return "x" * rng.randrange(70)

    rows = [
        (text(), rng.randrange(-(2**63), 2**63) >> n % 64, letters() + text())
        for n in range(1500)
    ]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(
        file := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting
    )
    writer.writerows([(1, 2, 3), *rows])
    data = file.getvalue().encode()
    size = rng.randint(500, 3000)
    found, _, notices = outcome(parser.to_arrow, data, False, size, engine=engine)
    wanted = [(a.strip() or None, b.strip() or None, n) for a, n, b in rows]
    assert ([row[:3] for row in found], notices) == (wanted, [])
    assert parser.engine_bytes[LANES[engine]] > 0.7 * len(data)


@pytest.mark.parametrize("engine", LANES)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_bad_value_has_its_line_after_blocks_that_were_not_decoded(
    tmp_path, end, engine
):
    lines = ["1,2,3"] + [f'"é,",{n if n % 50 else "x"},"a"' for n in range(1, 200)]
    lines[20] = '"two\nlines",20,a'
    data = (end.join(lines) + end).encode()
    rejects = []
    parser = parser_of(tmp_path, ",", True, True, True)
    rows = parser.to_arrow(data, block_size=100, engine=engine, rejects=rejects.append)[
        "t"
    ]
    assert rows["c2"].to_pylist() == [n for n in range(200) if n % 50]
    assert parser.engine_bytes[LANES[engine]] > 0.9 * len(data)
    found = [(reject.line, reject.record) for reject in rejects]
    assert found == [(n + 2, '"é,",x,"a"') for n in (50, 100, 150)]


@pytest.mark.parametrize("is_exact", [False, True])
@pytest.mark.parametrize("point, gap", [",.", ", ", ".,", ".’", (",", ""), (".", "")])
def test_a_column_of_numbers_fares_as_each_alone(tmp_path, point, gap, is_exact):
    marks = f'DECIMAL="{point}"' * (point != ".") + f' THOUSANDS="{gap}"' * bool(gap)
    marks += ' EXACT="true"' * is_exact
    text = f"""<TEXTLOADFORMAT><TABLELIST><TABLE NAME="t"><ROW><COLUMNLIST SEPARATOR=";">
        <COLUMN NAME="v" INDEX="2" TYPE="decimal" {marks}/>
        </COLUMNLIST></ROW></TABLE></TABLELIST></TEXTLOADFORMAT>"""
    parser = rowmill.compile(descriptor=saved(tmp_path, "d.xml", text))

    def lines(*texts):
        spelled = str.maketrans({".": point, "_": gap})
        return "".join(f"a;{text.translate(spelled)}\n" for text in texts).encode()

    usual = "1_250.5", "", "-7.25", "12_000_000", "0"
    values = parser.to_arrow(lines(*usual))["t"]["v"].to_pylist()
    assert values == [1250.5, None, -7.25, 12_000_000, 0]
    for odd in ("1_2", "1.2.3", "1.5_000", "-", "01", "+1", "1.", "1.5e3", "1\x002"):
        for has_rejects in (False, True):
            how = lines(*usual, odd, *usual), has_rejects, None
            assert outcome(parser.to_arrow, *how) == outcome(parser.read, *how), odd
