"""When two records are the same post. This is the whole rule; `store/admission.py` applies it.

- A platform's id is trusted: the same id is the same post, and a later version replaces it.
- A row in a database's change log is known by its table and key, and the last change to it wins.
- Any other record is a duplicate only if it has the same id and the same text. With another text it is another post,
  and is stored under its id with a suffix.
- A record with no id gets one from its content. With no time either, that id holds only within its own file.
"""

import re
from collections import Counter
from hashlib import blake2b
from typing import Protocol

from analyzers.arrays import any_set
from streamer.model.events import Post, Posts
from streamer.model.mending import mended

PLATFORM_PREFIXES = ("x:", "reddit:", "at://", "mastodon:")
ROW_PREFIX, KEY_PREFIX = "row:", "key:"
MOST_REPEATS = 400_000  # distinct texts whose repeats are counted, which bounds memory


class Known(Protocol):
    """A post that is stored, or came earlier in its batch."""

    @property
    def text(self) -> str: ...
    @property
    def version(self) -> int: ...
    @property
    def fields(self) -> object: ...


def row_name(table: str, key: str) -> str:
    return f"{ROW_PREFIX}{table}:{key}"


def key_name(topic: str, key: str) -> str:
    """Posts may share one. A tombstone under it deletes them all, as compaction would."""
    return f"{KEY_PREFIX}{topic}:{key}"


def is_row(name: str) -> bool:
    return name.startswith(ROW_PREFIX)


def is_trusted(name: str) -> bool:
    """Whether an id or alias names one post in the whole store, so that it can be edited and deleted by it."""
    return name.startswith((*PLATFORM_PREFIXES, ROW_PREFIX))


def trusted_name(post_id: str, alias: str) -> str:
    """What all the versions of a post share; empty for a post that cannot be edited."""
    if is_row(alias):
        return alias
    return post_id if is_trusted(post_id) or is_trusted(alias) else ""


def supersedes(post: Post, known: Known) -> bool:
    """Whether a post replaces one with the same trusted name. A row can change twice within one tick of its clock."""
    if post.version == known.version and is_row(post.alias):
        return (post.text, post.fields or None) != (known.text, known.fields or None)
    return post.version > known.version


def latest_versions(posts: Posts) -> Posts:
    """Leaves out the posts that another in the same batch supersedes or repeats."""
    if not any_set(posts.version) and not (any_set(posts.alias) and any(map(is_row, posts.alias))):
        return posts
    latest: dict[str | int, Post] = {}
    for row, post in enumerate(posts):
        name = trusted_name(post.id, post.alias) or row
        if name not in latest or supersedes(post, latest[name]):
            latest[name] = post
    return Posts.of(list(latest.values()))


def suffixed_id(post: Post) -> str:
    """For a post whose own id another post has."""
    return f"{post.id}-{_digest(post.alias if is_row(post.alias) else post.text, 6)}"


def format_1_suffixed_id(post: Post) -> str:
    return f"{post.id}-{_digest(repr((post.author, post.text)), 6)}"


def possible_ids(post: Post) -> tuple[str, ...]:
    """Those under which a post may be stored."""
    return post.id, suffixed_id(post), format_1_suffixed_id(post)


def skeleton(text: str) -> str:
    """What is left of a text however it was read. It finds a post that format 1 stored garbled."""
    return re.sub("[^A-Za-z0-9]", "", mended(text)) or text


def file_scope(address: str, generation: int = 0) -> str:
    """Tells a file from all others, and from unrelated files that had its path before."""
    return _digest(f"{address}\0{generation}", 4)


class ContentIds:
    """Ids for the records of one source that have none. A replay gives the same ones."""

    def __init__(self, scope: str) -> None:
        self._scope, self._repeats = scope and f"-{scope}", Counter[str]()

    def of(self, post: Post, place: str = "") -> str:
        """`place` is a Kafka record's partition and offset."""
        digest = _digest(f"{post.created_at}\0{post.author}\0{post.text}", 12)
        if post.author and post.created_at % 3600:
            return digest
        # Without an author and a time of day, the same words may well be another post.
        if place:
            return f"{digest}-{place}"
        if len(self._repeats) >= MOST_REPEATS:
            self._repeats = Counter(dict(list(self._repeats.items())[MOST_REPEATS // 2 :]))
        self._repeats[digest] += 1
        return f"{digest}-{self._repeats[digest]}{'' if post.created_at else self._scope}"


def _digest(text: str, size: int) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()
