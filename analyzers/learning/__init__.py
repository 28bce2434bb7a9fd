"""Training and judging models on labelled posts."""
