"""What some posts are about. Themes are found in a sample, and then counted exactly by their queries."""

import numpy as np

from analyzers.arrays import Array
from analyzers.search.query import All, Phrases, Query, wanted
from analyzers.text.tokenizer import fold
from analyzers.vocabulary.themes import MOST_SHARE, FoundTheme, find_themes
from streamer.model.batch_size import first_that_fit
from streamer.model.ranges import Window
from streamer.queries.mood import matching_sums, means_in, posts_in
from streamer.queries.parsing import both, parse_query
from streamer.queries.periods import Periods, difference, growth
from streamer.queries.posts import post_row
from streamer.queries.scorers import stored_scorer
from streamer.rows import Theme
from streamer.store import posts, watches
from streamer.store.database import Database
from streamer.store.samples import sample

SAMPLE_POSTS, SAMPLE_CHARACTERS, MOST_EXAMPLES = 7000, 1_500_000, 3
SOUGHT_IN_ALERTS, MOST_GROWN, FEWEST_POSTS = 24, 3, 20
LEAST_GROWTH, LEAST_SURPRISE = 1.3, 3  # of a theme's share, and in standard errors


def own_words(query: Query) -> set[str]:
    """Those that a query asks for, and that so tell nothing about its posts."""
    texts = (text for part in wanted(query) if isinstance(part, Phrases) for text in part.texts)
    return {word.lstrip("#@$") for text in texts for word in fold(text).split()}


def _found(
    db: Database, texts: list[str], most: int, ignored: set[str], most_share: float = MOST_SHARE
) -> list[FoundTheme]:
    return find_themes(stored_scorer(db).analyzer.annotator.read(texts), most, ignored, most_share) if texts else []


def themes(db: Database, text: str, window: Window, limit: int) -> list[Theme]:
    query, periods = parse_query(db, text), Periods.of(db, window)
    some = posts.by_seq(db, sample(db, query or All([]), SAMPLE_POSTS, periods.since, periods.until, lists=False).seqs)
    texts = first_that_fit([post.text for post in some], SAMPLE_CHARACTERS)
    names = [
        name for watch in watches.listed(db)[1:] if watch.query == text.strip() for name in (watch.name, *watch.names)
    ]
    found = _found(db, texts, limit, (own_words(query) if query else set()) | set(fold(" ".join(names)).split()))
    total, *sums = matching_sums(
        db, [All([]), *(Phrases.of(*theme.words) for theme in found)], periods.timeline, among=query
    )
    scores, rows = np.array([post.score or 0 for post in some[: len(texts)]]), []
    for theme, own in zip(found, sums, strict=True):
        (before, now), means = posts_in(own).tolist(), means_in(own)
        rows.append(
            Theme(
                *(theme.name, both(text, " OR ".join(theme.words)), now, round(now / int(posts_in(total)[1]), 4)),
                *(means[1], growth(before, now), difference(*means)),
                [post_row(some[number]) for number in _typical(theme, scores, means[1] or 0)],
            )
        )
    return sorted(rows, key=lambda row: -row.posts)


def _typical(theme: FoundTheme, scores: Array, mean: float) -> list[int]:
    """Posts that have much of the theme, and lean its way."""
    worth = np.sqrt(theme.fit / theme.fit.max()) + np.sign(mean) * scores * min(abs(mean), 0.3) * (theme.fit > 0)
    return [number for number in np.argsort(-worth, kind="stable")[:MOST_EXAMPLES].tolist() if theme.fit[number]]


def grown_themes(db: Database, during: list[str], before: list[str], ignored: set[str]) -> list[str]:
    """The names of those that have a clearly larger share of an alert's posts than of the posts before."""
    if min(len(during), len(before)) < FEWEST_POSTS:
        return []
    grown = []
    for theme in _found(db, during + before, SOUGHT_IN_ALERTS, ignored, most_share=1):  # a surge may be about one thing
        new, old = (np.mean(side > 0) for side in np.split(theme.fit, [len(during)]))
        pooled = np.mean(theme.fit > 0)
        error = np.sqrt(pooled * (1 - pooled) * (1 / len(during) + 1 / len(before)))
        if new >= LEAST_GROWTH * old and new - old > LEAST_SURPRISE * error:
            grown.append((old - new, theme.name))
    return [name for _, name in sorted(grown)[:MOST_GROWN]]
