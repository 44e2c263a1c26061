"""The regular expression of each lexical type. Every other grammar is built from these.

Those without a lookahead mean the same to Python's `re` and to Arrow's RE2.
"""

WHOLE_NUMBER = "[+-]?[0-9]+"
MANTISSA = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
EXPONENT = "(?:[eE][+-]?[0-9]+)?"

# Its groups are the year, the month and the day. The calendar is checked afterwards.
DAY = r"(-?(?:[1-9][0-9]{4,}|[0-9]{4}))-([0-9]{2})-([0-9]{2})"
TIME_OF_DAY = "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
# Its groups are the time up to the seconds, and the digits after their point.
CLOCK = rf"({TIME_OF_DAY}|24:00:00(?!\.0*[1-9]))(?:\.([0-9]+))?"
TIME_ZONE = "Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00)"
OFFSET = f"({TIME_ZONE})?"

# The spellings that Python's `fromisoformat` either reads as XSD does, or refuses.
USUAL_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
USUAL_CLOCK = rf"{TIME_OF_DAY}(?:\.[0-9]{{1,6}})?(?:{TIME_ZONE})?"
FINE_CLOCK = rf"{TIME_OF_DAY}(?:\.[0-9]+)?(?:{TIME_ZONE})?"

# Exactly the days of the years 1 to 9999, for where a regex alone must decide.
CALENDAR_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
MULTIPLE_OF_FOUR = "(?:0[48]|[2468][048]|[13579][26])"
CALENDAR_DAY = (
    f"(?:{CALENDAR_YEAR}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
    "|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    f"|(?:[0-9]{{2}}{MULTIPLE_OF_FOUR}|{MULTIPLE_OF_FOUR}00)-02-29)"
)
