"""Rebuilds the shipped models: `python -m analyzers.building DATA [text|syntax|sentiment|parsing]...`."""

import argparse
import logging
from pathlib import Path

from analyzers import models
from analyzers.building import corpora, letters, lexicon, syntax, text

PARTS = ("text", "syntax", "sentiment", "parsing")  # each needs those before it

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}; by default all")
args = parser.parse_args()
logging.basicConfig(format="%(asctime)s %(message)s")
logging.getLogger("analyzers").setLevel(logging.INFO)

if "text" in args.parts:
    text.build_alphabet()
    rules = [entry.replace("_", " ") for entries in models.word_lists("rules").values() for entry in entries]
    known = [*lexicon.published(), *rules, *(sentence.text for sentence in corpora.treebank(args.data))]
    text.build_words(corpora.training_texts(args.data), known)
    letters.build_letters()
if "syntax" in args.parts:
    sentences = corpora.treebank(args.data)
    models.save("tagger", **syntax.tagger_arrays(sentences))
    syntax.build_lemmas(sentences)
if "sentiment" in args.parts:
    from analyzers.building import sentiment, teacher

    tuned = teacher.fine_tuned(args.data)
    lexicon.build_lexicon(corpora.training_texts(args.data), tuned)
    sentiment.build_blend(sentiment.lessons(args.data, tuned), tuned)
if "parsing" in args.parts:
    from analyzers.building import brill, grammar, trees

    models.save("corrections", rules=brill.learn_rules(corpora.treebank(args.data)))
    seen, _ = trees.masc(args.data)
    grammar.build_chunker(seen)
    models.save("grammar", **grammar.grammar_arrays(seen))
