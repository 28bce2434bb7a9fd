"""What is praised and blamed in some posts. It parses them, so it reads a sample."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from analyzers.search.query import Query
from analyzers.sentiment.aspects import Aspect, find_aspects
from analyzers.text.language import ENGLISH
from streamer import rows
from streamer.model.batch_size import first_that_fit
from streamer.model.ranges import Window
from streamer.scoring.scorer import default_analyzer
from streamer.store import posts
from streamer.store.database import Database
from streamer.store.posts import StoredPost
from streamer.store.samples import sample

SAMPLE_POSTS, SAMPLE_CHARACTERS = 5000, 1_000_000
MOST_SHIFTS, LEAST_SURPRISE = 5, 2.0


def aspects_in(some: Sequence[StoredPost]) -> tuple[list[str], dict[str, list[Aspect]]]:
    """The texts that were read, and each term's aspects, at most one from a post."""
    texts = first_that_fit([post.text for post in some if post.language == ENGLISH], SAMPLE_CHARACTERS)
    analyzer, by_term = default_analyzer(), defaultdict[str, dict[int, Aspect]](dict)
    for aspect in find_aspects(analyzer.annotator.read(texts), texts, analyzer.models[ENGLISH]):
        # A handle that a post is addressed to counts only where an opinion word attaches to it.
        if aspect.words or not aspect.term.startswith("@"):
            by_term[aspect.term].setdefault(aspect.post, aspect)
    return texts, {term: list(found.values()) for term, found in by_term.items()}


def ranked_targets(db: Database, query: Query, window: Window, limit: int) -> list[rows.Target]:
    with db.reading():
        chosen = sample(db, query, SAMPLE_POSTS, window.since, window.until)
        texts, by_term = aspects_in(posts.by_seq(db, chosen.seqs))
    is_whole = len(chosen.seqs) < SAMPLE_POSTS and sum(map(len, texts)) < 0.9 * SAMPLE_CHARACTERS

    def row(term: str, found: list[Aspect]) -> rows.Target:
        praised = sum(aspect.score > 0 for aspect in found)
        words = Counter(word for aspect in found for word in aspect.words)
        leaning = 1 if 2 * praised > len(found) else -1
        examples = sorted(found, key=lambda aspect: (-bool(aspect.words), -leaning * aspect.score))[:2]
        return rows.Target(
            term,
            praised,
            len(found) - praised,
            [word for word, _ in words.most_common(5)],
            [texts[one.post] for one in examples],
            1 if is_whole else round(len(texts) / chosen.posts, 6),
        )

    return [row(term, by_term[term]) for term in sorted(by_term, key=lambda term: (-len(by_term[term]), term))[:limit]]


def target_shifts(
    during: Sequence[StoredPost], before: Sequence[StoredPost], own_words: set[str]
) -> tuple[list[rows.TargetShift], float | None]:
    """The targets whose praise and blame changed most, and the mood toward a watch's own words."""
    (new_texts, new), (old_texts, old) = aspects_in(during), aspects_in(before)
    shifts = []
    for term, found in new.items():
        sides = [
            np.sign([aspect.score for aspect in aspects]) / max(len(texts), 1)
            for aspects, texts in ((old.get(term, []), old_texts), (found, new_texts))
        ]
        surprise = abs(sides[1].sum() - sides[0].sum()) / np.sqrt(sum((side**2).sum() for side in sides))
        if surprise >= LEAST_SURPRISE and term.lstrip("@") not in own_words:
            shifts.append(
                (-surprise, term, rows.TargetShift(term, *(round(100 * float(side.sum()), 1) for side in sides)))
            )
    toward = [
        aspect.score
        for term, found in new.items()
        if own_words & {word.lstrip("@") for word in term.split()}
        for aspect in found
    ]
    return [shift for *_, shift in sorted(shifts)[:MOST_SHIFTS]], round(float(np.mean(toward)), 3) if toward else None
