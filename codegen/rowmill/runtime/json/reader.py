"""JSON as a stream. The json module reads runs of whole values; what is too large for
that, or at fault, is entered and read a token at a time."""

import gc
import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from ..errors import ParseError
from ..inputs.names import has_extension
from ..inputs.streams import Input
from ..mends import REPAIR_HINT, Mend
from ..options import Options
from .flaws import has_lone_surrogate, has_more_keys
from .values import JsonKey, JsonValue
from .window import JsonWindow

JSON_LINES_EXTENSIONS = (".jsonl", ".ndjson")
JSON_EXTENSIONS = (".json", ".geojson", ".jsonld", ".har", *JSON_LINES_EXTENSIONS)
JSON_RUN = 1 << 16  # characters
LONGEST_FIRST_LINE = 1 << 20
MOST_MISSES = 16  # values, one inside the other, that could not be read whole
NUMBER_MARGIN = 3  # `1` may yet turn out to be `1e+5`

JSON_COMMA = re.compile(r"[ \t\n]*+,[ \t\n]*+")
JSON_COLON = re.compile(r"[ \t\n]*+:[ \t\n]*+")
BEFORE_RECORD = re.compile(r"[ \t\n]++")
BEFORE_PLAIN_RECORD = re.compile(r"[ \t\n]++(?!\[)")
RUN_TOGETHER = re.compile(r'[^]}" \t\n][^ \t\n]')
WHOLE_LINE = re.compile(r"(?:\{.*\}|\[.*\])[ \t]*+\n\s*+\S")
NEXT_RECORD = re.compile(r"[ \t]*+\n[ \t\n]*+(?:([\[{])|\Z)")
RECORD_LINE = re.compile(r"(?:\{.*\}|\[.*\])" + NEXT_RECORD.pattern)
SURROGATE = re.compile(r"[\ud800-\udfff]")
# Each with its spelling as a double.
NOT_NUMBERS = {"NaN": "NaN", "Infinity": "INF", "-Infinity": "-INF"}
ONE_LINE_STRING = r'"[^"\\\n]*+(?>(?:\\.[^"\\\n]*+)*)"'
RAW_CONTROL = r"[\x00-\x1f]"
JSON_PADDING = r"[\0\x1a]++"  # NUL and Ctrl-Z
# What people take for JSON, by how it begins.
FOREIGN = {
    **dict.fromkeys(("//", "/*", "#"), "JSON has no comments, so remove this one"),
    **dict.fromkeys("'\u2018\u201c\u201e", 'JSON has only straight double quotes (")'),
    **dict.fromkeys(("True", "False", "None"), "JSON spells it true, false or null"),
    "```": "remove the Markdown fence around the JSON",
}
TYPE_BY_OPENING: dict[str, type] = {"{": dict, "[": list, "n": type(None)}


