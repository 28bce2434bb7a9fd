"""What is praised and blamed in some posts. It reads them word by word, so it takes a sample."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from analyzers.search.query import Query
from analyzers.sentiment.aspects import Aspect, find_aspects
from analyzers.sentiment.naming import Names, addressees
from analyzers.text.language import ENGLISH
from streamer import rows
from streamer.model.batch_size import first_that_fit
from streamer.model.ranges import Window
from streamer.queries.scorers import stored_scorer
from streamer.store import posts, watches
from streamer.store.database import Database
from streamer.store.posts import StoredPost
from streamer.store.samples import Sample, sample

SAMPLE_POSTS, SAMPLE_CHARACTERS = 1500, 250_000
MOST_SHIFTS, LEAST_SURPRISE = 5, 2.0


def aspects_in(
    db: Database, some: Sequence[StoredPost], things: Iterable[Sequence[str]] = ()
) -> tuple[list[str], dict[str, list[Aspect]]]:
    """The texts that were read, and each term's aspects, at most one from a post.

    Each of `things` has several names, and goes by the first.
    """
    some = [post for post in some if post.language == ENGLISH]
    texts = first_that_fit([post.text for post in some], SAMPLE_CHARACTERS)
    analyzer, by_term, names = stored_scorer(db).analyzer, defaultdict[str, dict[int, Aspect]](dict), Names(things)
    aspects = find_aspects(analyzer.annotator.read(texts), texts, analyzer.models[ENGLISH], deep=False)

    def take_whole(number: int, term: str) -> None:
        """The post as a whole speaks for it. A neutral one is noted too, so that no word of it speaks instead."""
        score = (some[number].score or 0) * (some[number].label != "neutral")
        by_term[term].setdefault(number, Aspect(number, 0, 0, term, score, []))

    for number, text in enumerate(texts):
        for handle in addressees(text):
            take_whole(number, names.of(handle))
    for aspect in aspects:
        found = by_term[names.of(aspect.term)]
        if known := found.get(aspect.post):
            found[aspect.post] = known._replace(words=known.words or aspect.words * (known.score * aspect.score > 0))
        elif aspect.words or not aspect.term.startswith("@"):
            found[aspect.post] = aspect
    for number, text in enumerate(texts):
        for term in names.within(text):
            take_whole(number, term)
    with_feeling = ((term, [one for one in found.values() if one.score]) for term, found in by_term.items())
    return texts, {term: found for term, found in with_feeling if found}


def _read_sample(
    db: Database, query: Query, window: Window
) -> tuple[Sample, list[StoredPost], dict[str, list[Aspect]]]:
    """The sample, those of its posts that were read, and their aspects."""
    with db.reading():
        chosen = sample(db, query, SAMPLE_POSTS, window.since, window.until)
        english = [post for post in posts.by_seq(db, chosen.seqs) if post.language == ENGLISH]
        texts, by_term = aspects_in(db, english, [watch.names for watch in watches.listed(db)])
    return chosen, english[: len(texts)], by_term


def posts_about(db: Database, query: Query, window: Window, term: str, *, is_praise: bool) -> list[StoredPost]:
    """Newest first."""
    _, read, by_term = _read_sample(db, query, window)
    found = [read[aspect.post] for aspect in by_term.get(term, []) if (aspect.score > 0) == is_praise]
    return sorted(found, key=lambda post: -post.created_at)


def ranked_targets(db: Database, query: Query, window: Window, limit: int) -> list[rows.Target]:
    chosen, read, by_term = _read_sample(db, query, window)
    texts = [post.text for post in read]
    is_whole = len(chosen.seqs) < SAMPLE_POSTS and sum(map(len, texts)) < 0.9 * SAMPLE_CHARACTERS

    def row(term: str, found: list[Aspect]) -> rows.Target:
        praised = sum(aspect.score > 0 for aspect in found)
        words = Counter(word for aspect in found for word in aspect.words)
        leaning = 1 if 2 * praised > len(found) else -1
        examples = sorted(found, key=lambda aspect: (leaning * aspect.score < 0, not aspect.words, -abs(aspect.score)))[
            :2
        ]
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
    db: Database, during: Sequence[StoredPost], before: Sequence[StoredPost], own_words: set[str], names: Sequence[str]
) -> tuple[list[rows.TargetShift], float | None]:
    """The targets whose praise and blame changed most, and the mood toward a watch's own words or names."""
    (new_texts, new), (old_texts, old) = aspects_in(db, during, [names]), aspects_in(db, before, [names])
    shifts = []
    for term, found in new.items():
        sides = [
            np.sign([aspect.score for aspect in aspects]) / max(len(texts), 1)
            for aspects, texts in ((old.get(term, []), old_texts), (found, new_texts))
        ]
        # A few posts that happen to lack a common target would look sure by their own spread, so it is pooled too.
        sizes = max(len(old_texts), 1), max(len(new_texts), 1)
        pooled = sum(map(len, sides)) / sum(sizes) * (1 / sizes[0] + 1 / sizes[1])
        surprise = abs(sides[1].sum() - sides[0].sum()) / np.sqrt(max(sum((side**2).sum() for side in sides), pooled))
        if surprise >= LEAST_SURPRISE and term.lstrip("@$") not in own_words and term not in names:
            shifts.append(
                (-surprise, term, rows.TargetShift(term, *(round(100 * float(side.sum()), 1) for side in sides)))
            )
    toward = [
        aspect.score
        for term, found in new.items()
        if (term == names[0] if names else own_words & {word.lstrip("@$") for word in term.split()})
        for aspect in found
    ]
    return [shift for *_, shift in sorted(shifts)[:MOST_SHIFTS]], round(float(np.mean(toward)), 3) if toward else None
