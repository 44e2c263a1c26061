"""Turns the texts of a column into Python values, by XSD's lexical rules.

A column of texts and a conversion go in; values and faults come out of `convert_all`.

    grammar.py        the regular expression of each lexical type
    values.py         `convert_all`; `PlainConversion`, which is enough for most columns;
                      and `Conversion`, which adds steps, xs:list and EXACT
    value_types.py    the parser of each type: INTEGER, DECIMAL, DATETIME and the others
    fine_datetime.py  a datetime with digits after its microseconds

The other files are *steps*, which rewrite a text into XSD's spelling or check it:
extracts.py (PATTERN), formats.py, calendars.py and epoch.py (FORMAT), ofx.py
(FORMAT="ofx"), zones.py (ZONE), numbers.py (DECIMAL, THOUSANDS, decimal(p,s)),
markers.py (NULL, and TRUE) and json_text.py.

A generated module holds only the definitions that it reaches by name. So `convert_all`
and `PlainConversion` must never name `Conversion`, a step, or a type other than STRING.
No regex is compiled at import, since that would slow every start.
"""
