"""Change points, bursts and cycles in series over time."""
