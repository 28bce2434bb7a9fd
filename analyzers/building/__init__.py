"""Builds the models that ship in `analyzers/models` from a folder of public data."""
