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
parser.add_argument("--teacher", type=Path, help="a folder to save the English teacher in, which --model can use")
args = parser.parse_args()
logging.basicConfig(format="%(asctime)s %(message)s")
logging.getLogger("analyzers").setLevel(logging.INFO)

if "text" in args.parts:
    text.build_alphabet()
    rules = [entry.replace("_", " ") for entries in models.word_lists("rules").values() for entry in entries]
    known = [*lexicon.published(), *rules, *(sentence.text for sentence in corpora.treebank(args.data))]
    known += [one.text for one in corpora.examples()]
    text.build_words(corpora.training_texts(args.data), known)
    letters.build_letters()
if "syntax" in args.parts:
    sentences = corpora.treebank(args.data)
    models.save("tagger", **syntax.tagger_arrays(sentences))
    syntax.build_lemmas(sentences)
if "sentiment" in args.parts:
    from analyzers.building import lessons, multilingual, sentiment, teacher

    english = teacher.fine_tuned(args.data, teacher.ENGLISH_ENCODER, [""], rate=5e-5)
    if args.teacher:
        english.save(args.teacher)
    lexicon.build_lexicon(corpora.training_texts(args.data), english)
    sentiment.build_blend(taught := lessons.lessons(args.data, english), english)
    others = teacher.fine_tuned(args.data, teacher.MULTILINGUAL_ENCODER, ["", "languages"], rate=6e-5, most=20_000)
    multilingual.build_multilingual(taught, others)
if "parsing" in args.parts:
    from analyzers.building import brill, grammar, trees

    models.save("corrections", rules=brill.learn_rules(corpora.treebank(args.data)))
    seen, _ = trees.masc(args.data)
    grammar.build_chunker(seen)
    models.save("grammar", **grammar.grammar_arrays(seen))
