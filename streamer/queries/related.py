"""Words and phrases that the feed uses alike, and words that it uses like the lexicon's."""

import numpy as np

from analyzers.errors import MoodwatchError
from analyzers.search.query import All, Phrases
from analyzers.text.tokenizer import fold, tokenize
from analyzers.vocabulary.ngrams import is_telling
from analyzers.vocabulary.vectors import FEWEST_USES, Vectors, learn_vectors
from streamer.model.batch_size import first_that_fit
from streamer.queries.scorers import stored_scorer
from streamer.rows import ProposedWord, Related
from streamer.store import posts, terms
from streamer.store.database import Database
from streamer.store.samples import sample

SAMPLE_POSTS, POSTS_OF_A_TERM, NEIGHBOURS = 28_000, 2000, 15


class RareTermError(MoodwatchError):
    pass


def _vectors(db: Database, wanted: list[str]) -> Vectors:
    """From a sample of the feed, with the wanted terms' own posts added in case they are rare."""
    with db.reading():
        own = sample(db, Phrases.of(*wanted), POSTS_OF_A_TERM).seqs if wanted else []
        texts = posts.texts(db, own) + posts.texts(db, sorted(set(sample(db, All([]), SAMPLE_POSTS).seqs) - set(own)))
        phrases = [phrase.term for phrase in terms.phrases(db)]
    return learn_vectors(tokenize(first_that_fit(texts)), [*wanted, *phrases])


def related(db: Database, wanted: list[str], limit: int) -> list[Related]:
    wanted = [" ".join(fold(term).strip('"#').split()) for term in wanted]
    vectors = _vectors(db, wanted)
    if not (rows := [vectors.terms.index(term) for term in wanted if term in vectors.terms]):
        raise RareTermError(
            f"the feed does not use {wanted[0]!r:.60} enough to say what is like it; "
            f"that takes a word or short phrase in {FEWEST_USES} posts"
        )
    own = {word for term in wanted for word in term.split()}
    near = (
        (row, similarity)
        for row, similarity in vectors.nearest(rows)
        if is_telling(term := vectors.terms[row]) and not own & set(term.split())
    )
    return [
        Related(vectors.terms[row], round(similarity, 3), int(vectors.counts[row]))
        for row, similarity in list(near)[:limit]
    ]


def proposed_words(db: Database, limit: int) -> list[ProposedWord]:
    """Words that the lexicon lacks, whose nearest neighbours it has and agrees on."""
    vectors = _vectors(db, [])
    batch = stored_scorer(db).analyzer.annotator.read(vectors.terms)
    valences = np.array(
        [batch.annotations.valence[first:last].sum() for first, last in zip(batch.starts, batch.ends, strict=True)]
    )
    proposed = []
    for row in np.flatnonzero((valences == 0) & (vectors.counts >= 2 * FEWEST_USES)):
        around = valences[np.argsort(-(vectors.directions @ vectors.directions[row]))[1 : NEIGHBOURS + 1]]
        if is_telling(vectors.terms[row]) and abs(votes := np.sign(around).sum()) >= NEIGHBOURS / 3:
            valence = round(float(around[around != 0].mean()), 1)
            proposed.append((abs(votes), ProposedWord(vectors.terms[row], valence, int(vectors.counts[row]))))
    proposed.sort(key=lambda voted: (-voted[0], -voted[1].count))
    return [word for _, word in proposed[:limit]]
