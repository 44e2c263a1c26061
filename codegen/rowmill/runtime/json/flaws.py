"""What the json module lets pass in silence, found in the text of a run."""

import re

KEY_ENDS = re.compile(r':(?<=[" \t\n]:)')
JSON_STRINGS = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*"')
SURROGATE_ESCAPES = re.compile(
    r"\\\\|\\ud[89ab]..\\ud[c-f]|(\\ud[89a-f])", re.IGNORECASE
)


def has_more_keys(text: str, count: int) -> bool:
    """Whether a run of JSON spells out more keys than that: its objects repeat one."""
    # Each count is exact or too high, and costs more than the one before.
    return (
        text.count(":") > count
        and len(KEY_ENDS.findall(text)) > count
        and JSON_STRINGS.sub("", text).count(":") > count
    )


def has_lone_surrogate(text: str) -> bool:
    is_suspect = "\\" in text and ("\\ud" in text or "\\uD" in text)
    return is_suspect and any(SURROGATE_ESCAPES.findall(text))
