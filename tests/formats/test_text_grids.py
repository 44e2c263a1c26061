"""Lines that are read as a grid give what they give when they are cut into records."""

import random
from xml.sax.saxutils import quoteattr

import pytest

import rowmill
from cases import saved
from random_cases.cases import seeds

FIELDS = ["a", "b c", "", " d ", "é\u2003", "\x1c", '"q"', '""', '" "', '"1|2"']
FIELDS += ['"x""y"', '"two\nlines"', '"\r\n"']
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
    '5"',
]


def parser_of(folder, separator, quote, is_headed, is_whole, where):
    picks = [f'FIELD="{n}"' if is_headed else f'INDEX="{n}"' for n in (1, 3, 2)]
    picks[2] += ' TYPE="integer"'
    columns = [f'<COLUMN NAME="c{n}" {pick}/>' for n, pick in enumerate(picks)]
    fields = f"SEPARATOR={quoteattr(separator)}" + " QUOTE='\"'" * quote
    fields += ' HEADER="true"' * is_headed
    text = f"""<TEXTLOADFORMAT UNMAPPED="{'error' if is_whole else 'skip'}"><TABLELIST>
        <TABLE NAME="t"><ROW DELIMITER="{{EOL}}" {where}><COLUMNLIST {fields}>
        {''.join(columns[not is_whole:])}
        </COLUMNLIST></ROW></TABLE></TABLELIST></TEXTLOADFORMAT>"""
    return rowmill.compile(descriptor=saved(folder, "d.xml", text))


def outcome(read, data, has_rejects, size):
    rejects = []
    options = {"rejects": rejects.append} if has_rejects else {}
    try:
        rows = read(data, block_size=size, **options)["t"]
    except rowmill.ParseError as error:
        return str(error)
    if not isinstance(rows, list):
        rows = [row.values() for row in rows.to_pylist()]
    return list(map(tuple, rows)), sorted(map(str, rejects))


@pytest.mark.parametrize("seed", seeds(12))
def test_a_grid_is_as_its_records(tmp_path, seed):
    rng = random.Random(seed)
    separator, quote = ",\t|"[seed % 3], seed % 4 > 0
    choices = separator, quote, rng.random() < 0.5, rng.random() < 0.5
    grids = parser_of(tmp_path, *choices, "")
    records = parser_of(tmp_path, *choices, 'WHERE="^"')  # which no grid is made for
    fields = FIELDS if quote else FIELDS[:9]
    for _ in range(60):
        rows = [(rng.choice(fields), str(n), rng.choice(fields)) for n in range(30)]
        text = "1|2|3\n" + "\n".join(map("|".join, rows)) + rng.choice(["", "\n"])
        at = rng.randrange(6, len(text))
        text = text[:at] + rng.choice(ODD) + text[at:]
        data = text.replace("|", separator).encode()
        how = data, rng.random() < 0.5, rng.choice([20, 70, 200])
        wanted = outcome(records.read, *how)
        assert outcome(grids.read, *how) == wanted, text
        assert outcome(grids.to_arrow, *how) == wanted, text
