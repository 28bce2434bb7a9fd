"""Which words occur where: the search index, queries, term counts and phrases."""
