"""Scoring without a store: scores, explanations, and training on the user's labels."""
