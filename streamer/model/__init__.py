"""Plain values that every other package shares: posts, ranges of time, zones and limits."""
