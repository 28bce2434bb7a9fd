"""Finds what some posts are about: groups of words that are typical of them, and that keep the same company."""

from collections import Counter
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.syntax.tags import tag_bits
from analyzers.text.tokens import MENTION, Batch
from analyzers.vocabulary.subjects import FEWEST_POSTS, Subjects

CANDIDATES, CONTEXTS, MOST_WORDS, NAMING_WORDS = 300, 1000, 8, 3
LEAST_SIMILARITY, LEAST_STRENGTH = 0.4, 0.3  # the second is as a share of that of the theme's first word
ACCOUNT_SHARE = 0.03  # of the posts
_TOPICAL_TAGS = tag_bits("NN", "NNS", "NNP", "NNPS", "JJ", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "FW")
MOST_SHARE, FEW_POSTS = 0.2, 200  # a word in more of the posts is the subject of them all, unless there are only a few
STRONG_VALENCE = 2  # such a word says how people feel, and not about what
OWN_COMPANY = 8  # a word counts as keeping its own company, up to this many times as often as chance would have it
PHRASE_SHARE = 0.4  # of a word's uses that must be in one phrase, for that to name it


class FoundTheme(NamedTuple):
    name: str
    words: list[str]  # a post with any of them belongs to it
    fit: Array  # for each post, how much of the theme it has


def find_themes(batch: Batch, most: int, ignored: Set[str], most_share: float = MOST_SHARE) -> list[FoundTheme]:
    """Each starts from the word with the most weight in and around it, and takes those nearest to that group."""
    subjects, size = Subjects.of(batch, ignored), len(batch.starts)
    is_about = _mean_over_uses(subjects, (_TOPICAL_TAGS >> batch.annotations.tag.astype(np.int64)) & 1) > 0.5
    is_about &= _mean_over_uses(subjects, np.abs(batch.annotations.valence)) < STRONG_VALENCE
    is_about &= ~_names_accounts(subjects, batch)
    counts = subjects.counts()
    is_usable = is_about & (counts >= FEWEST_POSTS) & (counts <= most_share * max(size, FEW_POSTS))
    weights = counts * subjects.keyness.clip(0) * is_usable
    candidates = np.argsort(-weights, kind="stable")[: min(CANDIDATES, np.count_nonzero(weights))]
    weights, vectors, themes = weights[candidates], _company(subjects, candidates, size), list[FoundTheme]()
    similarities, is_free = vectors @ vectors.T, np.ones(len(candidates), bool)
    closeness = similarities**2 * (similarities > LEAST_SIMILARITY)
    while len(themes) < most and is_free.any():
        seed = int(np.argmax(is_free * np.sqrt(weights) * (closeness @ (weights * is_free))))
        centre = (weights * is_free * (closeness[seed] > 0)) @ vectors
        nearness = vectors @ centre / (np.linalg.norm(centre) + 1e-9)
        near = np.union1d(np.flatnonzero(is_free & (nearness > LEAST_SIMILARITY)), [seed])
        is_free[near], strengths = False, nearness[near] ** 2 * np.sqrt(weights[near])
        order = np.argsort(-strengths, kind="stable")[:MOST_WORDS]
        order = order[strengths[order] >= LEAST_STRENGTH * strengths.max()]
        members, by_subject = candidates[near[order]], np.zeros(len(counts))
        by_subject[members] = strengths[order] + 1e-6
        words = [form for member in members for form in subjects.forms[member]]
        fit = np.bincount(subjects.posts, by_subject[subjects.numbers], size)
        themes.append(FoundTheme(_name(subjects, batch, members.tolist()), words, fit))
    return themes


def _mean_over_uses(subjects: Subjects, values: Array) -> Array:
    numbers, size = subjects.token_numbers + 1, len(subjects.forms) + 1
    return np.asarray(np.bincount(numbers, values, size) / np.bincount(numbers, minlength=size).clip(1))[1:]


def _names_accounts(subjects: Subjects, batch: Batch) -> Array:
    """Marks the words that begin a handle which many posts mention. They say who, and not what."""
    handles = Counter(batch.spellings(batch.tokens.kind == MENTION))
    common = [
        handle[1:] for handle, count in handles.items() if count > ACCOUNT_SHARE * max(len(batch.starts), FEW_POSTS)
    ]
    return np.array(
        [any(handle.startswith(forms[0]) for handle in common) and len(forms[0]) > 3 for forms in subjects.forms], bool
    )


def _company(subjects: Subjects, candidates: Array, size: int) -> Array:
    """For each candidate, a unit vector of how far beyond chance it shares posts with each common word."""
    counts = subjects.counts()
    contexts = np.append(candidates, np.setdiff1d(np.argsort(-counts, kind="stable")[:CONTEXTS], candidates))
    (columns := np.full(len(counts), len(contexts)))[contexts] = np.arange(len(contexts))
    (has := np.zeros((size, len(contexts) + 1), "f4"))[subjects.posts, columns[subjects.numbers]] = 1
    together, own = has[:, : len(candidates)].T @ has[:, :-1], np.arange(len(candidates))
    expected = np.outer(together.sum(axis=1), counts[contexts]) / max(counts[contexts].sum(), 1)
    together[own, own] = np.minimum(together[own, own], OWN_COMPANY * expected[own, own])
    excess = (np.sqrt(together + 0.4) - np.sqrt(expected + 0.4)).clip(0)  # roots make counts of any size equally noisy
    return np.asarray(excess / (np.linalg.norm(excess, axis=1, keepdims=True) + 1e-9))


def _name(subjects: Subjects, batch: Batch, members: list[int]) -> str:
    """Its first few words, each within its usual phrase if it has one."""
    numbers, parts, named = subjects.token_numbers, list[str](), set[int]()
    following = np.where(batch.tokens.opens_sentence[1:], -1, numbers[1:])
    for member in members:
        if member in named or len(parts) == NAMING_WORDS:
            continue
        phrase, uses = [member], np.count_nonzero(numbers == member)
        for is_first, neighbours in (
            (False, numbers[:-1][following == member]),
            (True, following[numbers[:-1] == member]),
        ):
            often = np.bincount(neighbours[(neighbours >= 0) & (neighbours != member)], minlength=1)
            if often.max() >= max(PHRASE_SHARE * uses, FEWEST_POSTS) and (other := int(often.argmax())) not in named:
                phrase = [member, other] if is_first else [other, member]
        named.update(phrase)
        parts.append(" ".join(subjects.forms[number][0] for number in phrase))
    return ", ".join(parts)
