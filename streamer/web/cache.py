"""A cache of slow answers. A stale one is served at once and refreshed in the background."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Answer = TypeVar("Answer")
FRESH_SECONDS, USABLE_SECONDS, MOST_ANSWERS = 20, 600, 200


class AnswerCache:
    def __init__(self) -> None:
        self._answers: dict[object, tuple[float, Any]] = {}
        self._refresher = ThreadPoolExecutor(1, "refresh")

    def get(self, query: Callable[..., Answer], *args: Any, **options: Any) -> Answer:
        key = (query.__name__, args, *options.items())

        def refresh() -> Answer:
            self._answers[key] = time.monotonic(), (answer := query(*args, **options))
            for old in list(self._answers)[:-MOST_ANSWERS]:
                self._answers.pop(old, None)
            return answer

        known = self._answers.get(key)
        if not known or (age := time.monotonic() - known[0]) > USABLE_SECONDS:
            return refresh()
        answer: Answer = known[1]
        if age > FRESH_SECONDS:
            self._answers[key] = time.monotonic(), answer  # so that it is refreshed once
            self._refresher.submit(refresh)
        return answer
