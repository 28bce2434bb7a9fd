"""Lets one step of a loop overlap the next."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Another thread works on the next item while the caller has this one's result. Memory holds no more than that."""
    if len(items) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(1, "ahead") as thread:
        started = deque([thread.submit(work, items[0])])
        for item in items[1:]:
            started.append(thread.submit(work, item))
            yield started.popleft().result()
        yield started.pop().result()
