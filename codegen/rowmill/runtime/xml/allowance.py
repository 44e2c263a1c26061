"""A bound on the time that a document's variety may cost the lanes."""


class Allowance:
    """The time that lanes may still spend on learning, and on being called.

    Its unit is the time that the machine takes for one tag. Lanes earn a third of that for each
    tag that is read, so they never add much more than a third to the machine's time.
    """

    def __init__(self, most: int) -> None:
        self.most = self.left = most

    def earn(self, tags: int) -> None:
        self.left = min(self.most, self.left + (tags + 2) // 3)

    def spend(self, cost: int) -> None:
        self.left -= cost

    def is_spent(self) -> bool:
        return self.left <= 0
