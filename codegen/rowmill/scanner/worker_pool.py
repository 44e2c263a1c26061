"""A pool of threads in which the waiting caller works too."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")


@contextmanager
def failing(future: Future[Any]) -> Iterator[None]:
    """Whatever is raised goes to the future, or its reader would wait for ever."""
    try:
        yield
    except BaseException as error:
        if not future.done():
            future.set_exception(error)
        if not isinstance(error, Exception):  # an interrupt does not wait for its turn
            raise


class WorkerPool:
    """The caller is one of the threads: it takes a task whenever it would have to wait.

    So there are never more threads than were asked for, to crowd one another off the
    cores while they hold the GIL. Tasks begin in the order in which they were given.
    """

    def __init__(self, threads: int) -> None:
        self.helpers = ThreadPoolExecutor(threads - 1, "rowmill")
        self.waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()

    def submit(self, task: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self.waiting.append((task, future))
        self.helpers.submit(self.work)
        return future

    def work(self) -> bool:
        try:
            task, future = self.waiting.popleft()
        except IndexError:
            return False
        with failing(future):
            future.set_result(task())
        return True

    def result(self, future: Future[Result]) -> Result:
        while not future.done() and self.work():
            pass
        return future.result()

    def close(self) -> None:
        self.waiting.clear()
        self.helpers.shutdown()
