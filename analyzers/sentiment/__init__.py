"""The lexicon, naive Bayes, and the models that turn them into a label and a score."""
