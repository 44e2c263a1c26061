"""The one loop for work that may have to start again from the beginning."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

E = TypeVar("E", bound=Exception)


def attempts(
    signal: type[E] | tuple[type[E], ...],
    recover: Callable[[E], object] = lambda _: None,
) -> Iterator[AbstractContextManager[None]]:
    """Give one attempt after another, until one ends without raising `signal`.

    `recover` is called before each further attempt. It undoes what the last one did,
    or raises if another would not help.

        for attempt in attempts(Widened, lambda _: destination.restart()):
            with attempt:
                ...  # read all of the input into the destination
    """
    is_done = False

    @contextmanager
    def attempt() -> Iterator[None]:
        nonlocal is_done
        try:
            yield
        except signal as error:
            recover(error)
        else:
            is_done = True

    while not is_done:
        yield attempt()
