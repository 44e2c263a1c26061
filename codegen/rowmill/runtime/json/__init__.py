"""Reads JSON and JSON Lines into raw rows, by the states that the compiler planned.

- window.py: the part of an input that is in memory, as text.
- reader.py: `JsonReader`, which parses runs of whole values, or else single tokens.
- flaws.py: finds the faults that the json module lets pass.
- values.py: a value's place in the input, and its text.
- states.py: `JsonState` and `JsonStateSet`, which say what to do with each value.
- machine.py: makes rows one value at a time. It alone reports errors.
- columns.py: the lane, which makes the same rows a column at a time, or declines.
- replay.py: finds the line of a bad value in rows that the lane made.
- program.py: `JsonProgram`, which joins the lane and the machine.
"""
