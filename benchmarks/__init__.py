"""Timings and measurements. Run each from the top folder: `python -m benchmarks.NAME --help`."""
