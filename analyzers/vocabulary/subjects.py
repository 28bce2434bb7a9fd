"""The words that can say what a post is about, with each word's forms taken as one. Tickers are left out."""

from collections import defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, distinct
from analyzers.syntax.lemmas import lemma
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import HASHTAG_WORD, Batch
from analyzers.vocabulary.ngrams import is_telling

FEWEST_POSTS = 3
RAREST_COST = 16.0  # -log of the frequency in English that is taken for a word which it lacks
LEAST_SURPRISE, MOST_SHARE = 3.0, 0.5  # of a word that sets a group apart; one in most of its posts only defines it


class Subjects(NamedTuple):
    forms: list[list[str]]  # of each subject, commonest first
    posts: Array  # these two list each post's subjects, once each
    numbers: Array
    keyness: Array  # the log of how much commoner each is here than in English
    token_numbers: Array  # for each token, its subject or -1

    @classmethod
    def of(cls, batch: Batch, ignored: Set[str] = frozenset()) -> "Subjects":
        is_ticker = batch.characters.folded[batch.tokens.start - 1] == ord("$")
        places = np.flatnonzero((batch.tokens.kind <= HASHTAG_WORD) & ~is_ticker)
        _, firsts, words, uses = np.unique(
            batch.tokens.key[places], return_index=True, return_inverse=True, return_counts=True
        )
        common = np.flatnonzero(uses > 1)
        common = common[np.argsort(-uses[common], kind="stable")]
        spellings = dict(zip(batch.spellings(places[firsts[common]]), common.tolist(), strict=True))
        groups: dict[str, list[str]] = defaultdict(list)
        for word in spellings:
            groups[_root(word, spellings.keys())].append(word)
        forms = [
            words
            for root, words in groups.items()
            if len(root) > 2
            and root.isalpha()
            and is_telling(root)
            and is_telling(words[0])
            and ignored.isdisjoint(words)
        ]
        subject_of = np.full(len(uses), -1)
        for number, some in enumerate(forms):
            subject_of[[spellings[word] for word in some]] = number
        (token_numbers := np.full(batch.size, -1))[places] = subject_of[words]
        kept, size = np.flatnonzero(token_numbers >= 0), max(len(forms), 1)
        posts, numbers = np.divmod(distinct(batch.ends.searchsorted(kept, "right") * size + token_numbers[kept]), size)
        in_english = np.exp(-word_model().costs[batch.tokens.word[places[firsts]]].clip(max=RAREST_COST))
        here, there = (
            np.bincount(subject_of + 1, values, len(forms) + 1)[1:]
            for values in (uses / max(len(places), 1), in_english)
        )
        return cls(forms, posts, numbers, np.log(here / there), token_numbers)

    def counts(self) -> Array:
        return np.bincount(self.numbers, minlength=len(self.forms))


def _root(word: str, known: Set[str]) -> str:
    return next((root for tag in ("NNS", "VBD", "VBG") if (root := lemma(word, tag)) != word and root in known), word)


def distinctive_words(subjects: Subjects, groups: Sequence[int], count: int, most: int) -> list[list[str]]:
    """For each of `count` groups of posts, the words that it uses more than the others do.

    By the z-score of the log odds ratio: Monroe, Colaresi and Quinn, "Fightin' words" (2008).
    """
    sizes, width = np.bincount(groups, minlength=count)[:, None], len(subjects.forms)
    own = np.bincount(np.take(groups, subjects.posts) * width + subjects.numbers, minlength=count * width).reshape(
        count, width
    )
    rest = own.sum(axis=0) - own
    log_odds = np.log((own + 0.5) / (sizes - own + 0.5)) - np.log((rest + 0.5) / (sizes.sum() - sizes - rest + 0.5))
    surprise = (
        log_odds / np.sqrt(1 / (own + 0.5) + 1 / (rest + 0.5)) * (own >= FEWEST_POSTS) * (own <= MOST_SHARE * sizes)
    )
    return [
        [subjects.forms[word][0] for word in np.argsort(-row, kind="stable")[:most] if row[word] >= LEAST_SURPRISE]
        for row in surprise
    ]
