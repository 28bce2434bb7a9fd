"""Lays out how each text was read, from the very analysis that the stream stores."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import structs

from analyzers.analysis import Analysis, Analyzer
from analyzers.arrays import Array, ranges, softmax
from analyzers.sentiment.aspects import find_aspects
from analyzers.sentiment.blend import shipped_bayes
from analyzers.sentiment.lexicon import RULES, LexiconModel
from analyzers.syntax.cky import Chart
from analyzers.syntax.lemmas import lemma
from analyzers.syntax.names import find_names
from analyzers.syntax.parser import Tree, chunker, is_grammatical, parser
from analyzers.syntax.tags import TAGS
from analyzers.text.language import ENGLISH, reads_as_english
from analyzers.text.tokens import HASHTAG_WORD, WORD, Batch
from streamer.rows import Chunk, Explanation, Opinion, Score, Sentence, Token


def explanations(analyzer: Analyzer, analysis: Analysis, scores: list[Score], *, trees: bool) -> list[Explanation]:
    batch, weights = analysis.batch, np.zeros(analysis.batch.size)
    for language, model in analyzer.models.items():
        part = batch.only(analysis.posts_in(language))
        numbers = ranges(part.starts, part.ends)
        weights[numbers] = model.token_weights(part)[numbers]
    is_english = reads_as_english(analysis.languages)
    bayes, spellings = shipped_bayes().token_weights(batch.only(is_english)), batch.spellings()
    parts = {
        name: softmax(model.logits(batch)) @ [-1, 0, 1]
        for name, model in (("lexicon", LexiconModel()), ("nb", shipped_bayes()))
    }
    english = np.flatnonzero(is_english)
    texts = [scores[post].text for post in english]
    # This also corrects the tags, which scoring had taken as the HMM gave them.
    targets = find_aspects(batch.only(english), texts, analyzer.models[ENGLISH])
    rows, readings, chart = [], [], Chart(parser().grammar) if trees else None
    for post, score in enumerate(scores):
        readings.append(
            reading := _Reading(batch, score.text, batch.characters.offsets[post], bool(is_english[post]), spellings)
        )
        first, last = batch.starts[post], batch.ends[post]
        spans = [
            range(*bounds)
            for bounds in pairwise([*(first + np.flatnonzero(batch.tokens.opens_sentence[first:last])), last])
        ]
        sentences = [Sentence(reading.tokens(span, weights, bayes), *reading.structure(span, chart)) for span in spans]
        alone = {name: round(float(values[post]), 3) for name, values in parts.items() if reading.is_english}
        rows.append(Explanation(**structs.asdict(score), sentences=sentences, targets=[], parts=alone))
    for target in targets:
        text = readings[english[target.post]].piece(target.first, target.last)
        rows[english[target.post]].targets.append(
            Opinion(text, "positive" if target.score > 0 else "negative", target.words)
        )
    return rows


class _Reading(NamedTuple):
    """One post of a batch."""

    batch: Batch
    text: str
    offset: int
    is_english: bool
    spellings: list[str]

    def piece(self, first: int, last: int) -> str:
        return self.text[self.batch.tokens.start[first] - self.offset : self.batch.tokens.end[last] - self.offset]

    def tokens(self, span: range, weights: Array, bayes: Array) -> list[Token]:
        """A hashtag stands for the words in it, and takes their weights."""
        kinds, annotations, shown = self.batch.tokens.kind, self.batch.annotations, list[Token]()
        for i in span:
            if kinds[i] == HASHTAG_WORD:
                shown[-1].words = [*shown[-1].words, self.spellings[i]]
            else:
                tag = TAGS[annotations.tag[i]] if self.is_english else "FW"
                base = lemma(self.spellings[i], tag) if self.is_english and kinds[i] == WORD else self.spellings[i]
                shown.append(Token(self.piece(i, i), tag, base or self.piece(i, i), 0))
            token = shown[-1]
            token.weight, token.lexicon, token.bayes = (
                round(old + float(new[i]), 3)
                for old, new in ((token.weight, weights), (token.lexicon, annotations.valence), (token.bayes, bayes))
            )
            token.rules = [
                rule for bit, rule in enumerate(RULES) if int(annotations.rules[i]) >> bit & 1 or rule in token.rules
            ]
        return shown

    def structure(self, span: range, chart: Chart | None) -> tuple[list[Chunk], list[str], str | None]:
        """A sentence's chunks, its names, and its tree in brackets if there is a chart to parse it in."""
        numbers = [i for i in span if self.is_english and is_grammatical(self.batch.tokens.kind[i])]
        words, tags = [self.spellings[i] for i in numbers], [TAGS[self.batch.annotations.tag[i]] for i in numbers]
        cased = [self.piece(i, i) for i in numbers]
        chunks = [
            Chunk(kind, self.piece(numbers[first], numbers[last]))
            for kind, first, last in chunker().chunks(words, tags)
        ]
        names = [self.piece(numbers[first], numbers[last]) for first, last in find_names(cased, tags)]

        def bracketed(tree: Tree) -> str:
            if isinstance(tree.children, int):
                return f"({tree.label} {cased[tree.children].replace('(', '-LRB-').replace(')', '-RRB-')})"
            return f"({tree.label} {' '.join(map(bracketed, tree.children))})"

        root = parser().parse(chart, words, tags).root if chart and words else None
        return chunks, names, " ".join(map(bracketed, parser().trees(root))) if root else None
