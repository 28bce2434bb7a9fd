"""Streams answers that are too long to hold. They take turns on threads of their own, so that pages do not wait."""

import asyncio
from collections.abc import AsyncGenerator, Generator
from concurrent.futures import ThreadPoolExecutor

AT_ONCE = 2


class Downloads:
    def __init__(self) -> None:
        self._idle: asyncio.Queue[ThreadPoolExecutor] = asyncio.Queue()
        for _ in range(AT_ONCE):
            self._idle.put_nowait(ThreadPoolExecutor(1, "download"))

    async def pieces(self, text: Generator[str, None, None]) -> AsyncGenerator[str, None]:
        """All are made on one thread, since its connection holds the snapshot that they read."""
        thread = await self._idle.get()
        try:
            while piece := await asyncio.wrap_future(thread.submit(next, text, "")):
                yield piece
        finally:
            thread.submit(text.close)
            self._idle.put_nowait(thread)
