"""Gives a repost that only names its original, as Bluesky's do, that original's text."""

from collections import deque

from analyzers.text.language import as_hint
from streamer.model.events import Posts, SourceBatch
from streamer.store import posts
from streamer.store.database import Database


class Originals:
    """Looks in the store, and in the last batches of one source, which may not have reached it yet."""

    def __init__(self, db: Database, batches_in_flight: int) -> None:
        self._db, self._recent = db, deque[Posts](maxlen=batches_in_flight + 1)

    def fill_in(self, batch: SourceBatch) -> None:
        """A repost of a post that was never read is left out, as it has nothing to score."""
        known = {}
        if wanted := {repost.repost_of for repost in batch.bare_reposts}:
            known = {
                name: (post.text, as_hint(post.language)) for name, post in posts.with_ids(self._db, wanted).items()
            }
            for some in (*self._recent, batch.posts):
                rows = zip(some.id, some.text, some.language, strict=True)
                known |= {name: (text, language) for name, text, language in rows if name in wanted}
        found = [repost for repost in batch.bare_reposts if repost.repost_of in known]
        for repost in found:
            repost.text, repost.language = known[repost.repost_of]
        batch.posts.extend(Posts.of(found))
        self._recent.append(batch.posts)
