"""The inverted index, and the query language that reads it."""
