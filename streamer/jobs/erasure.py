"""Erases authors: those whose accounts a feed reports deleted, and those whom a user asks to forget."""

import re
import time
from collections.abc import Mapping

import numpy as np
from msgspec import structs

from analyzers.arrays import Array, is_among
from analyzers.search.fields import keys_by_post
from analyzers.search.query import Phrases
from analyzers.search.query_parser import author_keys
from analyzers.series.columns import IDENTITY
from analyzers.text.characters import composed
from analyzers.text.tokenizer import fold
from streamer.model.events import AUTHOR_ID, REPOSTED_AUTHOR
from streamer.store import alerts, deletions, fields, posts, pruned, rejects, segments, terms
from streamer.store.alerts import Reasons
from streamer.store.database import Database
from streamer.store.posts import StoredPost
from streamer.store.samples import sample


def erase_pending(db: Database) -> int:
    """The caller holds the `upkeep` lock."""
    if not (authors := deletions.pending_erasures(db)):
        return 0
    identities = _posts_by(db, authors)
    with db.writing():
        return deletions.erase(db, authors, identities)


def erase_author(db: Database, author: str) -> int:
    """All their posts, the reposts that carry their text, and rejects that name them. Returns how many posts."""
    key, handle, now = int(author_keys([author])[0]), composed(author).removeprefix("@"), int(time.time())
    with db.writing():
        deletions.erase_later(db, {key: now})
    own = _posts_by(db, {key: 2**32})
    with db.reading():
        identities = np.concatenate([own, _reposts_of(db, handle, posts.by_seq(db, own["seq"].tolist()))])
        words = "\n".join(map(fold, posts.texts(db, identities["seq"].tolist())))
    name = re.compile(rf"(?<!\w){re.escape(handle)}(?!\w)", re.IGNORECASE)
    with db.writing():
        erased = deletions.erase(db, {key: now}, identities)
        for page in rejects.pages(db):
            rejects.remove(db, [number for number, one in page.items() if name.search(_unescaped(one.record))])
        _erase_words(db, words)
    return erased


def _posts_by(db: Database, authors: Mapping[int, int]) -> Array:
    """The identities of their posts and of the reposts of those, up to each author's time."""
    keys, limits = np.array(sorted(authors.items())).T
    found = [np.empty(0, IDENTITY)]
    with db.reading():
        for segment in segments.overlapping(db):
            identities, is_theirs = segment.identities, np.zeros(len(segment.identities), bool)
            others = (fields.columns(db, segment.header.id, name) for name in (AUTHOR_ID, REPOSTED_AUTHOR))
            for names in (identities["author"], *(keys_by_post(one, len(identities)) for one in others if one)):
                rows = np.flatnonzero(is_among(names, keys))
                is_theirs[rows] |= segment.ratings["time"][rows] <= limits[keys.searchsorted(names[rows])]
            found.append(identities[is_theirs])
    return np.concatenate(found)


def _reposts_of(db: Database, handle: str, own: list[StoredPost]) -> Array:
    """Those that name one of their posts or them, or that quote them after "RT"."""
    ids, name = {post.id for post in own}, fold(handle)
    seqs = np.array(
        [
            post.seq
            for post in posts.reposts(db)
            if post.repost_of in ids
            or deletions.reposted_author(post.repost_of, post.fields).removeprefix("@").lower() == name
        ],
        np.int64,
    )
    quoting, found = Phrases.of(f"RT @{handle}"), [np.empty(0, IDENTITY)]
    for segment in segments.overlapping(db):
        mask = is_among(segment.identities["seq"], seqs) | (quoting.matches(segment) if " " not in handle else False)
        found.append(segment.identities[mask])
    return np.concatenate(found)


def _unescaped(record: str) -> str:
    """JSON may spell a name's letters as escapes."""
    return composed(re.sub(r"\\u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), record))


def _erase_words(db: Database, words: str) -> None:
    """Phrases and alerts may quote the erased texts. Such an alert is explained anew, unless its posts are pruned."""

    def is_gone(term: str) -> bool:
        return term in words and not sample(db, Phrases.of(term), 1).posts

    terms.save_phrases(db, [phrase for phrase in terms.phrases(db) if not is_gone(phrase.term)])
    horizon = pruned.horizon(db)
    for alert in alerts.listed(db):
        kept = structs.replace(
            reasons := alert.reasons,
            drivers=[one for one in reasons.drivers if not is_gone(one.term)],
            targets=[one for one in reasons.targets if not is_gone(one.term)],
            themes=[theme for theme in reasons.themes if not any(map(is_gone, theme.split(", ")))],
        )
        if kept != reasons:
            alerts.save(db, alert._replace(reasons=kept if alert.started_at < horizon else Reasons(posts=kept.posts)))
