"""The time-series job: term counts, phrases, and the upkeep of the index."""
