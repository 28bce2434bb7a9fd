"""The terms of a feed: their counts, phrases, word vectors, and those that drive a change."""