class JsonReader(JsonWindow):
    """Parses JSON, and leaves it to a subclass what becomes of the values.

    A *run* is some consecutive members of the open object or array, parsed whole and
    passed to `take_run`. If that declines, they go token by token to `enter`,
    `take_scalar` and `leave`. Numbers keep their text, by way of `number`.
    """

    def __init__(self, options: Options, number: Callable[[str], object]) -> None:
        self.limits, self.repairs = options.limits, options.repair
        self.mends: Counter[Mend] = Counter()
        self.run_size = options.block_size or JSON_RUN
        super().__init__(4 * self.run_size, options.encoding)
        sizes: list[int] = []  # of the objects in the run

        def measured(members: dict[str, Any]) -> dict[str, Any]:
            sizes.append(len(members))
            return members

        self.sizes = sizes
        decoder: Any = json.JSONDecoder(
            object_hook=measured,
            parse_int=number,
            parse_float=number,
            parse_constant=int,  # which refuses each of them
        )
        self.scan: Callable[[str, int], tuple[Any, int]] = decoder.scan_once
        self.has_had_value = False
        self.value = self.top = JsonValue(None, 0, 1, 1)
        self.depth = self.misses = 0
        self.slow_until = 0  # the offset before which no run is tried
        self.has_lines = False  # it is JSON Lines
        self.arrays_are_records = False

    def take_run(self, keys: list[str], values: list[Any], end: int) -> bool:
        """Take the next members of the open value, up to `end`; False declines them."""
        raise NotImplementedError

    def enter(self, value: JsonValue, value_type: type) -> None:
        raise NotImplementedError

    def take_scalar(self, scalar: Any) -> None:
        raise NotImplementedError

    def leave(self, value: JsonValue) -> None:
        """Called when a value has ended, with `at` just after it."""

    def fault(self, error: ParseError) -> None:
        """Report a fault after which the reading could go on."""
        raise error

    def sets_line_aside(self, error: ParseError) -> bool:
        """Reject only the line that has malformed JSON; False if that cannot be done."""
        return False

    def faulty_record(self, error: ParseError) -> JsonValue | None:
        """Reject the open record for its malformed JSON, and return it, if there is one."""
        return None

    def non_number(self, spelling: str) -> object:
        """What stands for NaN or an infinity. As a string, it keeps JSON text valid."""
        return spelling

    def holds_records(self, first_item: str) -> bool:
        """Whether a top-level array with such a first item is a list of records."""
        return not self.has_lines

    def read(self, input: Input) -> Iterator[None]:
        self.begin(input)
        self.value, self.depth, self.top.count = self.top, 0, 0
        self.has_had_value = False
        self.look_at_start()
        reported = self.offset
        while self.value is not self.top or self.next_char():
            self.step()
            if self.offset + self.at - reported >= self.run_size:
                reported = self.offset + self.at
                yield
        self.at = len(self.text)

    def look_at_start(self) -> None:
        is_named_lines = has_extension(self.source, JSON_LINES_EXTENSIONS)
        if not self.next_char() and not is_named_lines:
            raise self.error("the input is empty")
        self.fill(LONGEST_FIRST_LINE)
        start = self.text[self.at : self.at + LONGEST_FIRST_LINE]
        self.has_lines = is_named_lines or bool(WHOLE_LINE.match(start))
        self.arrays_are_records = not self.holds_records(start[1:].lstrip()[:1])

    def here(self, key: JsonKey) -> JsonValue:
        self.count_lines()
        column = self.offset + self.at - self.line_start + 1
        return JsonValue(self.value, key, self.line, column)

    def error(self, reason: str) -> ParseError:
        here = self.here(0)
        return ParseError(self.source, here.line, here.path, here.explained(reason))

    def malformed(self, wanted: str) -> ParseError:
        self.fill(20)
        found = self.text[self.at : self.at + 20].partition("\n")[0]
        problem = f"found {found!r}" if found else "the input ends: is it cut short?"
        if mark := next(filter(found.startswith, FOREIGN), None):
            problem += f"; {FOREIGN[mark]}"
        return self.error(f"malformed JSON: expected {wanted}, but {problem}")

    def expect(self, char: str, wanted: str) -> None:
        if self.next_char() != char:
            raise self.malformed(wanted)
        self.at += 1

    def step(self) -> None:
        value = self.value
        try:
            if value.closer and self.next_char() == value.closer:
                self.at += 1
                self.close()
                return
            if value.closer and value.count:
                self.pass_comma()
            if self.next_char() == "," and value is self.top and self.has_had_value:
                advice = "remove it, or put [ and ] around the records"
                raise self.error(
                    f"malformed JSON: a trailing comma follows a record; {advice}"
                )
            if value is self.top and self.has_had_value and self.passes_padding():
                return
            if value is self.top and self.is_at_records():
                self.open(0, "]").use = value.use
                self.at += 1
            elif self.offset + self.at < self.slow_until or not self.read_run():
                self.read_member()
        except ParseError as error:
            if self.has_lines and error.path and self.sets_line_aside(error):
                self.skip_line()
            elif not (self.repairs and self.skips_record(error)):
                raise

    def pass_comma(self) -> None:
        closer = self.value.closer
        self.expect(",", f"a comma or {closer}")
        if self.next_char() == closer:
            reason = f"a trailing comma stands before this {closer}; remove the comma"
            raise self.error(f"malformed JSON: {reason}")

    def passes_padding(self) -> bool:
        if self.text[self.at] not in "\0\x1a":
            return False
        if not self.repairs:
            raise self.error(f"malformed JSON: NUL or Ctrl-Z follows it; {REPAIR_HINT}")
        padding = re.compile(JSON_PADDING).match(self.text, self.at)
        assert padding
        self.mends[Mend.PADDING] += len(padding[0])
        self.at = padding.end()
        return True

    def skips_record(self, error: ParseError) -> bool:
        """Move past a malformed record, if its brackets show where it ends."""
        record = self.faulty_record(error) if "malformed JSON" in error.reason else None
        if not (record and record.above):
            return False
        closers, value = [self.value.closer], self.value
        while value is not record and value.above:
            value = value.above
            closers.append(value.closer)
        if not self.passes_brackets([each for each in reversed(closers) if each]):
            return False
        while self.value is not record.above:
            self.close()
        return True

    def passes_brackets(self, closers: list[str]) -> bool:
        """Move past these closing brackets, of which the last comes first."""
        tokens = re.compile(rf'{ONE_LINE_STRING}|[][{{}}"]|\Z')
        limit = self.offset + self.at + self.limits.value
        while closers and self.offset + self.at < limit:
            self.fill(LONGEST_FIRST_LINE // 4)
            token = tokens.search(self.text, self.at)
            assert token
            if token[0] == '"' and token.start() > self.at:  # it may be cut off
                self.at = token.start()
                continue
            self.at = token.end()
            if token[0] in ("[", "{"):
                closers.append("]" if token[0] == "[" else "}")
            elif (
                token[0] in ("]", "}")
                and token[0] != closers.pop()
                or not token[0]
                and self.is_last
            ):
                return False
        return not closers

    def is_at_records(self) -> bool:
        return self.text[self.at] == "[" and not self.arrays_are_records

    def skip_line(self) -> None:
        """Move to the next line that can begin a record, which may be this one."""
        while self.next_char() and not self.is_at_record_line():
            end = self.text.find("\n", self.at)
            self.at = len(self.text) if end < 0 else end
        while self.value is not self.top:
            self.close()

    def is_at_record_line(self) -> bool:
        return self.text[self.at] in "[{" and self.here(0).column == 1

    def open(self, key: JsonKey, closer: str) -> JsonValue:
        self.value = self.here(key)
        self.value.closer = closer
        self.depth += 1
        if self.depth - (not closer) > self.limits.depth:
            reason = f"values are nested more than {self.limits.depth:,} deep"
            raise self.error(f"{reason}; see --max-depth")
        return self.value

    def close(self) -> None:
        value = self.value
        if value.key != 0 and value.use is not None:
            self.leave(value)
        self.value, self.has_had_value = value.above or self.top, True
        self.depth -= 1

    def read_run(self) -> bool:
        if self.limits.depth - self.depth < sys.getrecursionlimit():
            return False  # the json module would not notice that limit
        self.fill(self.chunk_size)
        # A run's many containers hold no cycles, and are gone before the collector is back.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return self.try_run()
        finally:
            if was_collecting:
                gc.enable()

    def try_run(self) -> bool:
        keys, values, ends = self.whole_members()
        if not values:
            self.misses += 1
            if self.misses > MOST_MISSES:
                self.misses, self.slow_until = 0, self.offset + len(self.text)
            return False
        value, end, self.misses = self.value, ends[-1], 0
        is_valid = len(set(keys)) == len(keys) and value.keys.isdisjoint(keys)
        is_valid &= end - self.at <= self.limits.value
        text = self.text[self.at : end]
        is_valid &= not has_more_keys(text, len(keys) + sum(self.sizes))
        is_valid &= not has_lone_surrogate(text)
        if not (is_valid and self.take_run(keys, values, end)):
            self.slow_until = self.offset + end
            return False
        value.keys.update(keys)
        self.pass_members(len(values), end)
        return True

    def pass_members(self, count: int, end: int) -> None:
        """Move past so many members of the open value, which a lane has taken."""
        self.value.count += count
        self.at, self.has_had_value = end, True

    def whole_members(self) -> tuple[list[str], list[Any], list[int]]:
        """The keys and values that come next, as far as they are valid, and their ends."""
        text, scan, has_keys = self.text, self.scan, self.value.closer == "}"
        gap = JSON_COMMA
        if self.value is self.top:
            gap = BEFORE_RECORD if self.arrays_are_records else BEFORE_PLAIN_RECORD
        safe = len(text) if self.is_last else len(text) - NUMBER_MARGIN
        at = self.at
        stop = at + self.run_size
        keys: list[str] = []
        values: list[Any] = []
        ends: list[int] = []
        sizes, objects = self.sizes, 0
        sizes.clear()
        try:
            while True:
                if has_keys:
                    key, after = scan(text, at)
                    colon = JSON_COLON.match(text, after)
                    if not colon or text[at] != '"':
                        break
                    keys.append(key)
                    at = colon.end()
                value, after = scan(text, at)
                between = gap.match(text, after)
                if after > safe or not (between or self.ends_well(after)):
                    break
                values.append(value)
                ends.append(after)
                objects = len(sizes)
                if not between or after >= stop:
                    break
                at = between.end()
        except (ValueError, StopIteration, RecursionError):
            pass  # it is cut off or at fault, and will be read a token at a time
        del sizes[objects:], keys[len(values) :]
        return keys, values, ends

    def ends_well(self, end: int) -> bool:
        """With no commas between records, `01` must not pass for two of them."""
        if self.value is self.top:
            return not RUN_TOGETHER.match(self.text, end - 1)
        return not (self.has_lines and NEXT_RECORD.match(self.text, end))

    def refuse_cut_line(self) -> None:
        """A line that is cut short must not take the next record for its missing value."""
        if self.is_at_record_line():
            self.fill(LONGEST_FIRST_LINE)
            found = RECORD_LINE.match(self.text, self.at)
            if found and (found[1] or self.is_last) and not self.is_at_part_of_line():
                raise self.error("malformed JSON: the line before this is cut short")

    def is_at_part_of_line(self) -> bool:
        """Whether a whole value comes next, and its line goes on after it."""
        try:
            return self.ends_well(self.scan(self.text, self.at)[1])
        except (ValueError, StopIteration, RecursionError):
            return False

    def read_member(self) -> None:
        parent = self.value
        parent.count += 1
        key: JsonKey = parent.count
        if parent.closer == "}":
            if self.next_char() != '"':
                raise self.malformed("a key in double quotes")
            key = self.read_token()
            self.expect(":", "a colon")
        char = self.next_char()
        if char and self.has_lines and parent is not self.top:
            self.refuse_cut_line()
        value = self.open(key, {"{": "}", "[": "]"}.get(char, ""))
        self.enter(value, TYPE_BY_OPENING.get(char, str))
        if parent.closer == "}":
            if key in parent.keys:
                self.fault(self.error(f"the key {key!r:.80} is twice in one object"))
            parent.keys.add(key)
        if value.closer:
            self.at += 1
        else:
            self.take_scalar(self.read_token())
            self.close()

    def read_token(self) -> Any:
        """A string, a number, true, false or null."""
        size = len("-Infinity") + NUMBER_MARGIN
        while size <= 2 * self.limits.value + 24:
            self.fill(size)
            size = 2 * (len(self.text) - self.at)
            try:
                token, end = self.scan(self.text, self.at)
            except json.JSONDecodeError as error:
                is_cut = error.pos == self.at or error.pos + 12 > len(self.text)
                if is_cut and not self.is_last:
                    continue
                if mended := self.string_with_controls(error):
                    token, end = mended
                elif self.may_be_in_cut_string(error):
                    continue
                else:
                    raise self.malformed_string(error) from None
            except (ValueError, StopIteration):
                return self.read_non_number()
            if end - self.at > self.limits.value:
                break
            if end + NUMBER_MARGIN <= len(self.text) or self.is_last:
                return self.checked(token, end)
        most = f"{self.limits.value:,}"
        raise self.error(f"a value is longer than {most} bytes; see --max-value-bytes")

    def string_with_controls(
        self, error: json.JSONDecodeError
    ) -> tuple[str, int] | None:
        """Mend a string that has raw control characters. A line end may be a missing quote."""
        string = re.compile(ONE_LINE_STRING).match(self.text, self.at)
        if not (string and self.text[error.pos] < " "):
            return None
        if string.end() + NUMBER_MARGIN > len(self.text) and not self.is_last:
            return None
        try:
            text = json.loads(string[0], strict=False)
        except ValueError:
            return None
        if not self.repairs:
            raise self.malformed_string(error, f"; {REPAIR_HINT}") from None
        self.mends[Mend.CONTROL] += len(re.findall(RAW_CONTROL, string[0]))
        return text, string.end()

    def may_be_in_cut_string(self, error: json.JSONDecodeError) -> bool:
        """Whether a string with a control character may end after the text at hand."""
        if self.is_last or self.text[error.pos] >= " ":
            return False
        string = re.compile(ONE_LINE_STRING).match(self.text, self.at)
        if string:
            return string.end() + NUMBER_MARGIN > len(self.text)
        return self.text.find("\n", error.pos) < 0

    def malformed_string(
        self, error: json.JSONDecodeError, hint: str = ""
    ) -> ParseError:
        start, self.at = self.at, error.pos
        problem = error.msg.partition(" at")[0].lower().removesuffix(" starting")
        found = self.error(f"malformed JSON: {problem}{hint}")
        self.at = start if self.repairs and not self.has_lines else self.at
        return found

    def checked(self, token: Any, end: int) -> Any:
        is_record = self.value.above is self.top and not self.value.closer
        if is_record and RUN_TOGETHER.match(self.text, end - 1):
            raise self.malformed("one value")
        if isinstance(token, str) and (half := SURROGATE.search(token)):
            reason = f"{half[0]!a} is half of a surrogate pair, and so no character"
            self.fault(self.error(reason))
            token = SURROGATE.sub("?", token)
        self.at = end
        return token

    def read_non_number(self) -> object:
        for word, spelling in NOT_NUMBERS.items():
            if self.text.startswith(word, self.at):
                if self.repairs:
                    self.mends[Mend.NON_NUMBER] += 1
                    return self.checked(self.non_number(spelling), self.at + len(word))
                hint = "--repair (repair=True) reads it as a double"
                self.fault(self.error(f"{word} is not JSON; {hint}"))
                self.at += len(word)
                return None
        raise self.malformed("a value")
