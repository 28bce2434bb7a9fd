"""Part-of-speech tags, chunks and lemmas."""
