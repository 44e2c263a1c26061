"""A bound on the time that a document's variety may cost the lanes."""

COUNTED_BYTES = 1 << 12
TEXT_PER_TAG = 400  # bytes of text that the machine reads in the time of one tag


def count_tags(data: bytes | bytearray, start: int, end: int) -> int:
    """About how many tags those bytes are worth, going by the last of them."""
    counted = min(end - start, COUNTED_BYTES)
    tags = data.count(b"<", max(0, end - counted), end)
    return tags * (end - start) // max(1, counted) + (end - start) // TEXT_PER_TAG


class Allowance:
    """The time that lanes may still spend, in units of the machine's time for one tag.

    There are two accounts. `left` pays for asking a lane, and `left_for_learning` for
    learning new patterns. They are apart so that patterns which are known stay in use
    while a costly rewrite is paid off.

    Each account earns a quarter of a unit for a tag that the machine reads, so the lanes
    never add much more than half to its time. A tag that a lane takes earns twice as much,
    out of the time that this saved.
    """

    def __init__(self, most: int) -> None:
        self.most = self.left = self.left_for_learning = most

    def grow_to(self, most: int) -> None:
        """Raise the most that each account can hold, and pay in the difference."""
        if (more := most - self.most) > 0:
            self.most = most
            self.left += more
            self.left_for_learning += more

    def is_wanting(self) -> bool:
        return self.left < self.most or self.left_for_learning < self.most

    def earn(self, tags: int, is_by_lane: bool) -> None:
        units = (tags + 3) // (2 if is_by_lane else 4)
        self.left = min(self.most, self.left + units)
        self.left_for_learning = min(self.most, self.left_for_learning + units)

    def spend(self, cost: int) -> None:
        self.left -= cost

    def is_spent(self) -> bool:
        return self.left <= 0

    def spend_on_learning(self, cost: int) -> None:
        self.left_for_learning -= cost

    def may_begin_learning(self) -> bool:
        return self.left_for_learning > 0

    def may_go_on_learning(self) -> bool:
        """Learning may run into some debt, since half a sample is of little use."""
        return self.left_for_learning > -self.most // 4
