"""Rows for other programs and other eyes: JSON Lines, CSV and charts, with users' text kept harmless."""
