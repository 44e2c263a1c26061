"""python stock_list.py stock_list.txt --predicate rules.py:is_new_record -o out"""


def is_new_record(line: str) -> bool:
    """A stock number has six digits, which tells it from a year."""
    word = line.partition(" ")[0]
    return word.isdigit() and len(word) == 6
